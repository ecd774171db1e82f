// The controls for the list options. They are made once and then kept in step with the URL, so a drag is never cut off.

import { OPTIONS, adjust, listOptions } from "./address.js";
import { button, el, fill, named } from "./dom.js";
import { icon } from "./icons.js";

const METHODS = {
  "": "Automatic",
  tags: "By tags (Dou)",
  spad: "By your tastes (SPAD)",
  cad: "By community (CAD)",
  xquad: "By your tags (xQuAD)",
  mmr: "By distance (MMR)",
  none: "None: top scores",
};

const SELECTIONS = {
  "": "DualDiv, as sets",
  dualdiv: "DualDiv, one by one",
  persuasive: "Most persuasive",
  random: "Random",
};

export function controls() {
  const method = menu("diversify", METHODS);
  const selection = menu("styles", SELECTIONS);
  const amount = el("input", {
    id: "diversity",
    type: "range",
    min: 0,
    max: 1,
    step: 0.05,
    oninput: () => adjust({ diversity: amount.value }),
  });
  const reading = el("span", { "aria-hidden": "true" });
  const extras = el("div.row");
  const field = (control, label, ...rest) =>
    el("div.field", el("label", { for: control.id }, label, rest), control, control.matches("select") && icon("down"));
  const element = el(
    "div.controls",
    { role: "group", "aria-label": "List options" },
    field(method, "Method"),
    field(amount, "Diversity", reading),
    field(selection, "Reasons"),
    extras,
  );

  function drop(...names) {
    method.focus({ preventScroll: true });
    adjust(Object.fromEntries(names.map((name) => [name, null])));
  }

  function sync() {
    const options = listOptions();
    method.value = options.diversify ?? "";
    selection.value = options.styles === "dualdiv_sets" ? "" : (options.styles ?? "");
    // Each method has its own default, which only the server knows.
    const isSet = Number.isFinite(Number(options.diversity));
    amount.value = isSet ? options.diversity : 0.5;
    amount.disabled = options.diversify === "none";
    amount.classList.toggle("unset", !isSet);
    amount.ariaValueText = reading.textContent = amount.disabled
      ? "off"
      : isSet
        ? Number(options.diversity).toFixed(2)
        : "auto";
    fill(
      extras,
      options.tag &&
        button(
          ".small",
          { onclick: () => drop("tag"), title: "Remove this filter" },
          el("span", "Only “", named(options.tag), "”"),
          icon("close"),
        ),
      Object.keys(options).length > 0 && button(".small.quiet", { onclick: () => drop(...OPTIONS) }, "Reset"),
    );
  }

  return { element, sync };
}

function menu(name, labels) {
  const choices = Object.entries(labels).map(([value, label]) => el("option", { value }, label));
  return el("select", { id: name, onchange: (event) => adjust({ [name]: event.target.value }) }, choices);
}

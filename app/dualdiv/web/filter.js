// The box for the `where` option, and what stands in for a view that the filter leaves with nothing.

import { adjust, listOptions } from "./address.js";
import { server } from "./api.js";
import { holdsAddress } from "./attributes.js";
import { button, el, fill, named } from "./dom.js";
import { empty, problemLine } from "./states.js";
import { words } from "./words.js";

// The server begins a message with the name of the option that it refuses.
const REFUSAL = /^where\S*: /;

// The placeholder has one example of each of the first two types that the data has.
const EXAMPLES = {
  text: (name) => `${name} = '…'`,
  number: (name) => `${name} >= ${/year|decade/.test(name) ? 1990 : 10}`,
  list: (name) => `${name} = '…'`,
  date: (name) => `${name} >= '2020-01-01'`,
  boolean: (name) => name,
};

export function filterBox() {
  const input = el("input", {
    id: "where",
    type: "text",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    "aria-describedby": "where-names where-problem",
  });
  const names = el("span", { id: "where-names" });
  const problem = Object.assign(problemLine(), { id: "where-problem" });
  const element = el(
    "form.filter",
    { onsubmit },
    el("p.caption", el("label", { for: input.id }, "Filter"), names),
    input,
    button(".small", { type: "submit" }, "Apply"),
    problem,
  );
  let applied;

  function onsubmit(event) {
    event.preventDefault();
    adjust({ where: input.value.trim() });
  }

  /** What is being typed outlasts a redraw, unless the URL's own filter has changed. */
  function sync() {
    const { where = "" } = listOptions();
    if (where !== applied) input.value = applied = where;
  }

  function suggest() {
    const kinds = { ...server.attributes, tag: "list" };
    const usable = [...Object.keys(server.attributes).toSorted(), "tag"].filter((name) => !holdsAddress(name));
    const examples = Object.entries(EXAMPLES).flatMap(([kind, example]) =>
      usable.filter((name) => kinds[name] === kind).slice(0, 1).map(example),
    );
    fill(names, "by ", usable.join(", "));
    input.placeholder = examples.slice(0, 2).join(" and ");
  }

  /** `error` is what the view failed with, if anything. The data may have gained attributes meanwhile. */
  function showOutcome(error) {
    const isRefused = refusesFilter(error);
    input.ariaInvalid = isRefused ? "true" : null;
    fill(problem, isRefused && ["In the filter: ", error.message.replace(REFUSAL, "")]);
    suggest();
  }

  suggest();
  return { element, sync, showOutcome };
}

export const refusesFilter = (error) => error?.code === "invalid_input" && REFUSAL.test(error.message);

export const refusedFilter = () =>
  empty("warning", "The filter cannot be used", "Correct it above, or clear it.", clearButton());

/** For a view with no items. It is absent if there is no filter to blame. */
export function nothingKept() {
  const { where, tag } = listOptions();
  const tagged = tag && [" with the tag “", named(tag), "”"];
  const text = [`No ${words().item}`, tagged, " that could be shown here meets it."];
  return where && empty("search", "The filter keeps nothing", text, clearButton());
}

function clearButton() {
  function onclick() {
    document.getElementById("where").focus({ preventScroll: true });
    adjust({ where: null });
  }
  return button("", { onclick }, "Clear the filter");
}

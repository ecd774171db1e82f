// The model view: each rule in plain words, beside its PSL text and its weight.

import { el, named } from "./dom.js";
import { figures, meter } from "./figures.js";
import { badge, coloured, styleLabel } from "./styles.js";

export async function modelView({ get }) {
  const model = await get("/v1/model");
  const groups = [
    ["Rules that give a reason", model.rules.filter((rule) => rule.style)],
    ["Other rules", model.rules.filter((rule) => !rule.style)],
  ];
  return el(
    "div.stack",
    overview(model),
    groups.map(([title, rules]) => rules.length > 0 && table(title, rules)),
  );
}

function overview({ name, built_at: builtAt, validation }) {
  return el(
    "section.verdict",
    el("h2", "The ", named(name), " model"),
    el(
      "p",
      "Every score is the solution of these rules of Probabilistic Soft Logic (PSL). ",
      "A build learns the weights that the data bears on, unless it is told to keep them.",
    ),
    figures({
      "nDCG@10 on hidden likes": validation.model?.toFixed(3),
      "The same for popularity": validation.popularity?.toFixed(3),
      Built: new Date(builtAt).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }),
    }),
  );
}

function table(title, rules) {
  const heaviest = Math.max(...rules.map((rule) => rule.weight));
  return el(
    "section.rules",
    el("h2", title),
    el(
      "ul",
      rules.map((rule) => row(rule, heaviest)),
    ),
  );
}

function row({ description, text, style, weight }, heaviest) {
  const rounded = weight?.toLocaleString("en", { maximumSignificantDigits: 3 });
  return el(
    "li",
    coloured(style ?? "other"),
    badge(style ?? "other"),
    el("p", style && el("span.reason-label", styleLabel(style)), description || "This rule has no description."),
    el("code", text.replace(" -> ", "\n-> ")),
    el(
      "p.weight",
      rounded ? [el("span", el("span.hint", "weight "), rounded), meter(weight, heaviest)] : "Always holds",
    ),
  );
}

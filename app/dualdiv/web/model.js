// The model view: each rule in plain words, beside its PSL text and its weight.

import { el, named } from "./dom.js";
import { badge } from "./icons.js";
import { styleLabels } from "./words.js";

export async function modelView({ get }) {
  const model = await get("/v1/model");
  const groups = [
    ["Rules that give a reason", model.rules.filter((rule) => rule.style)],
    ["Rules that count against, and the rest", model.rules.filter((rule) => !rule.style)],
  ];
  return el("div.stack", overview(model), groups.map(([title, rules]) => rules.length > 0 && table(title, rules)));
}

function overview({ name, built_at: builtAt, rules, validation }) {
  const figure = (label, value) => el("div", el("dt", label), el("dd", value));
  const built = new Date(builtAt).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  return el(
    "section.verdict",
    el("h2", "The ", named(name), " model"),
    el("p", "Every score is the solution of these rules of Probabilistic Soft Logic (PSL). A build learns their weights from the likes, unless it is told to keep them or nothing in the data bears on a rule."),
    el(
      "dl.figures",
      figure("Rules", rules.length),
      "model" in validation && [
        figure("nDCG@10 on hidden likes", validation.model.toFixed(3)),
        figure("The same for popularity", validation.popularity.toFixed(3)),
      ],
      figure("Built", built),
    ),
  );
}

function table(title, rules) {
  const heaviest = Math.max(...rules.map((rule) => rule.weight));
  const row = ({ description, text, style, weight }) =>
    el(
      "li",
      { "data-style": style ?? "other" },
      badge(style ?? "other"),
      el("p", style && el("span.reason-label", styleLabels()[style]), description || "This rule has no description."),
      el("code", text),
      el(
        "p.weight",
        weight === null ? "Always holds" : [el("span", el("span.hint", "weight "), weight.toLocaleString("en", { maximumSignificantDigits: 3 })), el("span.meter", { "--filled": heaviest ? weight / heaviest : 0 })],
      ),
    );
  return el("section.rules", el("h2", title), el("ul", rules.map(row)));
}

// The model view: which rules drive the scores in real lists, and by how much.

import { el, named } from "./dom.js";
import { figures, meter } from "./figures.js";
import { icon } from "./icons.js";
import { badge, coloured, styleLabel } from "./styles.js";
import { counted, percent, words } from "./words.js";

export async function modelView({ get }) {
  const model = await get("/v1/model");
  const { item, people } = words();
  const used = model.rules.filter((rule) => rule.reaches > 0).toSorted((a, b) => b.share - a.share);
  const unused = model.rules.filter((rule) => rule.reaches === 0);
  const unmeasured = model.rules.filter((rule) => rule.reaches === null);
  return el(
    "div.stack",
    overview(model),
    group(
      "What raises scores",
      `Each bar is the rule’s share of the average recommended ${item}’s score, in the lists of a sample of ${people}.`,
      used.filter((rule) => !rule.against),
    ),
    group(
      "What lowers scores",
      "Each bar is how much of that score the rule takes away.",
      used.filter((rule) => rule.against),
    ),
    group(
      "Not measured",
      model.needs_psl.length
        ? "This model runs on the slower general solver, which does not measure shares."
        : "These set the level that every score starts from, or act only in lists of repeats.",
      unmeasured,
    ),
    unused.length > 0 &&
      el(
        "details.rules.unused",
        el("summary", el("h2", counted(unused.length, "unused rule")), icon("down")),
        el("p.hint", `At the last build, these touched nothing for any of the sampled ${people}.`),
        el("ul", unused.map(row)),
      ),
  );
}

function overview({ name, built_at: builtAt, validation: { model, popularity } }) {
  const isTested = model !== undefined && popularity !== undefined;
  return el(
    "section.verdict",
    el("h2", "What drives the scores"),
    el("p", `Each rule speaks for ${words().an_item} or against it, and its score is the balance of them all.`),
    figures({
      "Accuracy, beside a most-popular list": isTested && popularity ? `${(model / popularity).toFixed(1)}×` : null,
      Model: named(name),
      Built: new Date(builtAt).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }),
    }),
    isTested &&
      el(
        "p.hint",
        "Accuracy is how well a top ten finds likes that the build hid: ",
        `${model.toFixed(3)} for this model and ${popularity.toFixed(3)} for the most popular (nDCG@10).`,
      ),
  );
}

const group = (title, hint, rules) =>
  rules.length > 0 && el("section.rules", el("h2", title), el("p.hint", hint), el("ul", rules.map(row)));

function row(rule) {
  const { description, style, against, reaches } = rule;
  const marks = [against && "Counts against", reaches === 0 && "Unused"].filter(Boolean);
  return el(
    against ? "li.against" : "li",
    coloured(style ?? "other"),
    badge(style ?? "other"),
    el(
      "div",
      el(
        "p.row",
        style && el("span.reason-label", styleLabel(style)),
        marks.map((mark) => el("span.chip", mark)),
      ),
      el("p.description", description || "This rule has no description."),
      definition(rule),
    ),
    reaches > 0 && usage(rule),
  );
}

function usage({ share, fires, reaches, against }) {
  const { items, people } = words();
  return el(
    "p.usage",
    el("span", el("b", against && share >= 0.005 && "−", percent(share)), " of the score"),
    meter(share, 1),
    el("small", `Touches ${percent(fires)} of listed ${items}`),
    el("small", `Applies to ${percent(reaches)} of ${people}`),
  );
}

function definition({ text, weight }) {
  const rounded = weight?.toLocaleString("en", { maximumSignificantDigits: 3 });
  return el(
    "details",
    el("summary", "The rule as written", icon("down")),
    el("code", text.replace(" -> ", "\n-> ")),
    el("small.weight", rounded ? `Weight ${rounded}` : "Always holds"),
  );
}

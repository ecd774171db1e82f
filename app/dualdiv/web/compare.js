// The compare view: NonDiv, ItemDiv and DualDiv side by side, with the server's measures of their variety.

import { listOptions } from "./address.js";
import { path } from "./api.js";
import { el, named, spoken } from "./dom.js";
import { meter } from "./figures.js";
import { nothingKept } from "./filter.js";
import { reasons } from "./reasons.js";
import { empty } from "./states.js";
import { badge, explanationStyles, styleLabel } from "./styles.js";
import { words } from "./words.js";

const metrics = (items) => [
  { key: "aild", label: `Varied ${items}`, meaning: `How far apart the ${items}’ tags are, over all pairs.` },
  { key: "eild", label: "Varied reasons", meaning: "How far apart their kinds of reason are, over all pairs." },
  { key: "weild", label: "…where alike", meaning: `EILD, weighted towards pairs of similar ${items}.` },
];

const blurbs = (items) => ({
  NonDiv: "Top scores, most persuasive reasons",
  ItemDiv: `Varies the ${items}`,
  DualDiv: `Varies the ${items} and the reasons`,
});

export async function compareView({ user, get, profile, showDiversity }) {
  const [{ lists }, stored] = await Promise.all([get(path`/v1/users/${user}/comparison`, listOptions()), profile]);
  showDiversity(lists.at(-1).diversity);
  if (!lists[0].items.length) {
    return nothingKept() ?? empty("search", "Nothing to compare", "These options leave every list empty.");
  }
  const explained = ({ key, meaning }) => el("div", el("dt", key.toUpperCase()), el("dd", meaning));
  return [
    el(
      "p.hint.lead",
      "Each icon is a kind of reason, so straight lines mean that a list repeats itself. Open a row to read it.",
    ),
    el(
      "div.columns",
      { "data-strip": "columns", "--rows": Math.max(...lists.map(({ items }) => items.length)) },
      lists.map((list) => column(list, lists, stored)),
    ),
    el(
      "ul.row.legend",
      { "aria-label": "Kinds of reason" },
      explanationStyles().map((style) => el("li", badge(style), styleLabel(style))),
    ),
    el("dl.glossary", metrics(words().items).map(explained)),
  ];
}

function column(list, lists, profile) {
  const plain = new Set(lists[0].items.map((item) => item.id));
  return el(
    "section.column",
    el("h2", list.name),
    el("p.hint", blurbs(words().items)[list.name]),
    el(
      "dl.metrics",
      metrics(words().items).map((metric) => measure(metric, list, lists)),
    ),
    el(
      "ol",
      list.items.map((item, index) => line(item, index + 1, !plain.has(item.id), `${list.name}${index}`, profile)),
    ),
  );
}

function measure({ key, label }, list, lists) {
  const value = list[key];
  const highest = Math.max(...lists.map((each) => each[key]));
  return el(
    "div",
    el("dt", el("b", key.toUpperCase()), " ", label),
    el("dd", meter(value, highest), value?.toFixed(3) ?? "n/a"),
  );
}

/** Each style has a column of its own, so that a list which repeats its reasons shows as straight lines. */
function line(item, rank, isNew, slot, profile) {
  const used = item.explanations.map(({ style }) => style);
  const cell = (style) =>
    used.includes(style)
      ? el("span", { title: styleLabel(style) }, badge(style), spoken(`, ${styleLabel(style)}`))
      : el("i");
  const summary = el(
    "summary",
    el("span.rank", rank),
    el(
      "span.title",
      el("b", named(item.name)),
      " ",
      el("small", isNew && el("em", "new", spoken(" against NonDiv, ")), named(item.tags[0] ?? "")),
    ),
    el("span.matrix", explanationStyles().map(cell)),
  );
  return el("li", el("details", summary, reasons(item, { reader: profile.id, slot, profile })));
}

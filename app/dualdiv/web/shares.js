// The bar that shows where an item's score comes from. It opens into the same figures as text.

import { el, fill } from "./dom.js";
import { badge, icon } from "./icons.js";
import { percent, styleLabels } from "./words.js";

// A thinner segment has no room even for its icon.
const LEAST_LABELLED_SHARE = 0.03;

export function shareBar(shares) {
  const parts = Object.entries(shares).toSorted(([, a], [, b]) => b - a);
  if (!parts.length) return null;
  const bar = el("span.bar", { "aria-hidden": "true" }, parts.map(segment));
  const figures = el("ul");
  return el(
    "details.shares",
    { ontoggle: () => fill(figures, parts.map(figure)) },
    el("summary", el("span.caption", "Score comes from"), bar, icon("down")),
    figures,
  );
}

function segment([style, share]) {
  const label = styleLabels()[style];
  return el(
    "span.segment",
    { "data-style": style, "--share": share * 100, title: `${label}: ${percent(share)}` },
    share >= LEAST_LABELLED_SHARE && [icon(style), el("b", percent(share)), el("span", label)],
  );
}

const figure = ([style, share]) => el("li", badge(style), el("span", styleLabels()[style]), el("b", percent(share)));

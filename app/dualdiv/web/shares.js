// The bar that shows where an item's score comes from. It opens into the same figures as text.

import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { badge, coloured, styleIcon, styleLabel } from "./styles.js";
import { percent } from "./words.js";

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
  const label = styleLabel(style);
  return el(
    "span.segment",
    { ...coloured(style), "--share": share * 100, title: `${label}: ${percent(share)}` },
    share >= LEAST_LABELLED_SHARE && [styleIcon(style), el("b", percent(share)), el("span", label)],
  );
}

const figure = ([style, share]) => el("li", badge(style), el("span", styleLabel(style)), el("b", percent(share)));

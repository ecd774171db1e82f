// The bar that shows where an item's score comes from. It opens into the same figures as text.

import { el } from "./dom.js";
import { badge, icon } from "./icons.js";
import { percent, styleLabels } from "./words.js";

export function shareBar(shares) {
  const parts = Object.entries(shares).toSorted(([, a], [, b]) => b - a);
  if (!parts.length) return null;
  const segment = ([style, share]) =>
    el(
      "span.segment",
      { "data-style": style, "--share": share * 100, title: `${styleLabels()[style]}: ${percent(share)}` },
      icon(style),
      el("span.segment-label", styleLabels()[style]),
      el("span", percent(share)),
    );
  const figure = ([style, share]) => el("li", badge(style), el("span", styleLabels()[style]), el("b", percent(share)));
  return el(
    "details.shares",
    el(
      "summary",
      el("span.caption", "Score comes from"),
      el("span.bar", { "aria-hidden": "true" }, parts.map(segment)),
      icon("down"),
    ),
    el("ul", parts.map(figure)),
  );
}

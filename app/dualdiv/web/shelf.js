// A titled row of cards that scrolls sideways.

import { card } from "./card.js";
import { el } from "./dom.js";

export const SHELF_LENGTH = 6;

/** The row keeps its scroll position under `key`. */
export function shelf({ key, title, hint, items, ifEmpty }, row, profile) {
  const cards = el(
    "div.shelf-cards",
    { "data-strip": `shelf ${key}` },
    items.map((item, column) => card(item, { reader: profile.id, slot: `shelf${row}.${column}`, profile })),
  );
  return el("section.shelf", el("h2", title), el("p.hint", hint), items.length ? cards : el("p.hint", ifEmpty));
}

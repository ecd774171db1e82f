// A titled row of cards that scrolls sideways.

import { card } from "./card.js";
import { el } from "./dom.js";

export const SHELF_LENGTH = 6;

/** `scrolled` remembers, under `key`, how far the row was scrolled before the page was drawn again. */
export function shelf({ key, title, hint, items, ifEmpty }, row, reader, scrolled) {
  const cards = el(
    "div.shelf-cards",
    { onscroll: () => (scrolled[key] = cards.scrollLeft) },
    items.map((item, column) => card(item, { reader, slot: `shelf${row}.${column}` })),
  );
  // It can be scrolled back to where it was only once it is on the page.
  requestAnimationFrame(() => (cards.scrollLeft = scrolled[key] ?? 0));
  return el("section.shelf", el("h2", title), el("p.hint", hint), items.length ? cards : el("p.hint", ifEmpty));
}

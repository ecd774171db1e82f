// The tastes view: a shelf of recommendations for each of the reader's main tastes.

import { itemHref, link, listOptions } from "./address.js";
import { path } from "./api.js";
import { card } from "./card.js";
import { el, named } from "./dom.js";
import { empty } from "./states.js";
import { words } from "./words.js";

const SHELF_LENGTH = 6;
const LIKES_NAMED = 4;

export async function tastesView({ user, get, memory }) {
  const { tastes } = await get(path`/v1/users/${user}/tastes`, { ...listOptions(), n: SHELF_LENGTH });
  if (!tastes.length) {
    return empty("like", "No tastes yet", `Like a few ${words().items}, and they are sorted into shelves here.`);
  }
  return tastes.map((taste, row) => shelf(taste, row, user, memory));
}

function shelf({ label, likes, items }, row, reader, scrolled) {
  const names = likes
    .slice(0, LIKES_NAMED)
    .map((like, index) => [index > 0 && ", ", link(itemHref(reader, like.id), named(like.name))]);
  const rest = likes.length - names.length;
  const cards = el(
    "div.shelf-cards",
    { onscroll: () => (scrolled[label] = cards.scrollLeft) },
    items.map((item, column) => card(item, { reader, slot: `shelf${row}.${column}` })),
  );
  // It can be scrolled back to where it was only once it is on the page.
  requestAnimationFrame(() => (cards.scrollLeft = scrolled[label] ?? 0));
  return el(
    "section.shelf",
    el("h2", named(label)),
    el("p.hint", "Because you like ", names, rest > 0 && ` and ${rest} more`, "."),
    items.length ? cards : el("p.hint", "Nothing is left to recommend for this taste."),
  );
}

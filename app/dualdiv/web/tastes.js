// The tastes view: a shelf of recommendations for each of the reader's main tastes.

import { itemHref, link, listOptions } from "./address.js";
import { path } from "./api.js";
import { named } from "./dom.js";
import { nothingKept } from "./filter.js";
import { trackedItems } from "./impressions.js";
import { SHELF_LENGTH, shelf } from "./shelf.js";
import { empty } from "./states.js";
import { words } from "./words.js";

const LIKES_NAMED = 4;

export async function tastesView({ user, get, profile }) {
  const [{ tastes }, stored] = await Promise.all([
    get(path`/v1/users/${user}/tastes`, { ...listOptions(), n: SHELF_LENGTH }),
    profile,
  ]);
  if (!tastes.length) {
    return empty("like", "No tastes yet", `Like a few ${words().items}, and they are sorted into shelves here.`);
  }
  const notice = tastes.every(({ items }) => !items.length) && nothingKept();
  return notice || tastes.map((each, row) => taste(each, row, stored));
}

function taste(reply, row, profile) {
  const { label, likes } = reply;
  const items = trackedItems(reply, profile.id);
  const names = likes
    .slice(0, LIKES_NAMED)
    .map((like, index) => [index > 0 && ", ", link(itemHref(profile.id, like.id), named(like.name))]);
  const rest = likes.length - names.length;
  const hint = ["Because you like ", names, rest > 0 && ` and ${rest} more`, "."];
  const ifEmpty = "Nothing is left to recommend for this taste.";
  return shelf({ key: label, title: named(label), hint, items, ifEmpty }, row, profile);
}

// The "Why not…?" view: why any item is in the reader's list, or why it is not.

import { go, itemHref, listOptions, place } from "./address.js";
import { path } from "./api.js";
import { card } from "./card.js";
import { button, el, named } from "./dom.js";
import { ignore, isLikeInUse } from "./feedback.js";
import { figures } from "./figures.js";
import { itemSearch } from "./search.js";
import { sentence } from "./sentence.js";
import { empty } from "./states.js";
import { percent, userName, words } from "./words.js";

// No length of list would hold an item that is left out for one of these.
const KEPT_OUT = ["already_liked", "disliked", "already_seen", "filtered_out"];

export async function whyView({ user, get, profile }) {
  const { item } = place();
  const search = itemSearch(`Ask about any ${words().item}`, (match) => go(itemHref(user, match.id)));
  search.querySelector("input").dataset.focus = "why";
  if (!item) {
    const text = `Name ${words().an_item} to see where it ranks, what speaks for it, and what keeps it out of the list.`;
    return el("div.stack", search, empty("search", "Expected something else?", text));
  }
  const [verdict, stored] = await Promise.all([
    get(path`/v1/users/${user}/explanations/${item}`, listOptions()),
    profile,
  ]);
  const preference = stored.preferences.find(({ id }) => id === item);
  // Even the least score has parts, but they would belie a verdict that nothing speaks for the item.
  const isBare = verdict.reason === "no_evidence";
  const evidence = verdict.held_back_by ? [verdict.held_back_by.removed] : [];
  return el(
    "div.stack",
    search,
    el(
      "section.verdict",
      el("h2", sentence({ text: verdict.text, evidence }, verdict.item, user)),
      preference?.kind === "like" && el("div.row", likeSwitch(preference, user, "own like")),
      standing(verdict),
      !isBare && influence(verdict, stored),
      hindrance(verdict),
    ),
    card(verdict.item, { reader: user, slot: "verdict", profile: stored, kind: preference?.kind, isBare }),
  );
}

function standing({ reason, position, searched, rank, item }) {
  const beyond = searched && !KEPT_OUT.includes(reason) ? `Not in the first ${searched}` : null;
  return figures({
    "Place in your list": position ?? beyond,
    "Rank by score": rank?.toLocaleString("en"),
    Score: item.score.toPrecision(2),
  });
}

function influence({ most_influential: removal, item }, profile) {
  if (!removal) return null;
  const { removed, score } = removal;
  const fall = percent(1 - score / item.score);
  const text = `What counts most is ${inWords(removed)}: without that, the score would fall by ${fall}.`;
  return el(
    "div.influence",
    el("p", sentence({ text, evidence: [removed] }, item, profile.id)),
    isLikeInUse(profile, removed) && likeSwitch(removed, profile.id, "influence"),
  );
}

function inWords({ kind, id, name }) {
  if (kind === "item") return `your like of ${name}`;
  return name === userName({ id }) ? "a friend" : `your friend ${name}`;
}

function hindrance({ held_back_by: removal, item, user_id: reader }) {
  if (!removal) return null;
  const { removed, score } = removal;
  const fall = percent(1 - item.score / score);
  const text = `Your dislike of ${removed.name} holds it back: it lowers the score by ${fall}.`;
  return el("p.hindrance", sentence({ text, evidence: [removed] }, item, reader));
}

function likeSwitch(liked, user, slot) {
  const label = liked.ignored ? "Use this like again: " : "Don’t use this like: ";
  const onclick = () => ignore(user, liked, !liked.ignored);
  return button(
    ".small",
    { onclick, "data-focus": slot, "aria-label": label + liked.name },
    el("span", label, named(liked.name)),
  );
}

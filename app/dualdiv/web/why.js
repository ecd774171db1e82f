// The "Why not…?" view: why any item is in the reader's list, or why it is not.

import { go, itemHref, listOptions, place } from "./address.js";
import { path } from "./api.js";
import { card } from "./card.js";
import { button, el } from "./dom.js";
import { ignore } from "./feedback.js";
import { figures } from "./figures.js";
import { itemSearch } from "./search.js";
import { sentence } from "./sentence.js";
import { empty } from "./states.js";
import { percent, words } from "./words.js";

export async function whyView({ user, get, profile }) {
  const { item } = place();
  const search = itemSearch(`Ask about any ${words().item}`, (match) => go(itemHref(user, match.id)));
  search.querySelector("input").dataset.focus = "why";
  if (!item) {
    const text = `Name ${words().an_item} to see where it ranks, what speaks for it, and what keeps it out of the list.`;
    return el("div.stack", search, empty("search", "Expected something else?", text));
  }
  const [verdict, { preferences }] = await Promise.all([
    get(path`/v1/users/${user}/explanations/${item}`, listOptions()),
    profile,
  ]);
  const preference = preferences.find(({ id }) => id === item);
  return el(
    "div.stack",
    search,
    el(
      "section.verdict",
      el("h2", sentence(verdict, verdict.item, user)),
      standing(verdict),
      influence(verdict),
      likeSwitch(preference, user),
    ),
    card(verdict.item, { reader: user, slot: "verdict", kind: preference?.kind }),
  );
}

function standing({ position, rank, item }) {
  return figures({
    "Place in your list": position ?? "Not in it",
    "Rank by score": rank?.toLocaleString("en"),
    Score: item.score.toPrecision(2),
  });
}

function influence({ most_influential: removal, item, user_id: reader }) {
  if (!removal) return null;
  const { removed, score } = removal;
  const what = removed.kind === "item" ? "your like of" : "your friend";
  const text = `What counts most is ${what} ${removed.name}: without that, the score would fall by ${percent(1 - score / item.score)}.`;
  return el("p", sentence({ text, evidence: [removed] }, item, reader));
}

function likeSwitch(preference, user) {
  if (preference?.kind !== "like") return null;
  const onclick = () => ignore(user, preference, !preference.ignored);
  return button(
    ".small",
    { onclick, "data-focus": "ignore" },
    preference.ignored ? "Use this like again" : "Don’t use this like",
  );
}

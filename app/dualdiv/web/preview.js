// The top of a real list on the first screen, which follows what the visitor types.

import { link, userHref } from "./address.js";
import { newestOnly, path, request } from "./api.js";
import { card } from "./card.js";
import { el, named } from "./dom.js";
import { redraw } from "./redraw.js";
import { empty, failure, loading } from "./states.js";
import { learnStyles } from "./styles.js";
import { userName } from "./words.js";

const PREVIEWED_ITEMS = 2;
// The server's limits.
const MAX_IDS = 50_000;
const MAX_EXCLUDED = 1000;

/** Until something is typed, it is the list of `own`, the visitor's profile, or else of `stranger`. */
export function preview(own, stranger) {
  const restart = newestOnly();
  const element = el("section.preview", { tabindex: -1 }, loading());

  async function show(items) {
    const signal = restart();
    const reader = items.length ? null : (own ?? stranger)?.id;
    const n = PREVIEWED_ITEMS;
    try {
      const list = await (reader
        ? request("GET", path`/v1/users/${reader}/recommendations`, { query: { n }, signal })
        : request("POST", "/v1/recommendations", { body: { ...joined(items, own), n }, signal }));
      await learnStyles(list, signal);
      const cards = list.items.map((item, index) => card(item, { reader, rank: index + 1 }));
      redraw(
        element,
        el(
          "header",
          el("h2.caption", "Top picks for ", reader && !own ? named(userName(stranger)) : "you"),
          reader && link(userHref(reader), "See the whole list"),
        ),
        cards.length
          ? el("div.stack", cards)
          : empty("search", "Nothing to recommend yet", "Type a few names to get a list."),
      );
    } catch (error) {
      if (!signal.aborted) redraw(element, failure(error));
    }
  }

  return { element, show };
}

/** The profile as it would be with the typed items saved, as near as an anonymous request can say it. */
function joined(items, own) {
  const typed = items.map(({ id }) => id);
  const stored = own?.preferences.filter(({ id }) => !typed.includes(id)) ?? [];
  const ids = (isWanted) => stored.filter(isWanted).map(({ id }) => id);
  return {
    likes: [...typed, ...ids(({ kind, ignored }) => kind === "like" && !ignored)].slice(0, MAX_IDS),
    dislikes: ids(({ kind }) => kind === "dislike").slice(0, MAX_IDS),
    exclude: ids(({ kind, ignored }) => kind === "seen" || ignored).slice(0, MAX_EXCLUDED),
  };
}

// The first screen: three ways to start, beside a real list that follows what the visitor types.

import { go, link, userHref } from "./address.js";
import { newestOnly, path, request, server } from "./api.js";
import { card } from "./card.js";
import { button, el, fill, named } from "./dom.js";
import { saveLikes, storedGuest } from "./guest.js";
import { icon } from "./icons.js";
import { redraw } from "./redraw.js";
import { itemSearch, userSearch } from "./search.js";
import { empty, failure, loading, problemLine } from "./states.js";
import { dropZone } from "./upload.js";
import { userName, words } from "./words.js";

const SUGGESTED_USERS = 4;
const PREVIEWED_ITEMS = 2;

export async function startScreen(signal) {
  const { items, person } = words();
  const [{ users }, own] = server.user_id
    ? [{ users: [] }, server.user_id]
    : await Promise.all([
        request("GET", "/v1/users", { query: { limit: SUGGESTED_USERS }, signal }),
        storedGuest(signal),
      ]);
  const sample = preview(server.user_id ? { id: server.user_id, name: "you" } : users[0]);
  const way = (title, ...content) => el("section", el("h2", title), content);
  sample.show([]);
  return el(
    "div.start",
    el(
      "div.pitch",
      el("h1", "Recommendations that vary, ", el("em", "and say why.")),
      el(
        "p",
        `DualDiv picks ${items} that suit you without all being alike. Each comes with three true reasons, and those vary too.`,
      ),
      own && el("a.button", { href: userHref(own) }, "Back to your list", icon("next")),
    ),
    sample.element,
    el(
      "div.ways",
      !server.user_id && way(`Pick a ${person}`, userPicker(users)),
      way(`Type a few ${items}`, itemPicker(sample.show)),
      server.domain === "music" && way("Drop in an export", dropZone()),
    ),
  );
}

function userPicker(users) {
  if (!users.length)
    return el("p.hint", `There are no ${words().people} yet. Add some with `, el("code", "dualdiv import"), ".");
  const suggestion = (user) =>
    el("li", el("a.button.small", { href: userHref(user.id) }, el("span", named(userName(user)))));
  return [
    userSearch(`Search ${words().people} by name or id`, (user) => go(userHref(user.id))),
    el("ul.row", users.map(suggestion)),
  ];
}

/** Nothing is stored until the visitor asks for their list. */
function itemPicker(onChange) {
  const picked = new Map();
  const chips = el("div.row");
  const problem = problemLine();
  const search = itemSearch(`Search ${words().items} you like`, (item) => {
    picked.set(item.id, item);
    changed();
  });

  function changed() {
    const items = [...picked.values()];
    fill(
      chips,
      items.map(chip),
      items.length > 0 && button(".small.primary", { onclick: save }, "Show my list", icon("next")),
    );
    onChange(items);
  }

  function chip(item) {
    function onclick() {
      picked.delete(item.id);
      search.querySelector("input").focus();
      changed();
    }
    return button(
      ".small",
      { onclick, "aria-label": `Remove ${item.name}` },
      el("span", named(item.name)),
      icon("close"),
    );
  }

  async function save() {
    try {
      const user = await saveLikes([...picked.values()]);
      if (chips.isConnected) go(userHref(user));
    } catch (error) {
      fill(problem, error.message);
    }
  }

  return [search, chips, problem];
}

/** The top of the list for the typed items or, until there are some, for `user`. */
function preview(user) {
  const restart = newestOnly();
  const element = el("section.preview", { tabindex: -1 }, loading());

  async function show(items) {
    const signal = restart();
    const reader = items.length ? null : user?.id;
    const n = PREVIEWED_ITEMS;
    try {
      const list = await (reader
        ? request("GET", path`/v1/users/${reader}/recommendations`, { query: { n }, signal })
        : request("POST", "/v1/recommendations", { body: { likes: items.map(({ id }) => id), n }, signal }));
      const cards = list.items.map((item, index) => card(item, { reader, rank: index + 1 }));
      redraw(
        element,
        el(
          "header",
          el("h2.caption", "Top picks for ", reader ? named(userName(user)) : "you"),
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

// Search as you type: an ARIA combobox over the catalogue or the users.

import { newestOnly, request } from "./api.js";
import { el, fill, named, spoken } from "./dom.js";
import { icon } from "./icons.js";
import { counted, userName } from "./words.js";

const SHOWN = 7;
const MAX_SEARCH_LENGTH = 200;
let boxes = 0;

export function itemSearch(label, onPick) {
  return searchBox(label, onPick, async (q, signal) => {
    const { items } = await request("GET", "/v1/items", { query: { q, limit: SHOWN }, signal });
    return items.map(({ id, name, tags }) => ({ id, name, detail: tags.slice(0, 2).join(", ") }));
  });
}

export function userSearch(label, onPick) {
  return searchBox(label, onPick, async (q, signal) => {
    const { users } = await request("GET", "/v1/users", { query: { q }, signal });
    // The server lists users in the order that they were added, and Enter takes the first.
    const isExact = ({ id, name }) => id === q || name?.toLowerCase() === q.toLowerCase();
    const best = users.toSorted((a, b) => isExact(b) - isExact(a)).slice(0, SHOWN);
    return best.map((user) => ({ id: user.id, name: userName(user), detail: counted(user.likes, "like") }));
  });
}

function searchBox(label, onPick, find) {
  const id = `matches-${++boxes}`;
  const restart = newestOnly();
  let matches = [];
  let active = 0;
  let searching = Promise.resolve();

  const list = el("ul", { id, role: "listbox", "aria-label": "Matches", hidden: true });
  const status = el("p", { role: "status" });
  const input = el("input", {
    type: "text",
    role: "combobox",
    placeholder: label,
    maxlength: MAX_SEARCH_LENGTH,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-autocomplete": "list",
    "aria-controls": id,
    "aria-expanded": "false",
    oninput: () => (searching = search()),
    onblur: close,
    onkeydown,
  });

  async function search() {
    const signal = restart();
    const text = input.value.trim();
    if (!text) return close();
    try {
      const found = await find(text, signal);
      show(
        found,
        found.length ? spoken(`${found.length} found`) : el("span.hint", "Nothing matches “", named(text), "”."),
      );
    } catch (error) {
      if (!signal.aborted) show([], el("span.hint", error.message));
    }
  }

  function show(found, message) {
    matches = found;
    fill(list, found.map(option));
    fill(status, message);
    list.hidden = !found.length;
    input.setAttribute("aria-expanded", !list.hidden);
    input.removeAttribute("aria-activedescendant");
    if (found.length) highlight(0);
  }

  function option(match, index) {
    const attributes = { id: `${id}-${index}`, role: "option", onclick: () => pick(match) };
    return el("li", attributes, named(match.name), el("small", named(match.detail)));
  }

  function highlight(index) {
    active = (index + matches.length) % matches.length;
    [...list.children].forEach((each, position) => each.setAttribute("aria-selected", position === active));
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
  }

  function close() {
    restart();
    show([]);
  }

  function pick(match) {
    input.value = "";
    close();
    onPick(match);
  }

  async function onkeydown(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      if (matches.length) highlight(active + step);
      else searching = search();
    } else if (event.key === "Escape") {
      close();
    } else if (event.key === "Enter") {
      // A quick typist means the best match for all that they typed, which may still be on its way.
      const typed = input.value;
      await searching;
      if (matches.length && input.value === typed) pick(matches[active]);
    }
  }

  // Pressing on a match must not blur the input, which would close the list before the click.
  const popup = el("div.matches", { onmousedown: (event) => event.preventDefault() }, list, status);
  return el("div.search", icon("search"), input, popup);
}

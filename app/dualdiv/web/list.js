// The list view: a card for each recommendation, and "More".

import { adjust, listOptions } from "./address.js";
import { path } from "./api.js";
import { card } from "./card.js";
import { button, el, fill, named, spoken } from "./dom.js";
import { nothingKept } from "./filter.js";
import { trackedItems } from "./impressions.js";
import { memory } from "./memory.js";
import { empty, problemLine } from "./states.js";
import { words } from "./words.js";

const PAGE = 10;
const MAX_PAGE = 100;

export async function listView({ user, get, signal, profile, showDiversity }) {
  // Neither a like far down the list nor Back folds it up.
  const loaded = memory("list");
  const options = listOptions();
  const list = el("div.stack");
  let cursor, experiment;

  async function addPage(size) {
    const query = { ...options, ...(size !== PAGE && { n: size }), ...(cursor && { cursor }) };
    const [page, stored] = await Promise.all([get(path`/v1/users/${user}/recommendations`, query), profile]);
    for (const item of trackedItems(page, user)) {
      const rank = list.childElementCount + 1;
      list.append(card(item, { reader: user, rank, slot: `card${rank}`, profile: stored }));
    }
    cursor = page.next_cursor;
    experiment ??= page.experiment;
    showDiversity(page.diversity);
  }

  const wanted = Math.max(loaded.length ?? 0, PAGE);
  do await addPage(Math.min(wanted - list.childElementCount, MAX_PAGE));
  while (cursor && list.childElementCount < wanted);
  if (!list.childElementCount) return nothingKept() ?? nothingToList(options);

  const problem = problemLine();
  const end = () => el("p.hint", "That is the end of the list.");
  const more = button("", { onclick: showMore }, "More");

  async function showMore() {
    if (more.ariaDisabled) return;
    const shown = list.childElementCount;
    more.ariaDisabled = "true";
    fill(problem);
    try {
      await addPage(PAGE);
      loaded.length = list.childElementCount;
      list.children[shown]?.querySelector(".name a").focus();
      if (!cursor) more.replaceWith(end());
    } catch (error) {
      if (!signal.aborted) fill(problem, error.message);
    }
    more.ariaDisabled = null;
  }

  return [
    el("h2", spoken("Recommendations")),
    experiment && armNote(experiment),
    list,
    el("div.list-end", cursor ? more : end(), problem),
  ];
}

const armNote = ({ name, arm }) =>
  el("p.hint.lead", "This list is in the arm “", named(arm), "” of the experiment “", named(name), "”.");

function nothingToList({ tag }) {
  if (!tag) return empty("search", "Nothing to recommend yet", `Add ${words().an_item} that you like to get a list.`);
  const clear = button("", { onclick: () => adjust({ tag: null }) }, "Show every tag");
  return empty(
    "search",
    "Nothing left with this tag",
    `No other ${words().item} that has it can be recommended.`,
    clear,
  );
}

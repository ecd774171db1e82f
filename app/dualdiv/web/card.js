// One recommended item: its tags, its reasons, where its score comes from, and what the reader can do about it.

import { itemHref, link, tagHref } from "./address.js";
import { button, el, fill, named, spoken } from "./dom.js";
import { dislike, ignore, like, mute, play } from "./feedback.js";
import { icon } from "./icons.js";
import { sentence } from "./sentence.js";
import { shareBar } from "./shares.js";
import { badge, coloured, styleLabel } from "./styles.js";
import { percent, words } from "./words.js";

const TAGS_SHOWN = 4;

/**
 * `reader` is a user's id, or null. `slot` names the card's place on the page, where the keyboard stays when another
 * item takes it; a card without one has no buttons. `kind` is the reader's stored preference, if there is one.
 */
export function card(item, { reader, rank, slot, kind }) {
  const name = reader ? link(itemHref(reader, item.id), named(item.name)) : named(item.name);
  const tag = (text) =>
    el("li", el(reader ? "a.chip" : "span.chip", { href: reader && tagHref(reader, text) }, named(text)));
  return el(
    "article.card",
    { "data-item": item.id },
    el(
      "div.card-body",
      el(
        "div.card-head",
        el("h3", rank && el("span.rank", rank), el("span.name", name)),
        item.tags.length > 0 && el("ul.row.tags", { "aria-label": "Tags" }, item.tags.slice(0, TAGS_SHOWN).map(tag)),
      ),
      reasons(item, reader, slot),
      shareBar(item.shares),
      slot && votes(item, reader, slot, kind),
    ),
  );
}

export function reasons(item, reader, slot) {
  if (!item.explanations.length) return el("p.reasons.hint", "There is no reason that can be shown for this one.");
  return el(
    "ul.reasons",
    item.explanations.map((each, index) => reason(each, item, reader, slot && `${slot}.${index}`)),
  );
}

function reason(explanation, item, reader, slot) {
  const { style, share } = explanation;
  return el(
    "li.reason",
    coloured(style),
    badge(style),
    el(
      "p",
      el("span.reason-label", styleLabel(style), el("span", " · ", percent(share), spoken(" of the score. "))),
      el("span.sentence", sentence(explanation, item, reader)),
    ),
    slot && reasonMenu(explanation, item, reader, slot),
  );
}

function reasonMenu({ style, evidence }, item, reader, slot) {
  const choice = (onclick, ...label) => button(".small", { onclick, "data-focus": slot }, el("span", label));
  const likes = evidence.filter(({ kind, id }) => kind === "item" && id !== item.id);
  const choices = el("div.row.choices");
  function onclick() {
    const opens = !choices.hasChildNodes();
    toggle.setAttribute("aria-expanded", opens);
    fill(
      choices,
      opens && [
        likes.map((liked) => choice(() => ignore(reader, liked, true), "Don’t use this like: ", named(liked.name))),
        choice(() => mute(reader, style, true), "Mute this kind of reason"),
      ],
    );
  }
  const toggle = button(
    ".quiet.square.small",
    {
      "aria-label": `Adjust this reason: ${styleLabel(style)}`,
      "aria-expanded": "false",
      "data-focus": slot,
      title: "Adjust this reason",
      onclick,
    },
    icon("more"),
  );
  return [toggle, choices];
}

function votes(item, reader, slot, kind) {
  const vote = (name, label, save) =>
    name !== kind &&
    button(
      name === "like" ? ".small" : ".small.quiet",
      { "aria-label": `${label} ${item.name}`, "data-focus": `${slot}.${name}`, onclick: () => save(reader, item) },
      icon(name),
      label,
    );
  const { use_it } = words();
  return el("div.row.votes", vote("play", use_it, play), vote("like", "Like", like), vote("dislike", "Dislike", dislike));
}

// One recommended item: what it is, its reasons, where its score comes from, and what the reader can do about it.

import { itemHref, link, tagHref } from "./address.js";
import { attributeList } from "./attributes.js";
import { button, el, named } from "./dom.js";
import { dislike, like, play } from "./feedback.js";
import { icon } from "./icons.js";
import { watched } from "./impressions.js";
import { picture } from "./picture.js";
import { reasons } from "./reasons.js";
import { shareBar } from "./shares.js";
import { words } from "./words.js";

const TAGS_SHOWN = 4;

/**
 * `reader` is a user's id, or null. `slot` names the card's place on the page, where the keyboard stays when another
 * item takes it; a card without one has no buttons, and needs no `profile`. `kind` is the reader's stored preference,
 * if there is one. A card that `isBare` leaves out its reasons and its bar.
 */
export function card(item, { reader, rank, slot, profile, kind, isBare }) {
  const name = reader ? link(itemHref(reader, item.id), named(item.name)) : named(item.name);
  const tag = (text) =>
    el("li", el(reader ? "a.chip" : "span.chip", { href: reader && tagHref(reader, text) }, named(text)));
  const element = el(
    "article.card",
    { "data-item": item.id },
    el(
      "div.card-body",
      el(
        "div.card-head",
        el(
          "div.identity",
          picture(item),
          el("div", el("h3", rank && el("span.rank", rank), el("span.name", name)), attributeList(item, reader)),
        ),
        item.tags.length > 0 && el("ul.row.tags", { "aria-label": "Tags" }, item.tags.slice(0, TAGS_SHOWN).map(tag)),
      ),
      !isBare && [reasons(item, { reader, slot, profile }), shareBar(item.shares)],
      slot && votes(item, reader, slot, kind),
    ),
  );
  return watched(element, reader, item);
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

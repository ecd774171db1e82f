// Turns the names in one of the server's sentences into links, using the evidence that came with it.

import { itemHref, link, userHref, tagHref } from "./address.js";
import { server } from "./api.js";
import { el, named } from "./dom.js";

const WORD_PART = /[\p{L}\p{N}]/u;

// Last.fm's terms ask for a link wherever its data is shown.
const PROVIDERS = [
  { kind: "provider", name: "Last.fm", id: "https://www.last.fm" },
  { kind: "provider", name: "ListenBrainz", id: "https://listenbrainz.org" },
];

/** `subject` is the item that the sentence is about, and `reader` is null for someone who is not stored. */
export function sentence({ text, style, evidence = [] }, subject, reader) {
  const credited = style === "provider_similarity" || style === "popularity" ? PROVIDERS : [];
  const mentions = [...credited, ...evidence.filter(({ kind, id }) => kind !== "item" || id !== subject.id)];
  const spots = spotsOf([subject.name, ...mentions.map(written)], text);

  // From the end, because a name such as "You" may also be the sentence's first word.
  const owners = new Map();
  for (const mention of mentions.toReversed()) {
    const spot = spots.findLast((each) => each.name === written(mention) && !owners.has(each));
    if (spot) owners.set(spot, mention);
  }

  let end = 0;
  const parts = spots.map((spot) => {
    const before = text.slice(end, spot.start);
    end = spot.start + spot.name.length;
    return [before, owners.has(spot) ? linked(owners.get(spot), reader) : named(spot.name)];
  });
  return [parts, text.slice(end)];
}

const written = ({ kind, name }) => (kind === "tag" ? `“${name}”` : name);

/** Where the names stand as whole words. The longest wins, so "Low" is found in neither "Lower" nor "All Time Low". */
function spotsOf(names, text) {
  const longestFirst = names.filter(Boolean).toSorted((a, b) => b.length - a.length);
  const isBreak = (index) => !WORD_PART.test(text.charAt(index));
  const spots = [];
  for (let start = 0; start < text.length;) {
    const name = longestFirst.find(
      (each) => text.startsWith(each, start) && isBreak(start - 1) && isBreak(start + each.length),
    );
    if (name) spots.push({ start, name });
    start += name?.length ?? 1;
  }
  return spots;
}

function linked(mention, reader) {
  const address = addressOf(mention, reader);
  const name = address ? link(address, named(mention.name)) : el("b", named(mention.name));
  return mention.kind === "tag" ? ["“", name, "”"] : name;
}

function addressOf({ kind, id }, reader) {
  if (kind === "provider") return id;
  if (kind === "user") return server.access === "full" && userHref(id);
  return reader && (kind === "tag" ? tagHref(reader, id) : itemHref(reader, id));
}

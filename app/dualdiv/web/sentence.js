// Turns the names in one of the server's sentences into links, using the evidence that came with it.

import { itemHref, link, listenerHref, tagHref } from "./address.js";
import { server } from "./api.js";
import { el, named } from "./dom.js";

// Last.fm's terms ask for a link wherever its data is shown.
const PROVIDERS = [
  { kind: "provider", name: "Last.fm", id: "https://www.last.fm" },
  { kind: "provider", name: "ListenBrainz", id: "https://listenbrainz.org" },
];

/** `subject` is the item that the sentence is about, and `reader` is null for someone who is not stored. */
export function sentence({ text, style, evidence = [] }, subject, reader) {
  const credited = style === "provider_similarity" || style === "popularity" ? PROVIDERS : [];
  const mentions = [...credited, ...evidence.filter(({ kind, id }) => kind !== "item" || id !== subject.id)];
  const spots = [...text.matchAll(anyOf([subject.name, ...mentions.map(written)]))];

  // From the end, because a name such as "You" may also be the sentence's first word.
  const owners = new Map();
  for (const mention of mentions.toReversed()) {
    const spot = spots.findLast((each) => each[0] === written(mention) && !owners.has(each));
    if (spot) owners.set(spot, mention);
  }

  let end = 0;
  const parts = spots.map((spot) => {
    const before = text.slice(end, spot.index);
    end = spot.index + spot[0].length;
    return [before, owners.has(spot) ? linked(owners.get(spot), reader) : named(spot[0])];
  });
  return [parts, text.slice(end)];
}

const written = ({ kind, name }) => (kind === "tag" ? `“${name}”` : name);

/** Whole words only, and the longest first, so that "Low" is not found in "Lower" or in "All Time Low". */
function anyOf(names) {
  const choices = names
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  return new RegExp(`(?<![\\p{L}\\p{N}])(?:${choices.join("|")})(?![\\p{L}\\p{N}])`, "gu");
}

function linked(mention, reader) {
  const address = addressOf(mention, reader);
  const name = address ? link(address, named(mention.name)) : el("b", named(mention.name));
  return mention.kind === "tag" ? ["“", name, "”"] : name;
}

function addressOf({ kind, id }, reader) {
  if (kind === "provider") return id;
  if (kind === "user") return server.access === "full" && listenerHref(id);
  return reader && (kind === "tag" ? tagHref(reader, id) : itemHref(reader, id));
}

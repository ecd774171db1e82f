// Tells the server which items of a list were really seen. With the `list_id` that likes and plays send back, this is
// all that insights, experiments and fatigue need from a frontend.

import { path, request, server } from "./api.js";
import { isGuest } from "./guest.js";

// A card that is scrolled past, or replaced while a slider is dragged, has not been seen.
const PART_IN_VIEW = 0.5;
const DWELL_MS = 1000;

const unreported = new WeakMap();
const inViewSince = new Map();
const observer = new IntersectionObserver(notice, { threshold: PART_IN_VIEW });

/** Staff who look at a customer's list must not count as that customer. The demo's people are there to be borrowed. */
const speaksFor = (user) => server.demo || user === server.user_id || isGuest(user);

/** A reply's items, each with the `list_id` to send back, if what happens on this page is the user's own doing. */
export const trackedItems = ({ items, list_id }, user) =>
  speaksFor(user) ? items.map((item) => ({ ...item, list_id })) : items;

/** Reports the item once its card has been seen. Returns the card. */
export function watched(card, user, item) {
  if (!item.list_id) return card;
  unreported.set(card, { user, item });
  observer.observe(card);
  // Whoever acts on a card has seen it and those around it, and the list is about to be replaced.
  card.addEventListener("click", () => report([card, ...inViewSince.keys()]), { capture: true });
  return card;
}

function notice(entries) {
  const now = performance.now();
  for (const { target, intersectionRatio } of entries) {
    if (intersectionRatio >= PART_IN_VIEW) inViewSince.set(target, now);
    else inViewSince.delete(target);
  }
  setTimeout(() => report([...inViewSince.keys()].filter((card) => inViewSince.get(card) <= now)), DWELL_MS);
}

/** One request for each list. `keepalive` lets it outlive the page. */
function report(cards) {
  const seen = [...new Set(cards)].filter((card) => card.isConnected && unreported.has(card));
  const lists = Map.groupBy(
    seen.map((card) => unreported.get(card)),
    ({ item }) => item.list_id,
  );
  for (const card of cards) {
    unreported.delete(card);
    inViewSince.delete(card);
    observer.unobserve(card);
  }
  for (const [list_id, shown] of lists) {
    const body = { list_id, item_ids: shown.map(({ item }) => item.id) };
    // A lost report costs the reader nothing, so they are not told of it.
    request("POST", path`/v1/users/${shown[0].user}/impressions`, { body, keepalive: true }).catch(() => {});
  }
}

// Likes, dislikes, unused likes and muted styles. Each is saved at once, redraws the page, and can be undone.
// So is a play, but for the undoing.

import { path, request } from "./api.js";
import { change, record } from "./changes.js";
import { named } from "./dom.js";
import { readProfile } from "./guest.js";
import { styleLabel } from "./styles.js";
import { words } from "./words.js";

export const like = (user, item) => prefer(user, item, { kind: "like", ignored: false }, "Liked ");
export const dislike = (user, item) => prefer(user, item, { kind: "dislike", ignored: false }, "Disliked ");
export const forget = (user, item) => prefer(user, item, null, "Removed ");

export const ignore = (user, item, ignored) =>
  prefer(user, item, { ignored }, ignored ? "No longer using your like of " : "Using your like of ");

export function play(user, item) {
  // With an id, a play that is sent again counts once.
  const eventId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const body = { item_id: item.id, kind: "play", event_id: eventId, list_id: item.list_id };
  record([user, "play", item.id], [`You ${words().used} `, named(item.name), "."], {
    read: async () => (await preferenceFor(user, item))?.plays ?? 0,
    isStored: (plays, before) => plays > before,
    write: () => request("POST", path`/v1/users/${user}/events`, { body }),
  });
}

export function mute(user, style, muted) {
  const setting = (on) => ({
    read: async () => (await readProfile(user)).muted_styles.includes(style),
    isStored: (stored) => stored === on,
    write: () => request(on ? "PUT" : "DELETE", path`/v1/users/${user}/muted/${style}`),
    reverse: setting,
  });
  change([user, "mute", style, muted], `${muted ? "Muted" : "Unmuted"} “${styleLabel(style)}”.`, setting(muted));
}

/** Whether something that a sentence names is a like that the reader could stop using. */
export const isLikeInUse = ({ preferences }, mention) =>
  mention.kind === "item" &&
  preferences.some(({ id, kind, ignored }) => id === mention.id && kind === "like" && !ignored);

/** Removing a preference would also remove these, and undo could not bring them back. */
export const hasHistory = (preference) => preference.plays !== null || preference.rating !== null;

function prefer(user, item, fields, verb) {
  const edit = preferring(user, item, fields, item.list_id);
  change([user, "prefer", item.id, fields], [verb, named(item.name), "."], edit);
}

/** `null` is no preference. `listId` names the list that prompted this, which an undo has none of. */
function preferring(user, item, fields, listId) {
  return {
    read: () => preferenceFor(user, item),
    isStored: (stored) => (fields && stored ? holds(stored, fields) : fields === stored),
    write(before) {
      if (!fields && hasHistory(before)) throw new Error("It has gained a count or a rating since, so it was kept.");
      const body = fields && { ...fields, list_id: listId };
      return request(fields ? "PUT" : "DELETE", path`/v1/users/${user}/preferences/${item.id}`, { body });
    },
    reverse(before) {
      // A kind that is sent counts as the reader's own word, so it is not sent back unless it was changed.
      const kind = before && (!fields || "kind" in fields) && { kind: before.kind };
      return preferring(user, item, before && { ...kind, ignored: before.ignored });
    },
  };
}

const holds = (preference, fields) => Object.entries(fields).every(([name, value]) => preference[name] === value);

const preferenceFor = async (user, item) =>
  (await readProfile(user)).preferences.find(({ id }) => id === item.id) ?? null;

// By the second click of a double click, another item has taken the first one's place under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button[data-focus]")) event.stopPropagation();
  },
  { capture: true },
);

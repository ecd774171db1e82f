// Likes, dislikes, unused likes and muted styles. Each is saved at once, redraws the page, and can be undone.
// So is a play, but for the undoing.

import { refresh } from "./address.js";
import { path, request } from "./api.js";
import { button, named } from "./dom.js";
import { icon } from "./icons.js";
import { styleLabel } from "./styles.js";
import { dismissToast, toast } from "./toast.js";
import { words } from "./words.js";

const PASSING_FAULTS = ["unreachable", "busy", "database_unavailable"];

const undoable = [];
let writes = Promise.resolve();

export const like = (user, item) => prefer(user, item, { kind: "like", ignored: false }, "Liked ");
export const dislike = (user, item) => prefer(user, item, { kind: "dislike", ignored: false }, "Disliked ");
export const forget = (user, item) => prefer(user, item, null, "Removed ");

export const ignore = (user, item, ignored) =>
  prefer(user, item, { ignored }, ignored ? "No longer using your like of " : "Using your like of ");

/** A play is something that happened, so it cannot be undone. Nor can the changes before it, which it may rest on. */
export function play(user, item) {
  inTurn(async () => {
    await request("POST", path`/v1/users/${user}/events`, { body: { item_id: item.id, kind: "play" } });
    undoable.length = 0;
    toast([`You ${words().used} `, named(item.name), "."]);
  });
}

export function mute(user, style, muted) {
  const set = (on) => request(on ? "PUT" : "DELETE", path`/v1/users/${user}/muted/${style}`);
  change(`${muted ? "Muted" : "Unmuted"} “${styleLabel(style)}”.`, async () => {
    await set(muted);
    return () => set(!muted);
  });
}

/** Removing a preference would also remove these, and undo could not bring them back. */
export const hasHistory = (preference) => preference.plays !== null || preference.rating !== null;

/** For when the page turns to someone else, whose screen would not show what an undo did. */
export function clearUndo() {
  undoable.length = 0;
  dismissToast();
}

function prefer(user, item, fields, verb) {
  change([verb, named(item.name), "."], async () => {
    const before = await setPreference(user, item, fields);
    return () => setPreference(user, item, before);
  });
}

/** `null` is no preference. Returns the fields as they were, read afresh because other clients write too. */
async function setPreference(user, item, fields) {
  const profile = await request("GET", path`/v1/users/${user}`);
  const before = profile.preferences.find((preference) => preference.id === item.id);
  if (!fields && before && hasHistory(before)) throw new Error("It has gained a count or a rating since, so it was kept.");
  await request(fields ? "PUT" : "DELETE", path`/v1/users/${user}/preferences/${item.id}`, { body: fields });
  if (!before) return null;
  // A kind that is sent counts as the reader's own word, so it is not sent back unless it was changed.
  return fields && !("kind" in fields) ? { ignored: before.ignored } : { kind: before.kind, ignored: before.ignored };
}

/** `apply` returns the function that reverts it. */
function change(message, apply) {
  inTurn(async () => {
    undoable.push({ message, revert: await apply() });
    toast(message, undoButton("Undo"));
  });
}

function undo() {
  inTurn(async () => {
    const last = undoable.pop();
    if (!last) return;
    await last.revert().catch((error) => {
      if (PASSING_FAULTS.includes(error.code)) undoable.push(last);
      throw error;
    });
    toast(["Undone: ", last.message], undoButton("Undo another"));
  });
}

const undoButton = (label) =>
  undoable.length > 0 && button("", { onclick: undo, "aria-keyshortcuts": "Control+Z Meta+Z" }, icon("restore"), label);

/** One write at a time, so that they reach the server in the order that they were asked for. */
function inTurn(write) {
  writes = writes.then(write).then(refresh, (error) => {
    toast(["Not saved. ", error.message], undoButton("Undo last change"));
    if (error.code === "unauthorized") refresh();
  });
}

addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (isUndo && undoable.length && !event.target.matches("input:not([type=range])")) {
    event.preventDefault();
    undo();
  }
});

// By the second click of a double click, another item has taken the first one's place under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button[data-focus]")) event.stopPropagation();
  },
  { capture: true },
);

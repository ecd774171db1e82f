// Saves the reader's changes one at a time, says truthfully how each went, and undoes them.
//
// An `edit` has `read()`, which fetches what it is about; `isStored(now, before)`, which says whether such a reading
// shows the edit; `write(before)`; and, if it can be undone, `reverse(before)`, which gives the edit that does so.

import { refresh } from "./address.js";
import { button, el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { dismissToast, toast } from "./toast.js";

const PASSING_FAULTS = ["unreachable", "busy", "database_unavailable"];
// A save that is quicker than this is not announced, since the notice would only flash.
const NOTICEABLE_MS = 150;

const lastChange = document.getElementById("last-change");
const undoable = [];
const waiting = [];
let queue = Promise.resolve();

/** The write was sent, and the server has not answered since. */
class Unconfirmed extends Error {
  code = "unreachable";
}

/** `subject` is any list that is equal when the reader asks for the same thing twice. */
export function change(subject, message, edit) {
  const key = JSON.stringify(subject);
  const isLatest = () => undoable.at(-1)?.key === key;
  inTurn(key, async () => {
    const before = await edit.read();
    const remember = () => isLatest() || undoable.push({ key, message, edit: edit.reverse(before) });
    await apply(edit, before).then(
      (wasNeeded) => wasNeeded && remember(),
      (error) => {
        // Undoing an edit that never arrived does no harm.
        if (error instanceof Unconfirmed) remember();
        throw error;
      },
    );
    toast(message, undoButton(isLatest() ? "Undo" : "Undo last change"));
  });
}

/** Something that happened cannot be undone. Nor can the changes before it, which it may rest on. */
export function record(subject, message, edit) {
  inTurn(JSON.stringify(subject), async () => {
    await apply(edit, await edit.read());
    undoable.length = 0;
    toast(message);
  });
}

/** For when the page turns to someone else, whose screen would not show what an undo did. */
export function clearUndo() {
  undoable.length = 0;
  fill(lastChange);
  dismissToast();
}

function undo() {
  inTurn("undo", async () => {
    const last = undoable.pop();
    if (!last) return dismissToast();
    try {
      await apply(last.edit, await last.edit.read());
    } catch (error) {
      if (PASSING_FAULTS.includes(error.code)) undoable.push(last);
      throw error;
    }
    toast(["Undone: ", last.message], undoButton("Undo another"));
  });
}

/** Returns whether there was anything to write. A write whose reply is lost may still be stored, so it looks. */
async function apply(edit, before) {
  if (edit.isStored(before, before)) return false;
  try {
    await edit.write(before);
  } catch (error) {
    if (error.code !== "unreachable") throw error;
    const now = await edit.read().catch(() => Promise.reject(new Unconfirmed(error.message)));
    if (!edit.isStored(now, before)) throw error;
  }
  return true;
}

const undoButton = (label) =>
  undoable.length > 0 && button("", { onclick: undo, "aria-keyshortcuts": "Control+Z Meta+Z" }, icon("restore"), label);

/** One at a time, so that they reach the server in order. A second press while the first waits is dropped. */
function inTurn(key, save) {
  if (waiting.at(-1) === key) return;
  waiting.push(key);
  queue = queue.then(async () => {
    const notice = setTimeout(() => toast(el("span.saving", "Saving…")), NOTICEABLE_MS);
    try {
      await save();
      refresh();
    } catch (error) {
      report(error, () => inTurn(key, save));
    }
    clearTimeout(notice);
    waiting.shift();
    fill(lastChange, undoButton("Undo last change"));
  });
}

function report(error, retry) {
  if (error instanceof Unconfirmed) {
    toast(["This may or may not be saved. ", error.message], button("", { onclick: retry }, "Try again"));
  } else {
    toast(["Not saved. ", error.message], undoButton("Undo last change"));
    if (error.code === "unauthorized") refresh();
  }
}

addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (isUndo && (undoable.length || waiting.length) && !event.target.matches("input:not([type=range])")) {
    event.preventDefault();
    undo();
  }
});

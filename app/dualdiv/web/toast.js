// The message at the foot of the screen. It stays until it is dismissed, so that no one has to hurry to read it.

import { button, el, fill } from "./dom.js";
import { icon } from "./icons.js";

const region = document.getElementById("toast");

export function toast(message, ...actions) {
  // A toast hides the Undo button that follows it, so it takes the keyboard from there too.
  const hadFocus = document.activeElement.closest("#toast, #last-change");
  const close = button(".square", { "aria-label": "Dismiss", onclick: dismissToast }, icon("close"));
  fill(region, el("p", message), actions, close);
  if (hadFocus) region.querySelector("button").focus();
}

export function dismissToast() {
  if (region.contains(document.activeElement)) document.getElementById("main").focus({ preventScroll: true });
  fill(region);
}

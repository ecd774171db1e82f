// The message at the foot of the screen. It stays until it is dismissed, so that no one has to hurry to undo.

import { button, el, fill } from "./dom.js";
import { icon } from "./icons.js";

const region = document.getElementById("toast");

export function toast(message, ...actions) {
  const hadFocus = region.contains(document.activeElement);
  const close = button(".square", { "aria-label": "Dismiss", onclick: dismissToast }, icon("close"));
  fill(region, el("p", message), actions, close);
  if (hadFocus) region.querySelector("button").focus();
}

export function dismissToast() {
  if (region.contains(document.activeElement)) document.getElementById("main").focus({ preventScroll: true });
  fill(region);
}

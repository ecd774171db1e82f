// What stands in for content that is loading, empty or out of reach.

import { refresh } from "./address.js";
import { button, el, spoken } from "./dom.js";
import { icon } from "./icons.js";

const TITLES = { unreachable: "No answer from the server", not_ready: "Not ready yet", not_found: "Not found" };

export function loading() {
  const blank = () => el("div.skeleton", el("i"), el("i"), el("i"));
  return el("div.stack", { role: "status" }, spoken("Loading…"), blank(), blank(), blank());
}

export const empty = (symbol, title, text, ...actions) =>
  el("div.notice", icon(symbol), el("h2", title), el("p", text), el("div.row", actions));

export function failure(error, ...actions) {
  const retry = button("", { onclick: refresh }, "Try again");
  const notice = empty("warning", TITLES[error.code] ?? "That did not work", error.message, retry, actions);
  notice.setAttribute("role", "alert");
  return notice;
}

/** A line under a form control, which is read out when it is filled. */
export const problemLine = () => el("p.problem", { role: "alert" });

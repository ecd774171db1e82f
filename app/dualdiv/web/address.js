// Everything that decides what is on screen lives in the URL's query, so a link or a reload shows the same thing.

import { el } from "./dom.js";
import { enterStep, leaveStep } from "./memory.js";

export const OPTIONS = ["diversify", "diversity", "styles", "tag", "where"];

const listeners = new EventTarget();

export const place = () => Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value));

/** The part of the URL that the API takes as list options. */
export const listOptions = () => Object.fromEntries(Object.entries(place()).filter(([name]) => OPTIONS.includes(name)));

/** The present address with some changes. `null` drops a name. */
export function href(changes) {
  const query = String(new URLSearchParams(Object.entries({ ...place(), ...changes }).filter(([, value]) => value)));
  return query ? `/?${query}` : "/";
}

export const userHref = (user) => href({ user, view: null, item: null, tag: null });
export const itemHref = (user, item) => href({ user, view: "why", item });
export const tagHref = (user, tag) => href({ user, view: null, item: null, tag });
export const filterHref = (user, where) => href({ user, view: null, item: null, where });

export const link = (address, ...content) => el("a", { href: address }, content);

export function go(address) {
  if (address !== location.pathname + location.search) {
    leaveStep();
    history.pushState(null, "", address);
    enterStep();
  }
  scrollTo(0, 0);
  refresh();
}

/** Changes options without adding a step to the browser's history. */
export function adjust(changes) {
  history.replaceState(history.state, "", href(changes));
  refresh();
}

export const refresh = () => listeners.dispatchEvent(new Event("refresh"));

export function onRefresh(draw) {
  listeners.addEventListener("refresh", draw);
  addEventListener("popstate", () => {
    leaveStep();
    enterStep();
    draw();
  });
  addEventListener("click", (event) => {
    const target = event.target.closest("a[href]");
    const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (target?.origin !== location.origin || target.pathname !== "/" || wantsNewTab) return;
    event.preventDefault();
    go(target.pathname + target.search);
  });
}

// Whose list this is, and all that it rests on: their preferences, and the kinds of reason that they see.

import { itemHref, link } from "./address.js";
import { server } from "./api.js";
import { button, el, fill, named } from "./dom.js";
import { forget, hasHistory, ignore, like, mute } from "./feedback.js";
import { deleteGuest, isGuest } from "./guest.js";
import { icon } from "./icons.js";
import { redraw } from "./redraw.js";
import { itemSearch } from "./search.js";
import { badge, explanationStyles, styleLabel } from "./styles.js";
import { counted, userName, words } from "./words.js";

const FIRST_ROWS = 6;
const MORE_ROWS = 50;
const roomBeside = matchMedia("(min-width: 60rem)");

export function sidebar(user) {
  const rowsShown = {};
  const heading = el("div.who");
  const groups = el("div.groups", { tabindex: -1 });
  const body = el(
    "details",
    { open: roomBeside.matches },
    el("summary", "Likes and kinds of reason", icon("down")),
    itemSearch(`Add ${words().an_item} you like`, (item) => like(user, item)),
    groups,
    el(
      "div.storage-note",
      isGuest(user) ? guestNote(user) : el("p.hint", "What you change here is saved to this profile."),
    ),
  );
  roomBeside.onchange = () => (body.open = roomBeside.matches);

  function show(profile) {
    const ofKind = (wanted) => profile.preferences.filter(({ kind }) => kind === wanted);
    // Likes given here have no plays. They go first, where the reader sees them arrive.
    const likes = ofKind("like").toSorted((a, b) => hasHistory(a) - hasHistory(b));
    fill(
      heading,
      el("h1", named(userName(profile))),
      el(
        "p.hint",
        `${counted(likes.length, "like")} · ${counted(profile.friends.length, "friend")} · `,
        link("/", server.user_id ? "Add more" : "Change"),
      ),
    );
    redraw(
      groups,
      group(
        "Likes",
        likes.filter(({ ignored }) => !ignored),
        profile,
      ),
      group(
        "Likes not used",
        likes.filter(({ ignored }) => ignored),
        profile,
      ),
      group(`Already ${words().seen}`, ofKind("seen"), profile),
      group("Dislikes", ofKind("dislike"), profile),
      el(
        "section",
        el("h2.caption", "Kinds of reason"),
        el(
          "ul",
          explanationStyles().map((style) => styleSwitch(style, profile)),
        ),
      ),
    );
  }

  function group(title, preferences, profile) {
    if (!preferences.length) return null;
    const count = (rowsShown[title] ??= FIRST_ROWS);
    const onclick = () => {
      rowsShown[title] += MORE_ROWS;
      show(profile);
    };
    return el(
      "section",
      el("h2.caption", title),
      el(
        "ul",
        preferences.slice(0, count).map((each, index) => preferenceRow(each, user, `${title}${index}`)),
      ),
      preferences.length > count &&
        button(".small.quiet", { onclick, "data-focus": title }, `${preferences.length - count} more`, icon("down")),
    );
  }

  return { element: el("aside.sidebar", { "aria-label": "Profile" }, heading, body), show };
}

function preferenceRow(preference, user, slot) {
  const { id, name, kind, plays, rating, ignored } = preference;
  const action = (symbol, label, onclick) =>
    button(
      ".quiet.square.small",
      { onclick, title: label, "aria-label": `${label}: ${name}`, "data-focus": slot + symbol },
      icon(symbol),
    );
  const toggle = () => ignore(user, preference, !ignored);
  return el(
    "li.preference",
    link(itemHref(user, id), named(name)),
    hasHistory(preference)
      ? el("small", rating === null ? counted(plays, words().use, words().uses) : `rated ${rating}`)
      : action("close", "Remove", () => forget(user, preference)),
    kind === "like" &&
      (ignored ? action("restore", "Use this like again", toggle) : action("ignore", "Don’t use this like", toggle)),
  );
}

function styleSwitch(style, profile) {
  const isOn = !profile.muted_styles.includes(style);
  const attributes = {
    type: "button",
    role: "switch",
    "aria-checked": String(isOn),
    "data-focus": style,
    onclick: () => mute(profile.id, style, isOn),
  };
  return el("li", el("button.switch", attributes, badge(style), el("span", styleLabel(style)), el("i")));
}

function guestNote(user) {
  return [
    el("p.hint", "Your likes are kept on this server, in a private guest profile."),
    button(".small", { onclick: () => deleteGuest(user) }, "Delete my guest profile"),
  ];
}

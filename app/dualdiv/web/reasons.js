// Why an item is shown: its headline, the reasons that support it, and the choices that each one offers.

import { button, el, fill, named, spoken } from "./dom.js";
import { ignore, isLikeInUse, mute } from "./feedback.js";
import { icon } from "./icons.js";
import { sentence } from "./sentence.js";
import { badge, coloured, styleLabel } from "./styles.js";
import { percent } from "./words.js";

/** `setting` is a card's: `reader`, and for the choices, `slot` and `profile`. */
export function reasons(item, setting) {
  const supporting = item.explanations.map((each, index) => reason(each, index, item, setting));
  return el("div.reasons", headline(item, setting), supporting.length > 0 && el("ul", supporting));
}

/** Its share is left out. That is another measure than the styles' shares, and would seem to contradict them. */
function headline(item, { reader, slot, profile }) {
  const { because } = item;
  const choices = slot ? likeChoices(because, item, profile) : [];
  return el(
    "div.because",
    el(
      "p",
      because.share > 0 && el("span.reason-label", "Main reason", spoken(": ")),
      el("span.sentence", sentence(because, item, reader)),
    ),
    choices.length > 0 && menu("Adjust the main reason", `${slot}.because`, choices),
  );
}

function reason(explanation, index, item, { reader, slot, profile }) {
  const { style, share } = explanation;
  const muting = { label: "Mute this kind of reason", onclick: () => mute(reader, style, true) };
  return el(
    "li.reason",
    coloured(style),
    badge(style),
    el(
      "p",
      el("span.reason-label", styleLabel(style), el("span", " · ", percent(share), spoken(" of the score. "))),
      el("span.sentence", sentence(explanation, item, reader)),
    ),
    slot &&
      menu(`Adjust this reason: ${styleLabel(style)}`, `${slot}.${index}`, [
        ...likeChoices(explanation, item, profile),
        muting,
      ]),
  );
}

/** Evidence also names what the reader only played, or what someone else likes. */
const likeChoices = ({ evidence }, item, profile) =>
  evidence
    .filter((each) => each.id !== item.id && isLikeInUse(profile, each))
    .map((liked) => ({
      label: ["Don’t use this like: ", named(liked.name)],
      onclick: () => ignore(profile.id, liked, true),
    }));

function menu(title, slot, choices) {
  const choice = ({ label, onclick }) => button(".small", { onclick, "data-focus": slot }, el("span", label));
  const row = el("div.row.choices");
  function onclick() {
    const opens = !row.hasChildNodes();
    toggle.setAttribute("aria-expanded", opens);
    fill(row, opens && choices.map(choice));
  }
  const toggle = button(
    ".quiet.square.small",
    { "aria-label": title, "aria-expanded": "false", "data-focus": slot, title, onclick },
    icon("more"),
  );
  return [toggle, row];
}

// Replaces part of the page without losing the keyboard's place, and slides cards from where they were.

import { fill } from "./dom.js";

const MOTION = { duration: 260, easing: "cubic-bezier(0.2, 0, 0, 1)" };
// More than one, since the new cards may be shorter than the old.
const SCREENS_DRAWN_FIRST = 1.1;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export function redraw(region, ...content) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const before = cardBoxes(region);
  fill(region, content);
  postponeUnseen(cardsIn(region), before);
  if (focused) successor(focused, region).focus({ preventScroll: true });
  if (before.length && !stillness.matches) slide(before, cardBoxes(region));
}

/** The control with the same `data-focus`, or else the region itself. */
function successor(focused, region) {
  const twin = [...region.querySelectorAll("[data-focus]")].find(
    (each) => each.dataset.focus === focused.dataset.focus,
  );
  if (!twin) return region;
  const folded = twin.closest("details:not([open])");
  if (folded) return folded.querySelector("summary");
  if (!focused.matches(".waiting") && (!focused.ariaLabel || twin.ariaLabel === focused.ariaLabel)) return twin;
  // It now acts on another item, which a second Enter did not mean. The keyboard waits just before it.
  const group = twin.parentElement;
  group.tabIndex = -1;
  group.dataset.focus = twin.dataset.focus;
  group.classList.add("waiting");
  return group;
}

const cardsIn = (region) => [...region.querySelectorAll("[data-item]")];

const cardBoxes = (region) =>
  cardsIn(region).map((card) => ({
    card,
    box: card.getBoundingClientRect(),
    hadFocus: card.contains(document.activeElement),
  }));

/** Laying out cards is most of a redraw, so those below the screen only hold their place until the next frame. */
function postponeUnseen(cards, before) {
  for (const [index, card] of cards.entries()) {
    const place = before[index];
    if (!place || place.box.top < innerHeight * SCREENS_DRAWN_FIRST || place.hadFocus) continue;
    Object.assign(card.style, { contentVisibility: "hidden", height: `${place.box.height}px` });
    requestAnimationFrame(() => requestAnimationFrame(() => card.removeAttribute("style")));
  }
}

function slide(before, after) {
  for (const { card, box } of after.filter(({ box }) => Math.abs(box.top) < innerHeight)) {
    const earlier = before.find((each) => each.card.dataset.item === card.dataset.item);
    const from = earlier ? { translate: `0 ${earlier.box.top - box.top}px` } : { opacity: 0 };
    card.animate([{ ...from, offset: 0 }], MOTION);
  }
}

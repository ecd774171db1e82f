// Replaces part of the page without losing the keyboard's place, and slides cards from where they were.

import { fill } from "./dom.js";

const MOTION = { duration: 260, easing: "cubic-bezier(0.2, 0, 0, 1)" };
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** Focus goes to the control with the same `data-focus`, or else to the region itself. */
export function redraw(region, ...content) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const before = cardTops(region);
  fill(region, content);
  if (focused) {
    const twin = [...region.querySelectorAll("[data-focus]")].find(
      (each) => each.dataset.focus === focused.dataset.focus,
    );
    (twin ?? region).focus({ preventScroll: true });
  }
  if (before.size && !stillness.matches) slide(before, cardTops(region));
}

function cardTops(region) {
  const cards = [...region.querySelectorAll("[data-item]")];
  return new Map(cards.map((card) => [card.dataset.item, { card, top: card.getBoundingClientRect().top }]));
}

function slide(before, after) {
  for (const [item, { card, top }] of after) {
    if (Math.abs(top) > innerHeight) continue;
    const from = before.has(item) ? { translate: `0 ${before.get(item).top - top}px` } : { opacity: 0 };
    card.animate([{ ...from, offset: 0 }], MOTION);
  }
}

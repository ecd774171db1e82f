// What the URL does not hold, kept for each step of the browser's history, so that Back finds a screen as it was left.

let key, notes;

/** A place for any JSON under `name`. It is empty on a new step, and outlasts a reload. */
export const memory = (name) => (notes[name] ??= {});

/** Whether the reader has come back to this step, and its screen is still to be drawn. */
export const isReturning = () => "scroll" in notes;

export function enterStep() {
  key = history.state?.key ?? `dualdiv.step.${Math.random()}`;
  history.replaceState({ key }, "");
  notes = JSON.parse(sessionStorage.getItem(key)) ?? {};
}

export function leaveStep() {
  sessionStorage.setItem(key, JSON.stringify({ scroll: scrollY, ...notes }));
}

export function restoreScroll() {
  if (isReturning()) scrollTo(0, notes.scroll);
  delete notes.scroll;
}

/** Puts each row that scrolls sideways, named by its `data-strip`, where it was before it was drawn again. */
export function restoreStrips(region) {
  const positions = memory("strips");
  for (const strip of region.querySelectorAll("[data-strip]")) {
    strip.scrollLeft = positions[strip.dataset.strip] ?? 0;
    strip.onscroll = () => (positions[strip.dataset.strip] = strip.scrollLeft);
  }
}

// The browser would scroll at once, when the page is still too short.
history.scrollRestoration = "manual";
addEventListener("pagehide", leaveStep);
enterStep();

// Numbers on display.

import { el } from "./dom.js";

/** A row of large figures, from `{label: value}`. Absent values are left out. */
export function figures(values) {
  const present = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  return el(
    "dl.figures",
    present.map(([label, value]) => el("div", el("dt", label), el("dd", value))),
  );
}

export const meter = (value, highest) => el("span.meter", { "--filled": highest ? value / highest : 0 });

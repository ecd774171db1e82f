// Two charts, drawn with CSS. Each is a list whose entries also say their figures in words.

import { el, spoken } from "./dom.js";

const ROUND_STEPS = [1, 2, 3, 4, 5, 6, 8, 10];

/** A part of one as a percentage. Rates are small and close together, so it keeps a decimal. */
export const rate = (part) => `${(part * 100).toFixed(1)}%`;

export const signed = (part, unit) => `${part < 0 ? "−" : "+"}${Math.abs(part * 100).toFixed(1)}${unit}`;

/** An estimate's interval, in words. */
export const range = ({ low, high }, written = rate) => `${written(low)} to ${written(high)}`;

/** The least round number that no value is above. */
function ceiling(values) {
  const highest = Math.max(0, ...values.filter(Number.isFinite)) || 1;
  const unit = 10 ** Math.floor(Math.log10(highest));
  return unit * ROUND_STEPS.find((step) => step * unit >= highest || step === 10);
}

const whisker = ({ low, high }, top) => el("i.whisker", { "--from": low / top, "--to": high / top });

/**
 * Upright bars from `{label, text, value}`. An entry may have a `part` of its value, or a `low` and a `high`. One with
 * no value is marked as withheld. `written` puts the top of the scale into words.
 */
export function columnChart(entries, written) {
  const top = ceiling(entries.map(({ value, high }) => high ?? value));
  const column = ({ label, text, value, part, ...interval }) =>
    el(
      "li",
      { title: `${label}: ${text}` },
      spoken(`${label}: ${text}`),
      Number.isFinite(value) ? el("i", { "--to": value / top }) : el("i.withheld"),
      part > 0 && el("i.part", { "--to": part / top }),
      "high" in interval && whisker(interval, top),
    );
  const ends = new Set([entries[0].label, entries.at(-1).label]);
  return el(
    "div.column-chart",
    { "--columns": entries.length },
    el("p.scale", { "aria-hidden": "true" }, el("span", written(top)), el("span", "0")),
    el("ol", entries.map(column)),
    el(
      "p.ends",
      { "aria-hidden": "true" },
      [...ends].map((label) => el("span", label)),
    ),
  );
}

/** Level bars, from `{label, value, reading, note}`, on a scale up to `top`. `attributes` may give one a colour. */
export function barChart(entries, top) {
  const row = ({ label, value, reading, note, attributes = {}, ...interval }) =>
    el(
      "li",
      attributes,
      el("span.row.label", label),
      Number.isFinite(value) && [
        el("span.track", el("i", { "--to": value / top }), "high" in interval && whisker(interval, top)),
        el("span.reading", reading),
      ],
      el("small.note", note),
    );
  return el("ul.bar-chart", entries.map(row));
}

/** A bar chart whose entries have an `estimate`, or null, in place of a value and its reading. */
export function rateChart(entries) {
  const reading = (estimate) => [el("b", rate(estimate.value)), " ", el("small", range(estimate))];
  const bars = entries.map(({ estimate, ...rest }) => ({ ...rest, ...estimate, reading: estimate && reading(estimate) }));
  return barChart(bars, ceiling(bars.map(({ high }) => high)));
}

/** A chart under its heading. */
export const panel = (title, hint, ...content) =>
  el("section.panel.stack", el("div", el("h3", title), el("p.hint", hint)), content);

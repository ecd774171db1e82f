// The insights view: what was shown to everyone, and what they did with it.

import { server } from "./api.js";
import { barChart, columnChart, panel, range, rate, rateChart, signed } from "./charts.js";
import { el, named } from "./dom.js";
import { experimentPanel } from "./experiments.js";
import { figures } from "./figures.js";
import { empty } from "./states.js";
import { badge, coloured } from "./styles.js";
import { counted, percent, words } from "./words.js";

const DAY_MS = 86_400_000;
const TOO_FEW = "fewer than three people";

const whole = (count) => count?.toLocaleString("en");

export async function insightsView({ get }) {
  const insights = await get("/v1/insights");
  const experiments = insights.experiments.map(experimentPanel);
  if (insights.lists === null) return el("div.stack", nothingYet(), experiments);
  return el(
    "div.stack",
    overview(insights),
    experiments,
    el("div.panels", byDay(insights.days), byPosition(insights.positions)),
    byStyle(insights.styles),
    el("div.panels", byScenario(insights.scenarios), reach(insights)),
  );
}

const demoNote = () =>
  `The demo’s ${words().people} are simulated. These figures come from visitors’ own clicks while browsing as them.`;

function nothingYet() {
  const { people } = words();
  const advice = server.demo
    ? [
        demoNote(),
        ` Scroll through the lists of three ${people}, like something in each, and come back.`,
        " Each arm of an experiment needs three of its own.",
      ]
    : [
        "Have your frontend send what it shows to ",
        el("code", "POST /v1/users/{user}/impressions"),
        ", and each list’s ",
        el("code", "list_id"),
        " with the events that follow. Looking at someone’s list from this page does not count.",
      ];
  return empty("chart", "Figures need three people", advice);
}

function overview({ users, lists, impressions, sampled, response }) {
  return el(
    "section.verdict",
    el("h2", "How the lists are doing"),
    server.demo && el("p", demoNote()),
    figures({
      "Lists shown": whole(lists),
      People: whole(users),
      Impressions: whole(impressions),
      "Lists with a response": response && [rate(response.value), " ", el("small", range(response))],
    }),
    el(
      "p.hint",
      "A response is a positive event, such as a like. Thin lines and ranges are 95% intervals. ",
      `A figure is left out if it would describe ${TOO_FEW}, or let theirs be worked out.`,
      sampled !== null && sampled < lists && ` Rates outside experiments are of the latest ${counted(sampled, "list")}.`,
    ),
  );
}

const withheld = () => el("p.finding", `Left out, so that no figure describes ${TOO_FEW}.`);

/** Every whole number from the first key to the last, with its row if it has one, so that an axis has no hidden gaps. */
function unbroken(rows, keyOf) {
  const byKey = new Map(rows.map((row) => [keyOf(row), row]));
  const [first, last] = [Math.min(...byKey.keys()), Math.max(...byKey.keys())];
  return Array.from({ length: last - first + 1 }, (_, step) => [first + step, byKey.get(first + step)]);
}

function byDay(days) {
  function entry([day, { lists = null, responses = null } = {}]) {
    const label = new Date(day * DAY_MS).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
    if (lists === null) return { label, text: TOO_FEW };
    const answered = responses === null ? "" : `, ${whole(responses)} with a response`;
    return { label, value: lists, part: responses, text: counted(lists, "list") + answered };
  }
  const entries = unbroken(days, ({ date }) => Date.parse(date) / DAY_MS).map(entry);
  return panel(
    "Lists shown by day",
    "The foot of each bar is those that got a response. Days are in UTC.",
    days.some(({ lists }) => lists !== null) ? columnChart(entries, whole) : withheld(),
  );
}

function byPosition(positions) {
  function entry([position, row]) {
    const label = `Position ${position}`;
    if (!row) return { label, text: TOO_FEW };
    const text = `${rate(row.rate.value)} (${range(row.rate)}) of ${counted(row.impressions, "impression")}`;
    return { label, text, ...row.rate };
  }
  return panel(
    "Response by position",
    `Of the ${words().items} seen at each place in a list.`,
    positions.length ? columnChart(unbroken(positions, ({ position }) => position).map(entry), rate) : withheld(),
  );
}

function byScenario(scenarios) {
  const entry = ({ scenario, lists, rate: estimate }) => ({
    label: scenario === null ? "No scenario" : named(scenario),
    estimate,
    note: counted(lists, "list"),
  });
  return panel(
    "Response by scenario",
    "Of the lists shown.",
    scenarios.length ? rateChart(scenarios.map(entry)) : withheld(),
  );
}

function byStyle({ basis, styles, persuasiveness }) {
  const isRandomised = basis === "randomised";
  const points = (part) => signed(part, "");
  const entry = ({ style, label, impressions, rate: estimate, lift }) => ({
    label: [badge(style), named(label)],
    estimate,
    attributes: coloured(style),
    note: [
      counted(impressions, "impression"),
      lift && ` · ${points(lift.value)} points against those without it (${range(lift, points)})`,
    ],
  });
  return panel(
    el("span.row", "Response by kind of reason", el("span.chip", isRandomised ? "Randomised" : "Correlation")),
    isRandomised
      ? "These reasons were drawn at random, so a difference beyond chance is their own effect."
      : [
          `Reasons are not shown at random, so a difference may come from the ${words().items} that they go with. `,
          ["To measure their effect, give an experiment an arm with ", el("code", 'styles = "random"'), "."],
        ],
    styles.length ? rateChart(styles.map(entry)) : withheld(),
    isRandomised && persuasiveness && measuredOrder(persuasiveness),
  );
}

const measuredOrder = (styles) =>
  el(
    "div.curl",
    el("b", "To use the measured order for everyone, copy this into dualdiv.toml"),
    el("code", `persuasiveness = [${styles.map((style) => JSON.stringify(style)).join(", ")}]`),
  );

function reach({ coverage, variety }) {
  const { items } = words();
  const bar = (label, value, written, note) => ({ label, value, reading: el("b", written(value)), note });
  const bars = [];
  if (coverage) {
    const { items: shown, catalogue, top_share: share } = coverage;
    bars.push(
      bar("Catalogue shown", shown / catalogue, percent, `${whole(shown)} of ${whole(catalogue)} ${items}`),
      bar("Concentration", share, percent, `Of impressions, the part that went to the most shown 1% of ${items}`),
    );
  }
  if (variety !== null) {
    bars.push(bar("Variety", variety, (value) => value.toFixed(2), "Distance in tags within a list, from 0 to 1"));
  }
  return panel("Coverage and variety", "How widely the lists range.", bars.length ? barChart(bars, 1) : withheld());
}

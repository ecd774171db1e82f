// One experiment's report: the server's verdict, each arm's rate, and whether the arms were filled evenly.

import { panel, range, rateChart, signed } from "./charts.js";
import { el, named } from "./dom.js";
import { counted } from "./words.js";

export function experimentPanel(report) {
  const { name, scenario, goal, arms, split, text } = report;
  const event = goal.length ? `an event of the kind ${goal.join(" or ")}` : "a positive event";
  return panel(
    el("span.row", el("span", "Experiment: ", named(name)), el("span.chip", status(report))),
    ["Shown lists", scenario && [" of the scenario ", named(scenario)], ` that led to ${event}.`],
    el("p.finding", text),
    rateChart(arms.map((arm) => armEntry(arm, report))),
    splitCheck(split),
  );
}

function status({ is_running: isRunning, winner, users_needed: needed }) {
  const outlook = winner ? "has a winner" : isRunning && needed > 0 && `needs ${counted(needed, "more user")}`;
  return [isRunning ? "Running" : "Not running", outlook].filter(Boolean).join(", ");
}

function armEntry({ name, users, lists, rate, gain }, { arms, winner }) {
  const relative = (part) => signed(part, "%");
  const isWinner = name === winner;
  return {
    label: [named(name), isWinner && el("span.chip.winner", "Winner")],
    estimate: rate,
    note:
      users === null
        ? "Left out, so that no figure describes fewer than three people"
        : [
            `${counted(users, "user")}, ${counted(lists, "list")}`,
            gain && [` · ${relative(gain.value)} against `, named(arms[0].name), ` (${range(gain, relative)})`],
          ],
  };
}

function splitCheck({ is_as_planned: isAsPlanned, p_value: chance }) {
  const figure = chance !== null && (chance < 0.001 ? " (p < 0.001)" : ` (p = ${chance.toPrecision(2)})`);
  if (!isAsPlanned) return el("p.problem", "Users are not split as planned", figure, ".");
  return el("p.hint", figure ? ["Users are split as planned", figure, "."] : "Too few users to check the split.");
}

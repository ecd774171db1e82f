// The rows of a home page that follow time: after your latest, again, and trending.

import { listOptions } from "./address.js";
import { path } from "./api.js";
import { named } from "./dom.js";
import { nothingKept } from "./filter.js";
import { trackedItems } from "./impressions.js";
import { SHELF_LENGTH, shelf } from "./shelf.js";
import { empty } from "./states.js";
import { words } from "./words.js";

export async function nowView({ user, get, profile }) {
  const options = { ...listOptions(), n: SHELF_LENGTH };
  // A model of your own may have no rule for one of the rows.
  const itemsOf = (route, more) =>
    get(route, { ...options, ...more }).then(
      (reply) => trackedItems(reply, user),
      (error) => (error.code === "invalid_input" && / a rule with /.test(error.message) ? [] : Promise.reject(error)),
    );
  const [stored, again, trending] = await Promise.all([
    profile,
    itemsOf(path`/v1/users/${user}/recommendations`, { repeats: true }),
    itemsOf("/v1/trending"),
  ]);
  const { latest } = stored;
  const { used, use_it, items, fans } = words();
  const rows = [
    latest && {
      key: "latest",
      title: [`Because you ${used} `, named(latest.name)],
      hint: `${capitalised(items)} like your latest, without those you already know.`,
      items: await itemsOf(path`/v1/items/${latest.id}/similar`, { user }),
    },
    { key: "again", title: `${use_it} it again`, hint: "What you keep coming back to.", items: again },
    { key: "trending", title: "Trending", hint: `More ${fans} than usual just now. The same for everyone.`, items: trending },
  ].filter((row) => row?.items.length);
  if (rows.length) return rows.map((row, place) => shelf(row, place, stored));
  return nothingKept() ?? empty("play", "Nothing has happened yet", `Press ${use_it} on a card, and rows appear here.`);
}

const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

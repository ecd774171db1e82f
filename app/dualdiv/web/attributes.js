// An item's shown attributes, as one compact run of names and values.

import { filterHref, link } from "./address.js";
import { server } from "./api.js";
import { el, named } from "./dom.js";
import { isPicture, webAddress } from "./picture.js";

const VALUES_SHOWN = 3;
const DAY_LENGTH = "2024-09-19".length;
const ADDRESS = /^\s*[a-z][a-z\d+.-]*:\/\//i;

export const holdsAddress = (name) => isPicture(name) || /(^|_)url$/.test(name);

/** With a `reader`, each text is a link to their list filtered by it. */
export function attributeList({ attributes }, reader) {
  const entries = Object.entries(attributes)
    .filter(([name]) => !holdsAddress(name))
    .map(([name, value]) => [name, [value].flat().filter((each) => !ADDRESS.test(each))])
    .filter(([, values]) => values.length)
    .map(([name, values]) => entry(name.replaceAll("_", " "), valuesOf(name, values, reader)));
  const page = webAddress(attributes.url);
  if (page) entries.push(entry("link", el("a", { href: page.href, rel: "noreferrer" }, named(page.host))));
  return entries.length > 0 && el("dl.attributes", entries);
}

const entry = (label, content) => el("div", el("dt", label), el("dd", content));

function valuesOf(name, values, reader) {
  const shown = values.slice(0, VALUES_SHOWN).map((value, index) => [index > 0 && ", ", written(name, value, reader)]);
  return [shown, values.length > shown.length && ` and ${values.length - shown.length} more`];
}

function written(name, value, reader) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  // A year is a number too, so there are no commas.
  if (typeof value === "number") return String(value);
  if (server.attributes[name] === "date") return value.slice(0, DAY_LENGTH);
  return reader ? link(filterHref(reader, `${name} = '${value.replaceAll("'", "''")}'`), named(value)) : named(value);
}

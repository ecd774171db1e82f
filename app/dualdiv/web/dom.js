// Builds elements. Strings only ever become text nodes, so nothing from the server is read as markup.

const LONG_NAME = 80;

/** `el("a.chip", {href, onclick}, "text", [more])`. The attributes are optional, and absent values are left out. */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (isAbsent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

export function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter((part) => !isAbsent(part)));
  return element;
}

const isAbsent = (value) => value === null || value === undefined || value === false;

/** Someone's own text, isolated so that a right-to-left name cannot reorder the words around it. */
export const named = (text) => el(text.length > LONG_NAME ? "bdi.long" : "bdi", text);

/** Words for screen readers only. */
export const spoken = (...content) => el("span.spoken", content);

/** `button(".quiet", {onclick}, "text")`. */
export const button = (classes, attributes, ...content) =>
  el(`button.button${classes}`, { type: "button", ...attributes }, content);

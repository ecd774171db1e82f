// The explanation styles, as the server describes them. Each has an icon, so that none is told by colour alone.

import { connect, server } from "./api.js";
import { el } from "./dom.js";
import { drawn } from "./icons.js";

// The part of a score that comes from rules without a style.
const OTHER = { label: "Other rules", icon: "M12 4l8 8-8 8-8-8z" };

const described = (style) => server.styles.find(({ name }) => name === style) ?? OTHER;

/** A model that the server opened after it last described itself may have styles of its own. */
export async function learnStyles(reply, signal) {
  if (stylesIn(reply).some((style) => style !== "other" && described(style) === OTHER)) await connect(signal);
}

/** Items name their styles in `shares`, and rules in `style`. */
function stylesIn(part) {
  if (!part || typeof part !== "object") return [];
  if (part.shares) return Object.keys(part.shares);
  return part.style ? [part.style] : Object.values(part).flatMap(stylesIn);
}

/** The most persuasive first. */
export const explanationStyles = () => server.styles.map(({ name }) => name);

export const styleLabel = (style) => described(style).label;

export const styleIcon = (style) => drawn(described(style).icon);

/** The attributes that give an element a style's colour. */
export function coloured(style) {
  const { colours } = described(style);
  return { "data-style": style, "--hue": colours ? `light-dark(${colours})` : "var(--faint-ink)" };
}

/** A style's icon on its colour. */
export const badge = (style) => el("span.badge", coloured(style), styleIcon(style));

// Line icons on a 24 × 24 grid.

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  like: "M12 20l-7.3-7.6a4.7 4.7 0 0 1 7.3-5.8 4.7 4.7 0 0 1 7.3 5.8z",
  dislike: `${circle(12, 12, 8)}M6.5 6.5l11 11`,
  ignore: `${circle(12, 12, 8)}M8.5 12h7`,
  restore: "M8 5L4 9l4 4M4 9h10a5.5 5.5 0 0 1 0 11h-3",
  play: "M8 5l11 7-11 7z",
  close: "M6 6l12 12M18 6L6 18",
  more: circle(5, 12, 0.7) + circle(12, 12, 0.7) + circle(19, 12, 0.7),
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  code: "M4 7l5 5-5 5M12 18h8",
  next: "M4 12h15M13 6l6 6-6 6",
  down: "M6 9l6 6 6-6",
  chart: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  key: `${circle(7.5, 15.5, 4.5)}M11 12l9-8M16.5 7.5l3 3`,
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4 8 8 0 0 0 20 14.5z",
};

export const icon = (name) => drawn(PATHS[name]);

export function drawn(outline) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  path.setAttribute("d", outline);
  svg.append(path);
  return svg;
}

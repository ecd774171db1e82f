// The words that differ between catalogues, and how names and numbers are written.

import { server } from "./api.js";

const WORDS = {
  music: { item: "artist", anItem: "an artist", person: "listener", together: "Co-listening" },
  films: { item: "film", anItem: "a film", person: "viewer", together: "Co-viewing" },
};

export const words = () => WORDS[server.domain];

/** The API's explanation styles in its own order, and "other" for a rule that has none. */
export const styleLabels = () => ({
  provider_similarity: "Listed as similar",
  co_listening: words().together,
  similar_tags: "Similar tags",
  popularity: "Popularity",
  shared_tags: "Your tags",
  friends: "Friends",
  similar_users: `Similar ${words().person}s`,
  latent_taste: "Overall taste",
  other: "Other rules",
});

export const explanationStyles = () => Object.keys(styleLabels()).filter((style) => style !== "other");

export const userName = (user) => user.name || `User ${user.id}`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

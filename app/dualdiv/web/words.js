// The server's words for its domain, and how names and numbers are written.

import { server } from "./api.js";

export const words = () => server.words;

export const userName = (user) => user.name || `User ${user.id}`;

export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

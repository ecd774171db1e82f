// A visitor's own likes go to a private guest user, so that everything works for them as for anyone stored.

import { path, request, server } from "./api.js";

const GUEST = "dualdiv.guest";

export const isGuest = (user) => user === localStorage.getItem(GUEST);

/** The id of this browser's guest, if the server has it. */
export async function storedGuest(signal) {
  const id = localStorage.getItem(GUEST);
  if (!id) return null;
  const { users } = await request("GET", "/v1/users", { query: { q: id }, signal });
  return users.some((user) => user.id === id) ? id : null;
}

/** A token cannot make users, so its holder writes to their own. */
function visitor() {
  if (server.user_id) return server.user_id;
  if (!localStorage.getItem(GUEST)) {
    const random = [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36));
    localStorage.setItem(GUEST, `guest-${random.join("")}`);
  }
  return localStorage.getItem(GUEST);
}

async function nameGuest(user) {
  if (isGuest(user)) await request("PUT", path`/v1/users/${user}`, { body: { name: "Guest" } });
}

export async function saveLikes(items) {
  const user = visitor();
  await nameGuest(user);
  for (const item of items) {
    await request("PUT", path`/v1/users/${user}/preferences/${item.id}`, { body: { kind: "like", ignored: false } });
  }
  return user;
}

/** The catalogue is left as it is, so that deleting the guest leaves nothing from their file. */
export async function saveExport(file) {
  const user = visitor();
  const summary = await request("POST", path`/v1/users/${user}/imports`, { query: { add_items: false }, body: file });
  await nameGuest(user);
  return { user, summary };
}

export async function deleteGuest() {
  await request("DELETE", path`/v1/users/${visitor()}`);
  localStorage.removeItem(GUEST);
}

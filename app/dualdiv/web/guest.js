// A visitor's own likes go to a private guest user, so that everything works for them as for anyone stored.

import { GUEST_SECRET, path, request, server } from "./api.js";

const GUEST = "dualdiv.guest";

export const isGuest = (user) => user === localStorage.getItem(GUEST);

/** The id of this browser's guest, if the server has it. */
export async function storedGuest(signal) {
  const id = localStorage.getItem(GUEST);
  if (!id) return null;
  try {
    await request("GET", path`/v1/users/${id}`, { signal });
    return id;
  } catch (error) {
    if (error.code !== "not_found" && error.code !== "forbidden") throw error;
    forgetGuest();
    return null;
  }
}

function forgetGuest() {
  localStorage.removeItem(GUEST);
  localStorage.removeItem(GUEST_SECRET);
}

/** A token cannot make users, so its holder writes to their own. */
async function visitor() {
  const known = server.user_id ?? (await storedGuest());
  if (known) return known;
  const { user_id, secret } = await request("POST", "/v1/guests");
  localStorage.setItem(GUEST_SECRET, secret);
  localStorage.setItem(GUEST, user_id);
  return user_id;
}

async function nameGuest(user) {
  if (isGuest(user)) await request("PUT", path`/v1/users/${user}`, { body: { name: "Guest" } });
}

export async function saveLikes(items) {
  const user = await visitor();
  await nameGuest(user);
  for (const item of items) {
    await request("PUT", path`/v1/users/${user}/preferences/${item.id}`, { body: { kind: "like", ignored: false } });
  }
  return user;
}

/** The catalogue is left as it is, so that deleting the guest leaves nothing from their file. */
export async function saveExport(file) {
  const user = await visitor();
  const summary = await request("POST", path`/v1/users/${user}/imports`, { query: { add_items: false }, body: file });
  await nameGuest(user);
  return { user, summary };
}

export async function deleteGuest() {
  await request("DELETE", path`/v1/users/${localStorage.getItem(GUEST)}`);
  forgetGuest();
}

// A visitor's own likes go to a private guest user, so that everything works for them as for anyone stored.

import { go, place, refresh } from "./address.js";
import { GUEST_SECRET, path, request, server } from "./api.js";
import { toast } from "./toast.js";

const GUEST = "dualdiv.guest";
const GUEST_PREFIX = "guest-web-";

export const isGuest = (user) => user === localStorage.getItem(GUEST);

/** A user's profile. For a guest who is out of reach, the error says what a visitor would want to know. */
export async function readProfile(user, signal) {
  try {
    return await request("GET", path`/v1/users/${user}`, { signal });
  } catch (error) {
    if (user.startsWith(GUEST_PREFIX) && isOutOfReach(error)) {
      error.message = "This guest profile has been deleted, or belongs to another browser.";
    }
    throw error;
  }
}

const isOutOfReach = (error) => error.code === "not_found" || error.code === "forbidden";

/** The profile that typed items and exports are added to, if there is one: a token's own, or this browser's guest. */
export async function ownProfile(signal) {
  if (server.user_id) return readProfile(server.user_id, signal);
  const id = localStorage.getItem(GUEST);
  if (!id) return null;
  try {
    return await readProfile(id, signal);
  } catch (error) {
    if (!isOutOfReach(error)) throw error;
    forgetGuest(id);
    return null;
  }
}

/** Another tab may have made a newer guest, whose secret is the only way to reach it. */
function forgetGuest(id) {
  if (!isGuest(id)) return;
  localStorage.removeItem(GUEST);
  localStorage.removeItem(GUEST_SECRET);
}

/** A token cannot make users, so its holder writes to their own. */
async function visitor() {
  const known = server.user_id ?? (await ownProfile())?.id;
  if (known) return known;
  const { user_id, secret } = await request("POST", "/v1/guests");
  localStorage.setItem(GUEST_SECRET, secret);
  localStorage.setItem(GUEST, user_id);
  return user_id;
}

/** This is the one write that would bring a deleted id back, so it is only for the browser's present guest. */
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

/** Asks first, and says how it went. `user` is the guest on screen, who may no longer be this browser's. */
export async function deleteGuest(user) {
  if (!confirm("Delete your guest profile and all its likes? This cannot be undone.")) return;
  try {
    // The browser lets go of a guest only once the server no longer has it.
    if (isGuest(user)) await request("DELETE", path`/v1/users/${user}`);
  } catch (error) {
    return toast([error.code === "unreachable" ? "It may not be deleted yet. " : "Not deleted. ", error.message]);
  }
  forgetGuest(user);
  go("/");
  const hasNewer = localStorage.getItem(GUEST) !== null;
  toast(hasNewer ? "That guest profile was already deleted. Your newer one is kept." : "Your guest profile is deleted.");
}

// A tab that shows a guest learns at once that another tab has deleted it.
addEventListener("storage", ({ key, oldValue }) => key === GUEST && oldValue === place().user && refresh());

// "Copy as curl": the requests behind what is on screen, as shell commands.

import { GUEST_SECRET, request, server } from "./api.js";
import { button, el, fill } from "./dom.js";
import { isGuest } from "./guest.js";
import { icon } from "./icons.js";

/** No key, token or secret reaches the screen or the clipboard. A guest's pass opens one URL, for a few minutes. */
async function command(url, needsPass) {
  const target = (url.pathname + url.search).replaceAll("'", "%27");
  let header = "";
  if (server.key_required) {
    header = ` -H "Authorization: Bearer ${server.access === "user" ? "$DUALDIV_TOKEN" : "$DUALDIV_API_KEY"}"`;
  } else if (needsPass) {
    const { token } = await request("POST", "/v1/guests/passes", { body: { target } });
    header = ` -H 'X-Guest-Pass: ${token}'`;
  }
  return `curl${header} '${url.origin}${target}'`;
}

export function curlCopier(user) {
  let requests = [];
  const panel = el("div.curl", { role: "status" });
  const trigger = button(".small.quiet", { onclick: copy }, icon("code"), "Copy as curl");

  async function copy() {
    const needsPass = !server.key_required && isGuest(user) && localStorage.getItem(GUEST_SECRET) !== null;
    let text;
    try {
      text = (await Promise.all(requests.map((url) => command(url, needsPass)))).join("\n");
    } catch (error) {
      return fill(panel, el("b", error.message));
    }
    let note = needsPass ? "Copied. It works for 10 minutes" : "Copied";
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Browsers keep the clipboard from pages that are neither on localhost nor on HTTPS.
      note = "Select this to copy it";
    }
    fill(panel, el("b", note), el("code", text));
  }

  function follow(urls) {
    requests = urls;
    trigger.disabled = !urls.length;
    fill(panel);
  }

  return { trigger, panel, follow };
}

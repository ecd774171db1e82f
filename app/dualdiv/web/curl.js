// "Copy as curl": the requests behind what is on screen, as shell commands.

import { server } from "./api.js";
import { button, el, fill } from "./dom.js";
import { icon } from "./icons.js";

/** The command names a variable, so that the key or token never reaches the screen or the clipboard. */
function command(url) {
  const variable = server.access === "user" ? "$DUALDIV_TOKEN" : "$DUALDIV_API_KEY";
  const header = server.key_required ? ` -H "Authorization: Bearer ${variable}"` : "";
  return `curl${header} '${url.href.replaceAll("'", "%27")}'`;
}

export function curlCopier() {
  let requests = [];
  const panel = el("div.curl", { role: "status" });
  const trigger = button(".small.quiet", { onclick: copy }, icon("code"), "Copy as curl");

  async function copy() {
    const text = requests.map(command).join("\n");
    let note = "Copied";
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

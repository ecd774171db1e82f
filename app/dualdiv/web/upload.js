// The drop zone for a listening history.

import { go, userHref } from "./address.js";
import { el, fill } from "./dom.js";
import { saveExport } from "./guest.js";
import { icon } from "./icons.js";
import { problemLine } from "./states.js";
import { toast } from "./toast.js";
import { counted } from "./words.js";

// The server would refuse more too, but a browser that is cut off while sending reports only a broken connection.
const MAX_MB = 256;

export function dropZone() {
  const problem = problemLine();
  const invitation = "Choose a file, or drop it here";
  const status = el("b", { "aria-live": "polite" }, invitation);
  const input = el("input.spoken", { type: "file", onchange: () => send([...input.files]) });
  const zone = el(
    "label.drop-zone",
    { ondragover: hover, ondragleave: hover, ondrop },
    input,
    icon("upload"),
    el("span", status, el("small", "From Spotify, Last.fm or ListenBrainz")),
  );

  function hover(event) {
    event.preventDefault();
    zone.classList.toggle("hovered", event.type === "dragover");
  }

  function ondrop(event) {
    hover(event);
    send([...event.dataTransfer.files]);
  }

  async function send(files) {
    if (zone.ariaBusy || !files.length) return;
    zone.ariaBusy = "true";
    fill(problem);
    fill(status, "Reading your export…");
    try {
      if (files.length > 1) throw new Error("Drop one file. If your export has several, zip them together.");
      if (files[0].size > MAX_MB * 2 ** 20) throw new Error(`That file is larger than ${MAX_MB} MB.`);
      const { user, summary } = await saveExport(files[0]);
      if (zone.isConnected) go(userHref(user));
      toast(report(summary));
    } catch (error) {
      fill(problem, error.message);
    }
    zone.ariaBusy = null;
    input.value = "";
    fill(status, invitation);
  }

  return [zone, problem];
}

function report({ plays, matched, unmatched, skipped }) {
  const found = `Read ${counted(plays, "play")}. This catalogue has ${matched} of your ${counted(matched + unmatched, "artist")}.`;
  return skipped ? `${found} Skipped ${counted(skipped, "record")}.` : found;
}

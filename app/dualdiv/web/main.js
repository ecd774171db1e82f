// Chooses the screen for the URL, and draws it again after every navigation and every write.

import { onRefresh, place } from "./address.js";
import { connect, newestOnly, server, setCredential } from "./api.js";
import { clearUndo } from "./changes.js";
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { keyForm } from "./key.js";
import { restoreScroll } from "./memory.js";
import { redraw } from "./redraw.js";
import { startScreen } from "./start.js";
import { failure, loading } from "./states.js";
import { workspace } from "./workspace.js";

const DEMO_NOTE = " The listeners are simulated. Tags and similar artists are model-labelled.";

const demoNote = document.getElementById("demo-note");
const main = document.getElementById("main");
const signOut = document.getElementById("forget-key");
const restart = newestOnly();
let current = {};

async function draw() {
  const signal = restart();
  const { user } = place();
  if (user !== current.user) {
    current = { user };
    clearUndo();
  }
  try {
    if (!server.access) {
      show(loading());
      await connect(signal);
    }
    if (server.demo) fill(demoNote, el("strong", "Demo"), DEMO_NOTE).hidden = false;
    signOut.hidden = !server.key_required || server.access === "none";
    if (server.access === "none") {
      show(keyForm());
      main.querySelector("input").focus();
    } else if (user) {
      current.workspace ??= workspace(user);
      if (!current.workspace.element.isConnected) show(current.workspace.element);
      await current.workspace.update(signal);
    } else {
      show(loading());
      const { element, loaded } = await startScreen(signal);
      show(element);
      await loaded;
    }
    if (!signal.aborted) restoreScroll();
  } catch (error) {
    if (signal.aborted) return;
    if (error.code === "unauthorized") return draw();
    show(failure(error, user && el("a.button.quiet", { href: "/" }, "Back to the start")));
  }
}

function show(screen) {
  document.title = "DualDiv";
  redraw(main, screen);
}

signOut.addEventListener("click", () => {
  setCredential(null);
  location.assign("/");
});
document.getElementById("theme").append(icon("theme"));
onRefresh(draw);
draw();

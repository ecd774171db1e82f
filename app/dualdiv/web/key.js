// The form that asks for the API key or a token.

import { refresh } from "./address.js";
import { connect, server, setCredential } from "./api.js";
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { problemLine } from "./states.js";

const FITS_IN_A_HEADER = /^[!-~]+$/;

export function keyForm() {
  const problem = problemLine();
  const input = el("input", { id: "credential", type: "password", required: true, autocomplete: "off" });

  async function onsubmit(event) {
    event.preventDefault();
    const credential = input.value.trim();
    try {
      setCredential(FITS_IN_A_HEADER.test(credential) ? credential : null);
      await connect();
      if (server.access === "none") throw new Error("That key or token is wrong, or has expired.");
      refresh();
    } catch (error) {
      setCredential(null);
      fill(problem, error.message);
    }
  }

  return el(
    "form.notice.key-form",
    { onsubmit },
    icon("key"),
    el("h1", "This server needs a key"),
    el("p", "Enter its API key, or a user’s token that has not expired. It is kept only until you close this tab."),
    el("div.field", el("label", { for: input.id }, "API key or token"), input),
    problem,
    el("button.button.primary", "Continue"),
  );
}

// One reader's screen: the sidebar, the tabs, the options, and the view that the URL names.

import { href, place } from "./address.js";
import { connect, request, server, urlOf } from "./api.js";
import { compareView } from "./compare.js";
import { controls } from "./controls.js";
import { curlCopier } from "./curl.js";
import { button, el } from "./dom.js";
import { refusedFilter, refusesFilter } from "./filter.js";
import { readProfile } from "./guest.js";
import { listView } from "./list.js";
import { isReturning, restoreStrips } from "./memory.js";
import { modelView } from "./model.js";
import { nowView } from "./now.js";
import { redraw } from "./redraw.js";
import { sidebar } from "./sidebar.js";
import { failure, loading } from "./states.js";
import { learnStyles } from "./styles.js";
import { tastesView } from "./tastes.js";
import { uploadReport } from "./upload.js";
import { whyView } from "./why.js";
import { userName } from "./words.js";

// Few visitors open it, so the others do not download its charts.
const insightsView = async (context) => (await import("./insights.js")).insightsView(context);

const VIEWS = {
  list: { label: "List", draw: listView },
  now: { label: "Now", draw: nowView },
  compare: { label: "Compare", draw: compareView },
  tastes: { label: "Tastes", draw: tastesView },
  why: { label: "Why not…?", draw: whyView },
  model: { label: "Model", draw: modelView, ignoresOptions: true },
  insights: { label: "Insights", draw: insightsView, ignoresOptions: true, needsKey: true },
};

const isOffered = (view) => Object.hasOwn(VIEWS, view) && (!VIEWS[view].needsKey || server.access === "full");

/** `update` throws if the reader cannot be loaded. A view that fails shows its error in place. */
export function workspace(user) {
  const [profilePane, options, curl] = [sidebar(user), controls(), curlCopier(user)];
  const tabs = Object.entries(VIEWS).map(([view, { label }]) => el("a", { "data-view": view }, label));
  const content = el("div.view", { tabindex: -1 });
  const element = el(
    "div.workspace",
    button(".skip", { onclick: () => content.focus() }, "Skip to the results"),
    profilePane.element,
    el(
      "div.results",
      uploadReport(user),
      el("div.tab-row", el("nav.tabs", { "aria-label": "Views" }, tabs), curl.trigger),
      curl.panel,
      options.element,
      content,
    ),
  );
  let shown;

  function turnTo(view) {
    for (const tab of tabs) {
      tab.href = href({ view: tab.dataset.view === "list" ? null : tab.dataset.view, item: null });
      tab.hidden = !isOffered(tab.dataset.view);
      tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
    }
    options.element.hidden = Boolean(VIEWS[view].ignoresOptions);
    options.sync(view);
    if (view === shown && !isReturning()) return;
    shown = view;
    curl.follow([]);
    redraw(content, loading());
  }

  async function update(signal) {
    const view = isOffered(place().view) ? place().view : "list";
    turnTo(view);
    content.ariaBusy = "true";
    const requests = [];
    // A rebuild can change the styles and the attributes at any time.
    const described = connect(signal);
    async function get(route, query) {
      const [reply] = await Promise.all([request("GET", route, { query, signal }), described]);
      await learnStyles(reply, signal);
      requests.push(urlOf(route, query));
      return reply;
    }
    const profile = readProfile(user, signal);
    const drawn = VIEWS[view].draw({ user, get, signal, profile, showDiversity: options.showUsed }).then(
      (body) => ({ body }),
      (error) => ({ error, body: refusesFilter(error) ? refusedFilter() : failure(error) }),
    );
    const [reader, { body, error }] = await Promise.all([profile, drawn, described]);
    signal.throwIfAborted();
    profilePane.show(reader);
    options.showOutcome(error);
    redraw(content, body);
    restoreStrips(content);
    curl.follow(requests);
    content.ariaBusy = null;
    document.title = `${VIEWS[view].label} · ${userName(reader)} · DualDiv`;
  }

  return { element, update };
}

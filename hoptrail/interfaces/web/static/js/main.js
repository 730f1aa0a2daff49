// Signs in, and shows the screen and the source that the URL names.

import { signIn } from "./api.js";
import { busy, empty, failure, field, fill, form, h, sentence } from "./dom.js";
import { current, go, here, link, query, replace } from "./route.js";
import ask from "./screens/ask.js";
import audit from "./screens/audit.js";
import documents from "./screens/documents.js";
import entities from "./screens/entities.js";
import figures from "./screens/figures.js";
import review from "./screens/review.js";
import source from "./source.js";
import { refreshStatus, server } from "./status.js";

const SCREENS = { documents, ask, entities, review, figures, audit };
const main = document.querySelector("main");
const aside = document.querySelector("#source");
const shown = new Map();
let opener = null;

// Draws a pane again only if its part of the URL has changed, and cancels what it was waiting for.
async function draw(pane, key, render) {
  if (shown.get(pane)?.key === key) return;
  shown.get(pane)?.controller.abort();
  const controller = new AbortController();
  shown.set(pane, { key, controller });
  const slow = setTimeout(() => controller.signal.aborted || fill(pane, h("div", busy("Loading"))), 200);
  try {
    const content = await render(controller.signal);
    if (controller.signal.aborted) return;
    fill(pane, content);
    if (!pane.hidden && (pane === aside || aside.hidden)) (pane.querySelector("[autofocus]") ?? pane).focus({ preventScroll: true });
    markCurrent();
  } catch (error) {
    if (controller.signal.aborted) return;
    const again = h("button", { onclick: () => show(true) }, "Try again");
    const leave = h("a", { href: pane === aside ? here() : link(current().screen) }, pane === aside ? "Close" : "Start again");
    fill(pane, error.status === 401 ? signInForm() : h(".stack.card", failure(error.message), h(".row", again, leave)));
  } finally {
    clearTimeout(slow);
  }
}

function signInForm() {
  const submit = async ({ token }) => {
    await signIn(token.trim());
    show(true);
  };
  return empty("Sign in", "Open the link that hoptrail serve printed, or paste its token here.",
    form("stack", submit, field("Token", { name: "token", type: "password", required: true }), h("button.primary", "Sign in")));
}

function markCurrent() {
  for (const one of main.querySelectorAll(".citation, .edge")) {
    if (one.getAttribute("href") === location.hash) one.setAttribute("aria-current", "true");
    else one.removeAttribute("aria-current");
  }
}

async function renderScreen(screen, own, signal) {
  await refreshStatus();
  if (!Object.hasOwn(SCREENS, screen)) return replace(link(server.documents ? "ask" : "documents"));
  if (!server.documents && screen !== "documents") {
    return empty("There are no documents yet", "Add some, and this screen will have something to show.",
      h("a.button", { href: link("documents") }, "Go to Documents"));
  }
  const first = Object.fromEntries(Object.entries(own).map(([name, values]) => [name, values[0]]));
  return SCREENS[screen](first, signal, own);
}

async function show(again) {
  if (location.hash.startsWith("#token=")) {
    const token = location.hash.slice("#token=".length);
    history.replaceState(null, "", "#/");
    return draw(main, Symbol("signing in"), () => signIn(token).then(() => void show(true)));
  }
  const { screen, own, source: place } = current();
  const isKnown = Object.hasOwn(SCREENS, screen);
  if (again) for (const state of shown.values()) state.key = null;
  document.title = isKnown ? `${sentence(screen)} - hoptrail` : "hoptrail";
  fill(document.querySelector("header nav"),
    Object.keys(SCREENS).map((name) => h("a", { href: link(name), "aria-current": name === screen && "page" }, sentence(name))));
  if (place.doc && main.contains(document.activeElement)) opener = document.activeElement;
  if (!place.doc && !aside.hidden) opener?.focus();
  aside.hidden = !place.doc;
  markCurrent();
  draw(main, link(screen, own), (signal) => renderScreen(screen, own, signal));
  draw(aside, query(place), (signal) => place.doc && source(place, signal));
}

addEventListener("hashchange", () => show(false));
addEventListener("reload", () => show(true));
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !aside.hidden && !document.querySelector("dialog")) go(here());
});
show(false);

// The model in use, whether text leaves the machine, the cost, and what is not yet ingested: always in view.

import { get } from "./api.js";
import { badge, dollars, fill, guarded, h } from "./dom.js";

export const RECHECK_MILLISECONDS = 3000;

export const server = {};
let recheck;

export async function refreshStatus() {
  Object.assign(server, await get("status"));
  server.mayChange = server.access === "full";
  Object.assign(document.querySelector("#unfinished"), { textContent: server.unfinished, hidden: !server.unfinished });
  clearTimeout(recheck);
  if (server.unfinished) recheck = setTimeout(guarded(refreshStatus), RECHECK_MILLISECONDS);
  const hosted = server.hosted_models;
  fill(document.querySelector("#status"),
    h("span", server.name),
    !server.mayChange && badge("Read-only", "warn"),
    badge(server.reasoner === "local" ? "No language model" : server.reasoner),
    hosted.length ? badge(`Text is sent to ${hosted.join(", ")}`, "warn") : badge("Text stays on the server", "good"),
    badge(`Spent: ${server.has_uncounted ? "at least " : ""}${dollars(server.spent)}`));
}

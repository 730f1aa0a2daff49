// The model in use, whether text leaves the machine, and the cost: always in view.

import { get } from "./api.js";
import { badge, dollars, fill, h } from "./dom.js";

export const server = {};

export async function refreshStatus() {
  Object.assign(server, await get("status"));
  server.mayChange = server.access === "full";
  const hosted = server.hosted_models;
  fill(document.querySelector("#status"),
    h("span", server.name),
    !server.mayChange && badge("Read-only", "warn"),
    badge(server.reasoner === "local" ? "No language model" : server.reasoner),
    hosted.length ? badge(`Text is sent to ${hosted.join(", ")}`, "warn") : badge("Text stays on the server", "good"),
    badge(`Spent: ${server.has_uncounted ? "at least " : ""}${dollars(server.spent)}`));
}

// Sends files and folders, and shows each upload's job.

import { follow, post, upload } from "./api.js";
import { busy, counted, failure, fill, guarded, h } from "./dom.js";
import { reload } from "./route.js";
import { RECHECK_MILLISECONDS, refreshStatus, server } from "./status.js";

const MOST_FILES = 500;
const MOST_BYTES = 200 * 2 ** 20;

async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    for (const child of some) found.push(...await filesUnder(child));
  }
  return found;
}

export async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  return (await Promise.all(items.map(([entry, file]) => (entry ? filesUnder(entry) : [[file.name, file]])))).flat();
}

// In several requests, each within the server's limits.
export async function send(files, state) {
  const tooLarge = files.find(([, file]) => file.size > MOST_BYTES);
  if (tooLarge) throw new Error(`${tooLarge[0]} is over 200 MB. Split it. Nothing was added.`);
  try {
    for (let at = 0; at < files.length;) {
      fill(state, busy(`Sending ${counted(files.length - at, "file")}. Keep this page open.`));
      const body = new FormData();
      for (let count = 0, bytes = 0; at < files.length && count < MOST_FILES && bytes < MOST_BYTES; count++, at++) {
        body.append("files", files[at][1], files[at][0]);
        bytes += files[at][1].size;
      }
      await upload(body);
    }
  } finally {
    reload();
  }
}

function outcome({ status, error, result }) {
  if (status !== "done") {
    const retry = () => post("uploads/retry").then(reload);
    return h(".row", failure(`${error ?? "The ingest was stopped."} The files are kept.`), h("button", { onclick: retry }, "Try again"),
      h("button", { onclick: () => post("uploads/discard").then(reload) }, "Discard"));
  }
  const parts = ["added", "updated", "unchanged", "removed", "failed"].filter((name) => result[name].length);
  return h(`p.message.${result.failed.length ? "warn" : "good"}`, { role: "status" },
    `Last upload: ${parts.map((name) => `${result[name].length} ${name}`).join(", ") || "it held no documents"}.`);
}

export function uploadState(jobs, signal) {
  const latest = [...new Map(jobs.map((job) => [job.request.upload, job])).values()];
  const unfinished = latest.filter((job) => ["waiting", "running"].includes(job.status));
  const state = h(".stack");
  guarded(async () => {
    if (!unfinished.length) {
      const told = latest.filter((job) => job.status !== "done" || job === latest.at(-1));
      return fill(state, (await Promise.all(told.map((job) => follow(job.id, undefined, signal)))).map(outcome));
    }
    const [bar, label] = [h("progress", { max: 1, "aria-label": "Ingesting" }), h("p.muted", "Starting")];
    const [first = "the upload", ...rest] = unfinished[0].request.names;
    const more = unfinished.length > 1 && h("p.muted", `${counted(unfinished.length - 1, "more upload")} waiting`);
    fill(state, h(".card.stack.tight", h("h2", `Reading ${first}${rest.length ? ` and ${rest.length} more` : ""}`), bar, label, more));
    const shown = server.documents;
    // The documents can be listed and asked about long before the job ends.
    const watch = setInterval(guarded(() => refreshStatus().then(() => server.documents !== shown && reload())), RECHECK_MILLISECONDS);
    signal.addEventListener("abort", () => clearInterval(watch));
    await follow(unfinished[0].id, (_, progress) => {
      bar.value = progress.share;
      fill(label, `${Math.round(100 * progress.share)}%: ${progress.label}. You can leave this page.`);
    }, signal);
    reload();
  })();
  return state;
}

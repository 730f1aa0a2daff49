import { download, follow, jobOrNone, post } from "../api.js";
import { badge, counted, dialog, empty, failure, field, h, sentence } from "../dom.js";
import { go, here, link, replace } from "../route.js";
import { citation } from "../source.js";
import { server } from "../status.js";

const TONES = { high: "bad", medium: "warn" };
const PAGE = 100;

export default async function audit({ job: id, tab = "open", most = PAGE }, signal) {
  const start = async (changes, move = go) => move(link("audit", { ...changes, job: (await post("audits")).id }));
  const job = await jobOrNone(id, signal) && await follow(id, undefined, signal);
  const run = h("button.primary", { onclick: () => start() }, job ? "Run again" : "Run the audit");
  if (!job) return h(".stack", h("h1", "Audit"), empty("Look for what does not add up", "The checks look for stakes over 100%, conflicting facts and figures, changes of auditor, restatements and more.", run));
  if (!job.result) return h(".stack", h("h1", "Audit"), failure(job.error ?? "The audit was stopped."), h(".row", run));

  const { result } = job;
  const lists = new Map(["open", "dismissed", "resolved"].map((name) => [name, result[name]]));
  const findings = lists.get(tab) ?? [];
  const again = () => start({ tab }, replace);
  const dismiss = (one) => dialog("Dismiss this finding?", [h("p", one.message), field("Reason", { name: "reason", required: true })], "Dismiss",
    ({ reason }) => post("findings/dismiss", { ids: [one.id], reason }).then(again));
  const action = (one) => ({
    open: h("button.small", { onclick: () => dismiss(one) }, "Dismiss"),
    dismissed: h("button.small", { onclick: () => post("findings/reopen", { ids: [one.id] }).then(again) }, "Reopen"),
  })[tab];
  const card = (one) => h("article.card.stack.tight",
    h(".row", badge(sentence(one.severity), TONES[one.severity]), h("h2.grow", sentence(one.check)), one.is_new && tab === "open" && badge("New"), server.mayChange && action(one)),
    h("p", one.message), one.dismissal && h("p.muted", `Dismissed: ${one.dismissal}`), one.citations.map((quote) => citation(quote)),
    h(".row.muted", one.entity_ids.map((entity, at) => h("a", { href: link("entities", { id: entity }) }, one.entities[at]))));
  const save = (format) => h("button", { onclick: () => download(`audits/${id}/export`, { format }, `audit.${format}`) }, `Export ${format.toUpperCase()}`);
  return h(".stack",
    h(".row", h("h1", "Audit"), h("span.muted.grow", `${counted(result.checks.length, "check")} on ${counted(result.documents, "document")}`), ["xlsx", "docx"].map(save), run),
    result.unfinished && h("p.message.warn", `When this audit ran: ${result.unfinished}`),
    h("nav.tabs", { "aria-label": "Findings" }, [...lists].map(([name, some]) => h("a", { href: here({ tab: name }), "aria-current": name === tab && "page" }, `${sentence(name)} (${some.length})`))),
    findings.length ? findings.slice(0, most).map(card)
      : empty(`No ${tab} findings`, tab === "open" ? "The checks see only what was extracted, so this does not clear the documents." : ""),
    findings.length > most && h("a.button", { href: here({ most: Number(most) + PAGE }) }, "Show more"));
}

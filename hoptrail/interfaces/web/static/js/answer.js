// An answer with its sources, leads, arithmetic and trail.

import { badge, counted, dollars, field, form, h } from "./dom.js";
import { here, sourceOf } from "./route.js";
import { citation } from "./source.js";

const STATUSES = {
  answered: ["Answered", "good"], partial: ["No checked answer", "warn"], not_found: ["Not found", ""],
  budget_spent: ["Budget spent", "warn"], paused: ["Needs your reply", "warn"], interrupted: ["Stopped", ""],
};
const VERDICTS = { keep: ["Kept", "good"], prune: ["Pruned", "bad"], retry: ["Retried", "warn"] };

export function hopItem(hop) {
  const quotes = hop.evidence.length > 0 && h("details", h("summary.muted", counted(hop.evidence.length, "quote")), hop.evidence.map((one) => citation(one)));
  return h("li", badge(...VERDICTS[hop.verdict]), " ", hop.goal, hop.finding && [" ", h("b", hop.finding)],
    h("p.muted", `${hop.tool}, score ${hop.score.toFixed(2)}: ${hop.reason}`), quotes);
}

function withMarkers(text, citations, figure) {
  return text.split(/(\[\d+\])/).map((part) => {
    const cited = /^\[\d+\]$/.test(part) && citations[part.slice(1, -1) - 1];
    return cited && !cited.tool ? h("a", { href: here({}, sourceOf(cited, figure)), "aria-label": `Source ${part}` }, part) : part;
  });
}

function pauseForm({ kind, message, subject, candidates }, reply) {
  if (kind !== "entity") return form("stack", (values) => reply(values.reply), field(message, { name: "reply", required: true }), h("button.primary", "Reply"));
  const names = candidates.map((one) => one.name);
  return h(".stack.tight", h("p", new Set(names).size < names.length ? message : `Which is meant by “${subject}”?`),
    h(".row", candidates.map((one, at) => h("button", { onclick: () => reply(one.id) }, `${at + 1}. ${one.name}`))));
}

function finding(answer) {
  const { short, text, citations, leads, gaps } = answer;
  const value = [short ?? []].flat().join("; ");
  const section = (title, items) => items.length > 0 && h(".stack.tight", h("h3", title), items);
  const isInProse = short != null || (!leads.length && citations.length > 0);
  // The headline and the calculations have places of their own.
  const lines = text.split("\n").filter((line) => line.replace(/\s*(\[\d+\])+$/, "") !== value && !(answer.calculations.length && line.startsWith("Calculated: ")));
  return [
    value && h("p.short", value),
    isInProse ? h("p.lines", withMarkers(lines.join("\n"), citations, value)) : [answer.asked_as && h("p.muted", `Taken as: ${answer.asked_as}`), answer.warnings.map((one) => h("p.message.warn", one))],
    section("Leads: read the quote before you use one", leads.map((lead) =>
      h(".lead.stack.tight", h("p", h("i", lead.text)), h("p.muted", `Not confirmed: ${lead.reason}`), lead.citations.map((one) => citation(one, { figure: lead.text }))))),
    !leads.length && short == null && section("What is missing", gaps.map((gap) => h("p", gap))),
    section("Calculations", answer.calculations.map((one) => h(".stack.tight.calculation",
      h("code", `${one.expression} = ${one.value.toLocaleString("en", { maximumFractionDigits: 4 })}`), one.citations.map((input) => citation(input, { label: "Input:" }))))),
    section("Sources", citations.map((one, at) => !answer.calculations.some((made) => made.citations.some((input) => input.quote === one.quote))
      && citation(one, { label: `[${at + 1}]`, figure: value })).filter(Boolean)),
  ];
}

export function answerView(answer, reply) {
  const { status, usage, trail } = answer;
  const facts = [status === "answered" && `confidence ${Math.round(100 * answer.confidence)}%`, answer.reasoner, `${usage.seconds.toFixed(1)} s`, dollars(usage)];
  return [
    h(".row", badge(...STATUSES[status]), h("span.muted", facts.filter(Boolean).join(" · "))),
    answer.pause ? pauseForm(answer.pause, reply) : finding(answer),
    trail.length > 0 && h("details", h("summary", `Trail: ${counted(trail.length, "hop")}`), h("ol.hops", trail.map(hopItem))),
  ];
}

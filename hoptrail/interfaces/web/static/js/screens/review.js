import { download, follow, get, jobOrNone, post } from "../api.js";
import { badge, busy, counted, empty, failure, field, fill, form, guarded, h, sentence } from "../dom.js";
import { go, here, link, sourceOf } from "../route.js";
import { citation } from "../source.js";
import { refreshStatus, server } from "../status.js";

const REVIEWER = "hoptrail reviewer";
const UNFILLED = { partial: "to check", budget_spent: "not examined", unfinished: "not found yet" };
const valueOf = (cell) => cell.short || (UNFILLED[cell.status] ?? "not found");
const isSigned = (cell) => !cell.is_stale && cell.sign_offs.some((one) => one.action !== "noted");

export default async function review({ job: id, tag = "", row, at }, signal, { column: columns = [] }) {
  const [playbooks, job] = await Promise.all([get("playbooks", {}, signal), jobOrNone(id, signal)]);
  const tagBox = h("input", { value: tag, placeholder: "Only this tag", "aria-label": "Only documents with this tag", size: 12 });
  const run = async (wanted) => {
    const [questions, only] = [[...new Set(wanted.map((one) => one.trim()))], tagBox.value.trim()];
    if (["waiting", "running"].includes(job?.status)) await post(`jobs/${id}/stop`);
    const started = questions.length ? await post("reviews", { questions, where: only ? { tags: only } : null }) : {};
    go(link("review", { column: questions, tag: only, job: started.id }));
  };
  const state = h(".stack");
  const screen = h(".stack", h("h1", "Review"),
    form("row", ({ question }) => run([...columns, question].filter((one) => one.trim())),
      h("input.grow", { name: "question", required: !columns.length, placeholder: "A question for every document, such as: Governing law", "aria-label": "New column", autofocus: !columns.length }),
      h("button.primary", "Add column"), tagBox, columns.length > 0 && h("button", "Apply")),
    h(".row", h("span.muted", "Add a playbook:"), Object.entries(playbooks).map(([name, listed]) =>
      h("button.small", { onclick: () => run([...columns, ...listed]) }, name === "nda" ? "NDA" : sentence(name)))),
    state);
  if (!job) {
    fill(state, columns.length
      ? empty("The server no longer has this table", "Sign-offs are kept, and cells that a model has filled cost nothing again.", h("button.primary", { onclick: () => run(columns) }, "Fill it again"))
      : empty("One question, every document", "Add a column or a playbook. Each cell shows its quote, and you can sign it off."));
    return screen;
  }
  const { questions } = job.request;
  const [body, bar, detail] = [h("tbody"), h(".row"), h("div")];
  const drop = (question) => h("button.small", { "aria-label": `Remove the column ${question}`, onclick: () => run(columns.filter((one) => one !== question)) }, "×");
  const grid = h(".scroll.grid", h("table", h("thead", h("tr", h("th", "Document"), questions.map((one) => h("th", { scope: "col" }, drop(one), one)))), body));
  fill(state, bar, detail, grid);

  const rows = new Map();
  let isFinished = false;
  const put = (cells) => {
    const name = cells[0].document_id;
    const line = h("tr", h("th", { scope: "row" }, name), cells.map((cell, number) => {
      const isChosen = name === row && String(number) === at;
      if (isChosen) fill(detail, cellDetail(cell, isFinished && id, (signed) => put(cells.with(number, signed))));
      const href = here({ row: name, at: number }, cell.citations[0] ? sourceOf(cell.citations[0]) : { doc: name });
      return h(`td.${cell.status}.${isSigned(cell) ? "signed" : ""}`, h("a", { href, "aria-current": isChosen && "true" }, isSigned(cell) && "✓ ", valueOf(cell)));
    }));
    if (rows.has(name)) rows.get(name).replaceWith(line);
    else body.append(line);
    rows.set(name, line);
  };
  const finish = ({ result, error }) => {
    if (!result) return fill(bar, error ? failure(error) : badge("Stopped"), h("button", { onclick: () => run(columns) }, "Fill it again"));
    isFinished = true;
    Map.groupBy(result.cells, (cell) => cell.document_id).forEach(put);
    const save = (format) => h("button.small", { onclick: () => download(`reviews/${id}/export`, { format }, `review.${format}`) }, `Export ${format.toUpperCase()}`);
    const notices = [...result.unreadable, ...result.warnings];
    const summary = `${counted(result.examined.length, "document")} examined, ${result.unreadable.length} unreadable`;
    fill(bar, notices.length ? h("details.grow.muted", h("summary", summary), notices.map((one) => h("p", `${one.source}: ${one.reason}`))) : h("span.muted.grow", summary), ["xlsx", "csv", "docx"].map(save));
    requestAnimationFrame(() => grid.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" }));
  };
  if (job.status === "done") finish(await get(`jobs/${id}`, {}, signal));
  else {
    const label = busy("Starting");
    fill(bar, label, h("button.small", { onclick: () => post(`jobs/${id}/stop`) }, "Stop"));
    const onEvent = (name, data) => (name === "row" ? put(data) : fill(label, `${Math.round(100 * data.share)}%: ${data.label}`));
    guarded(() => follow(id, onEvent, signal).then(finish).then(refreshStatus))();
  }
  return screen;
}

function cellDetail(cell, id, onSigned) {
  const sign = async ({ by, value, note, act }) => {
    localStorage.setItem(REVIEWER, by);
    const isCorrected = act === "sign" && (cell.status in UNFILLED || value !== (cell.short ?? ""));
    onSigned(await post(`reviews/${id}/sign-offs`, { document_id: cell.document_id, question: cell.question, by, note, value: isCorrected ? value : null, confirm: act === "sign" }));
  };
  return h("section.card.stack.tight", { "aria-label": "Cell" },
    h(".row", h("h2.grow", cell.question), h("a", { href: here({ row: null, at: null }) }, "Close")), h("p.muted", cell.document_id),
    cell.is_stale && h("p.message.warn", "The document has changed since this was signed off."),
    cell.status === "partial" && h("p.message.warn", "This is only a lead. Read the quote, and give the value that you find, or none."),
    cell.citations.map((one) => citation(one)),
    cell.sign_offs.map((one) => h("p.muted", `${sentence(one.action)} by ${one.by} on ${one.at.slice(0, 10)}${one.note && `: ${one.note}`}`)),
    server.mayChange && !id && h("p.muted", "Cells can be signed off once the table is full."),
    server.mayChange && id && form("stack.tight", sign,
      h(".row", [field("Value", { name: "value", value: cell.short ?? "" }), field("Note", { name: "note" }),
        field("Your name", { name: "by", required: true, value: localStorage.getItem(REVIEWER) })].map((one) => h(".grow", one))),
      h(".row", h("button.primary", { name: "act", value: "sign" }, "Sign off"), h("button", { name: "act", value: "note" }, "Only add the note"))));
}

import { change, get } from "../api.js";
import { counted, dialog, empty, field, form, h, table } from "../dom.js";
import { go, here, link, reload } from "../route.js";
import { server } from "../status.js";
import { dropped, send, uploadState } from "../uploading.js";

const PAGE = 50;

export default async function documents({ q = "", tag = "", offset = 0 }, signal) {
  const [list, failures, jobs] = await Promise.all([
    get("documents", { q, tag, offset, limit: PAGE }, signal), get("failures", {}, signal), get("jobs", { kind: "upload" }, signal),
  ]);
  const state = uploadState(jobs, signal);
  const choosers = server.mayChange && h(".row", chooser("Add files", "button.primary", state), chooser("Add a folder", "button", state, true));
  const first = server.mayChange
    ? "Drop files, folders or a ZIP here: PDF, Office files, e-mail, HTML or text. Then ask a question about them."
    : "Whoever has the full token can add some.";
  const screen = h(".stack", server.mayChange ? dropping(() => screen, state) : {},
    h(".row", h("h1.grow", "Documents"), server.documents > 0 && choosers), state, unread(failures),
    server.documents ? listing(list, q, tag, Number(offset)) : empty("Start by adding documents", first, choosers));
  return screen;
}

function chooser(label, selector, state, webkitdirectory = false) {
  const onchange = () => send([...input.files].map((file) => [file.webkitRelativePath || file.name, file]), state);
  const input = h("input", { type: "file", multiple: true, hidden: true, webkitdirectory, onchange });
  return [h(selector, { onclick: () => input.click() }, label), input];
}

function dropping(screen, state) {
  const hover = (isOver) => (event) => {
    event.preventDefault();
    screen().classList.toggle("drop", isOver);
  };
  const ondrop = async (event) => {
    hover(false)(event);
    await send(await dropped(event.dataTransfer), state);
  };
  return { style: { minHeight: "100%" }, ondragover: hover(true), ondragleave: hover(false), ondrop };
}

function unread(failures) {
  const dismiss = (one) => h("button.small", { onclick: () => change("failures/dismiss", { ids: [one.source] }).then(reload) }, "Dismiss");
  return failures.length > 0 && h("details.card", { open: failures.length <= 5 },
    h("summary", `${counted(failures.length, "file")} not read`),
    failures.map((one) => h("p.row", { style: { marginTop: "8px" } },
      h("span.grow", h("b", one.source), ": ", one.reason), server.mayChange && dismiss(one))));
}

function listing({ total, documents: shown }, q, tag, offset) {
  const boxes = shown.map((one) => h("input", { type: "checkbox", value: one.id, "aria-label": `Select ${one.id}`, onchange: () => enable() }));
  const chosen = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const actions = [["Tag", tagDialog], ["Remove", removeDialog]].map(([name, open]) =>
    h("button", { type: "button", disabled: true, onclick: () => open(chosen()) }, name));
  const enable = () => actions.forEach((one) => (one.disabled = !chosen().length));
  const all = h("input", { type: "checkbox", "aria-label": "Select all", onchange: () => enable(boxes.forEach((box) => (box.checked = all.checked))) });
  const rows = shown.map((one, at) => [
    server.mayChange && boxes[at],
    [h("a", { href: here({}, { doc: one.id }) }, one.id), one.warnings.map((text) => h("p.muted", h("span.badge.warn", "Warning"), " ", text))],
    one.subject, one.kind, h("span.nowrap", one.fiscal_year ? `${one.quarter ? `Q${one.quarter} ` : ""}FY${one.fiscal_year}` : one.date),
    [one.metadata.tags ?? []].flat().map((name) => h("a.badge", { href: link("documents", { tag: name }) }, String(name))),
  ]);
  return [
    form("row", (values) => go(link("documents", { ...values, tag })),
      h("input.grow", { name: "q", type: "search", value: q, placeholder: "Filter by name, company, kind or tag", "aria-label": "Filter" }),
      tag && h("a.badge", { href: link("documents", { q }) }, `Tag: ${tag} ×`), h("button", "Filter"), server.mayChange && actions),
    total ? table([server.mayChange && all, "Document", "Company", "Kind", "Period", "Tags"], rows) : empty("No document matches", "Try fewer words."),
    h(".row", h("span.muted.grow", total > PAGE ? `${offset + 1} to ${offset + shown.length} of ${counted(total, "document")}` : counted(total, "document")),
      offset > 0 && h("a.button", { href: here({ offset: Math.max(offset - PAGE, 0) }) }, "Previous"),
      offset + PAGE < total && h("a.button", { href: here({ offset: offset + PAGE }) }, "Next")),
  ];
}

function tagDialog(ids) {
  const names = (text) => text.split(",").map((one) => one.trim()).filter(Boolean);
  dialog(`Tag ${counted(ids.length, "document")}`, [field("Tags to add, with commas between", { name: "add" }), field("Tags to take off", { name: "remove" })],
    "Save", ({ add, remove }) => change("documents/tag", { ids, add: names(add), remove: names(remove) }).then(reload));
}

function removeDialog(ids) {
  dialog(`Remove ${counted(ids.length, "document")}?`, h("p", "Their text and facts are erased, and so are past answers. This cannot be undone."),
    "Remove", () => change("documents/remove", { ids }).then(() => go(here(), true)));
}

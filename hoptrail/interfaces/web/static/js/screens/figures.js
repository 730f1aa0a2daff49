import { download, get } from "../api.js";
import { empty, form, h, sentence } from "../dom.js";
import { lineChart } from "../drawings.js";
import { go, here, link, sourceOf } from "../route.js";
import { citation } from "../source.js";

const nameOf = (item) => sentence(item.replace("ebitda", "EBITDA").replace(/(^|_)eps/, "$1EPS").replace(/(^|_)ppe/, "$1PP&E"));
const keyOf = (entry) => [entry.company, entry.item, entry.period].join("|");
const brief = (text) => text.replace(" million", "m").replace(" billion", "bn").replace(" thousand", "k");

export default async function figures({ quarterly, chart, cell }, signal, { company: companies = [] }) {
  const wanted = { company: companies, quarterly };
  const [listed, sheet] = await Promise.all([get("documents", { limit: 500 }, signal), companies.length && get("spread", wanted, signal)]);
  const reporting = [...new Set(listed.documents.filter((one) => one.fiscal_year && one.subject).map((one) => one.subject))];
  const add = (name) => link("figures", { company: [...new Set([...companies, name])], quarterly });
  const screen = (...content) => h(".stack", h("h1", "Figures"),
    form("row", ({ company }) => go(add(company)),
      h("input.grow", { name: "company", list: "companies", required: true, "aria-label": "Company", placeholder: companies.length ? "Add a company to compare" : "A company", autofocus: !companies.length }),
      h("datalist", { id: "companies" }, reporting.map((value) => h("option", { value }))), h("button.primary", "Add")), content);
  if (!sheet) {
    return screen(empty("Spread a company's statements", reporting.length ? "Every figure opens on its page." : "Add annual or quarterly reports first.",
      h(".row", { style: { justifyContent: "center" } }, reporting.slice(0, 20).map((name) => h("a.button", { href: add(name) }, name)))));
  }
  const controls = h(".row", companies.map((name) => h("a.badge", { href: link("figures", { company: companies.filter((one) => one !== name), quarterly }), "aria-label": `Remove ${name}` }, `${name} ×`)),
    h("span.grow"), h("a.button.small", { href: link("figures", { company: companies, quarterly: quarterly ? null : 1 }) }, quarterly ? "Show years" : "Show quarters"),
    sheet.entries.length > 0 && h("button.small", { onclick: () => download("spread/export", wanted, "spread.xlsx") }, "Export XLSX"));
  if (!sheet.entries.length) return screen(controls, empty("No figures", "No financial statement of this company was found for these periods."));

  const { periods, entries } = sheet;
  const byPeriod = (some, shown = periods) => shown.map((period) => some.find((one) => one.period === period));
  const charted = entries.filter((one) => one.item === (entries.some((entry) => entry.item === chart) ? chart : entries[0].item));
  const lines = new Map([...Map.groupBy(charted, (one) => one.company)].map(([name, some]) => [name, byPeriod(some)]));
  const chosen = entries.find((one) => keyOf(one) === cell);
  const figure = (entry) => h("td.number", entry && h("a", {
    href: here({ cell: keyOf(entry), chart: entry.item }, entry.citations[0] ? sourceOf(entry.citations[0], !entry.formula ? entry.text : null) : {}),
  }, entry === chosen ? h("mark", brief(entry.text)) : brief(entry.text), entry.note && "*"));
  const tables = [...Map.groupBy(entries, (one) => one.company)].map(([company, own]) => {
    const shown = periods.filter((period) => own.some((one) => one.period === period));
    return h(".scroll", h("table",
      h("thead", h("tr", h("th", company), shown.map((period) => h("th.number", { scope: "col" }, period)))),
      h("tbody", [...Map.groupBy(own, (one) => one.item)].map(([item, some]) => [
        h("tr", h("th.nowrap", { scope: "row" }, h("a", { href: here({ chart: item, cell: null }), style: { color: "inherit" } }, nameOf(item))), byPeriod(some, shown).map(figure)),
        some.includes(chosen) && h("tr", h("td", { colspan: shown.length + 1 }, working(chosen)))]))));
  });
  requestAnimationFrame(() => document.querySelector("main mark")?.scrollIntoView({ block: "nearest", inline: "nearest" }));
  return screen(controls, lineChart(nameOf(charted[0].item), periods, lines, charted[0].unit === "percent" ? "%" : ""), tables);
}

function working({ formula, inputs, note, citations, text }) {
  const input = (_, at) => `${nameOf(inputs[at][0])} ${inputs[at][1]} (${inputs[at][2].toLocaleString("en")})`;
  return h(".stack.tight", formula && h("code", formula.replace(/\{(\d+)\}/g, input)), note && h("p.message.warn", note),
    citations.map((one) => citation(one, { figure: formula ? null : text })));
}

import { change, get } from "../api.js";
import { badge, counted, dialog, empty, field, fill, form, h, notify, sentence, table } from "../dom.js";
import { graphDrawing, placeInColumns, relationOf } from "../drawings.js";
import { go, here, link, reload } from "../route.js";
import { citation } from "../source.js";
import { server } from "../status.js";

const TABS = { facts, graph, ownership, timeline, names };
const MOST_FACTS = 1000;
const EDGES_A_RELATION = 3;
const reasonField = () => field("Reason", { name: "reason" });

export default async function entities({ q = "", id, tab = "facts", all }, signal) {
  const [found, around] = await Promise.all([get("entities", { q, limit: 30 }, signal), id && get("entities/links", { entity: id, most: all ? MOST_FACTS : 25 }, signal)]);
  const search = h(".stack",
    form("row", (values) => go(link("entities", values)), h("input.grow", { name: "q", type: "search", value: q, placeholder: "Search names", "aria-label": "Search names", autofocus: !id })),
    h("nav.list", { "aria-label": "Entities" }, found.length
      ? found.map((one) => h("a", { href: link("entities", { q, id: one.id }), "aria-current": one.id === id && "page" }, one.name, " ", h("span.muted", one.type)))
      : h("p.muted", "No name has these words.")));
  if (!id) return h(".columns.in-order", search, h(".stack", h("h1", "Entities"), empty("Choose a company or a person", "You will see its facts, its owners and its ties, each with a quote.")));
  const { entity } = around;
  return h(".columns", search, h(".stack",
    h(".row", h("h1", entity.name), badge(entity.type), h("span.muted.grow", counted(entity.mentions, "mention")),
      server.mayChange && h("button", { onclick: () => mergeDialog(entity) }, "Merge")),
    h("nav.tabs", { "aria-label": "Views" }, Object.keys(TABS).map((name) => h("a", { href: here({ tab: name }), "aria-current": name === tab && "page" }, sentence(name)))),
    await (Object.hasOwn(TABS, tab) ? TABS[tab] : facts)(around, signal)));
}

function facts({ entity, links, counts }) {
  const name = (text, id) => (id === entity.id ? text : h("a", { href: link("entities", { id }) }, text));
  const details = (one) => [one.role, one.percent != null && `${one.percent}%`, one.valid_from && `from ${one.valid_from}`, one.valid_to && `to ${one.valid_to}`];
  const reject = (one) => dialog("Reject this fact?", [h("p", `${one.subject} ${relationOf(one)} ${one.object}`), reasonField()], "Reject",
    ({ reason }) => change("facts/reject", { fact_id: one.id, reason }).then(reload));
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  if (!total) return empty("No facts", "The documents name it, but no fact about it was extracted.");
  return [
    table(["Fact", "Quote", ""], links.map((one) => [
      [name(one.subject, one.subject_id), " ", h("b", relationOf(one)), " ", name(one.object, one.object_id), h("p.muted", details(one).filter(Boolean).join(", "))],
      one.citations.slice(0, 1).map((quote) => citation(quote)),
      server.mayChange && h("button.small", { onclick: () => reject(one) }, "Reject")])),
    total > links.length && h("p.muted", `These are the surest ${links.length} of ${total}. `, h("a", { href: here({ all: 1 }) }, "Show more")),
  ];
}

async function graph({ entity }, signal) {
  const [nodes, links, holder] = [new Map(), new Map(), h("div")];
  const add = (id, name, parent) => nodes.has(id) || nodes.set(id, { id, name, parent, onclick: () => expand(id, true) });
  async function expand(id, byUser) {
    const node = nodes.get(id);
    node.most = (node.most ?? 0) + EDGES_A_RELATION;
    const [around, before] = [await get("entities/links", { entity: id, most: node.most }, signal), links.size];
    node.classes = id === entity.id ? "chosen" : "expanded";
    // Loose ties would crowd out the typed facts, so they wait for a second click.
    const typed = around.links.filter((one) => one.relation !== "RELATED_TO");
    for (const one of node.most === EDGES_A_RELATION && typed.some((one) => !links.has(one.id)) ? typed : around.links) {
      links.set(one.id, one);
      add(one.subject_id, one.subject, node);
      add(one.object_id, one.object, node);
    }
    if (byUser && links.size === before) notify(`All facts of ${node.name} are shown.`, "good");
    const children = Map.groupBy(nodes.values(), (one) => one.parent);
    placeInColumns(nodes.get(entity.id), (one) => children.get(one) ?? []);
    fill(holder, graphDrawing(nodes, [...links.values()], relationOf));
    if (byUser) [...holder.querySelectorAll(".node")].find((one) => one.dataset.id === id).focus();
  }
  add(entity.id, entity.name);
  await expand(entity.id);
  return [h("p.muted", "Click a name for more of its ties, or a line for its quote."), holder];
}

async function ownership({ entity }, signal) {
  const { owners, stakes, unexplained } = await get("entities/ownership", { entity: entity.id }, signal);
  if (!owners.length) return empty("No owner is known", "No document states a stake in it, or a parent.");
  const nodes = new Map([[entity.id, { ...entity, x: 0, y: 0, classes: "chosen", href: here() }]]);
  for (let level = new Set([entity.id]), depth = 1; level.size; depth++) {
    const above = new Map(stakes.filter((one) => level.has(one.object_id) && !nodes.has(one.subject_id)).map((one) => [one.subject_id, one.subject]));
    [...above].forEach(([id, name], at) => nodes.set(id, { id, name, x: 230 * (at - (above.size - 1) / 2), y: -100 * depth, href: link("entities", { id, tab: "ownership" }) }));
    level = new Set(above.keys());
  }
  const percent = (value) => (value == null ? "not stated" : `${Number(value.toFixed(2))}%`);
  return [
    graphDrawing(nodes, stakes.filter((one) => nodes.has(one.subject_id) && nodes.has(one.object_id)), (one) => (one.percent == null ? "owns" : percent(one.percent)), true),
    table(["Owner", "Stake", "Through"], [
      ...owners.map((one) => [one.owner, percent(one.percent), [one.chains.map((chain) => h("p", chain.slice(1, -1).join(" → ") || "directly")), h("p.muted", one.note)]]),
      ...(unexplained > 0 ? [[h("i", "No known holder"), percent(unexplained), ""]] : [])]),
  ];
}

async function timeline({ entity }, signal) {
  const moments = (await get("entities/profile", { entity: entity.id }, signal)).timeline;
  return moments.length ? table(["Date", "Event", "Quote"], moments.map((one) => [h("span.nowrap", one.date), one.event, citation(one.citation)]))
    : empty("Nothing is dated", "None of its facts has a date.");
}

async function names({ entity }, signal) {
  const rows = await get("entities/names", { entity: entity.id }, signal);
  const split = ({ name, document_id }) => dialog("Split this name off?", [h("p", `“${name}” in ${document_id} will no longer be taken for ${entity.name}`), reasonField()],
    "Split", ({ reason }) => change("entities/split", { name, document_id, reason }).then(() => go(link("entities", { q: name }))));
  return table(["Name as written", "Document", "Why it was joined", ""], rows.map((one) => [
    one.name, h("a", { href: here({}, { doc: one.document_id }) }, one.document_id), [one.rule, one.quote && h("p.muted", one.quote)],
    server.mayChange && rows.length > 1 && h("button.small", { onclick: () => split(one) }, "Split")]));
}

function mergeDialog(entity) {
  const choices = h("select", { name: "second", size: 6, required: true, "aria-label": "The same as" });
  const oninput = async ({ target }) => {
    const q = target.value;
    const found = await get("entities", { q, limit: 20 });
    if (q === target.value) fill(choices, found.filter((one) => one.id !== entity.id).map((one) => h("option", { value: one.id }, one.name)));
  };
  dialog(`Merge ${entity.name}`, [field("Find the entity that is the same", { oninput }), choices, reasonField()], "Merge",
    ({ second, reason }) => change("entities/merge", { first: entity.id, second, reason }).then(() => go(link("entities", { q: entity.name }))));
}

// Graphs of entities, and line charts.

import { h, svg } from "./dom.js";
import { here, sourceOf } from "./route.js";

const COLOURS = ["#1f5f8b", "#d9480f", "#1c6b3f", "#7b3fa0", "#805600"];
const [NODE_HEIGHT, ROW, COLUMN] = [28, 44, 420];
const cut = (name) => (name.length > 28 ? `${name.slice(0, 27)}…` : name);
const widthOf = (node) => 7 * cut(node.name).length + 20;

export function relationOf(link) {
  const words = link.relation === "RELATED_TO" ? link.predicate : link.relation.toLowerCase().replaceAll("_", " ");
  return link.modality === "asserted" ? words : `${words} (${link.modality})`;
}

// Nodes have a name, x and y, and a handler or a link. Several facts between two nodes run side by side.
export function graphDrawing(nodes, links, label, isTall = false) {
  const pairs = Map.groupBy(links, (link) => [link.subject_id, link.object_id].sort().join());
  const edges = [...pairs.values()].flatMap((same) => same.map((link, at) => {
    const [a, b] = [nodes.get(link.subject_id), nodes.get(link.object_id)];
    const lane = 13 * (at - (same.length - 1) / 2);
    // Lines meet the sides of boxes in a wide graph, and their tops and bottoms in a chart of owners.
    const end = (node, other) => (isTall || node.x === other.x
      ? [node.x + lane, node.y + (Math.sign(other.y - node.y) * NODE_HEIGHT) / 2]
      : [node.x + (Math.sign(other.x - node.x) * widthOf(node)) / 2, node.y + lane]);
    const [[x1, y1], [x2, y2]] = [end(a, b), end(b, a)];
    const ends = { x1, y1, x2, y2 };
    const along = isTall ? 0.5 : Math.abs(a.x) < Math.abs(b.x) ? 0.72 : 0.28;
    return svg("a.edge", { href: link.citations[0] && here({}, sourceOf(link.citations[0])), "aria-label": `${link.subject} ${label(link)} ${link.object}` },
      svg("line.wide", ends), svg("line", { ...ends, "marker-end": "url(#arrow)" }),
      svg("text", { x: x1 + along * (x2 - x1), y: y1 + along * (y2 - y1) + 4, "text-anchor": "middle" }, label(link)));
  }));
  const boxes = [...nodes.values()].map((node) => {
    const onkeydown = (event) => ["Enter", " "].includes(event.key) && node.onclick?.(event.preventDefault());
    const action = node.href ? { href: node.href } : { role: "button", tabindex: 0, onclick: node.onclick, onkeydown };
    return svg(`${node.href ? "a" : "g"}.node.${node.classes ?? ""}`, { ...action, "aria-label": node.name, "data-id": node.id },
      svg("title", node.name),
      svg("rect", { x: node.x - widthOf(node) / 2, y: node.y - NODE_HEIGHT / 2, width: widthOf(node), height: NODE_HEIGHT, rx: 6 }),
      svg("text", { x: node.x, y: node.y + 4.5, "text-anchor": "middle" }, cut(node.name)));
  });
  const span = (axis, margin, least) => {
    const values = [...nodes.values()].map((node) => node[axis]);
    const size = Math.max(Math.max(...values) - Math.min(...values) + 2 * margin, least);
    return [(Math.max(...values) + Math.min(...values) - size) / 2, size];
  };
  const [[x, width], [y, height]] = [span("x", 120, 760), span("y", 30, 0)];
  const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
    svg("path", { d: "M0 0 8 4 0 8z", fill: "#6b7785" }));
  // A large graph scrolls, so that its names stay readable.
  const style = { minWidth: `${0.7 * width}px`, maxWidth: `${width}px`, maxHeight: "none", margin: "auto" };
  return h(".scroll", svg("svg.drawing", { viewBox: `${x} ${y} ${width} ${height}`, style }, arrow, edges, boxes));
}

// Half of the root's neighbours go to each side, and theirs further out. Each leaf has a row, so no boxes overlap.
export function placeInColumns(root, childrenOf) {
  const rows = (nodes) => nodes.reduce((sum, node) => sum + (rows(childrenOf(node)) || 1), 0);
  const place = (nodes, side, depth, middle) => {
    let top = middle - (ROW * rows(nodes)) / 2;
    for (const node of nodes) {
      const height = ROW * rows([node]);
      Object.assign(node, { x: side * (depth * COLUMN - 110 + widthOf(node) / 2), y: top + height / 2 });
      place(childrenOf(node), side, depth + 1, node.y);
      top += height;
    }
  };
  const first = childrenOf(Object.assign(root, { x: 0, y: 0 }));
  place(first.slice(0, Math.ceil(first.length / 2)), 1, 1, 0);
  place(first.slice(Math.ceil(first.length / 2)), -1, 1, 0);
}

// `lines` has, for each name, an entry or nothing for each period.
export function lineChart(title, periods, lines, suffix) {
  const [width, height, left, top, bottom] = [760, 220, 70, 14, 28];
  const values = [0, ...[...lines.values()].flat().filter(Boolean).map((entry) => entry.value)];
  const rough = (Math.max(...values) - Math.min(...values) || 1) / 4;
  const step = [1, 2, 5, 10].map((size) => size * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const [low, high] = [Math.floor(Math.min(...values) / step), Math.max(Math.ceil(Math.max(...values) / step), 1)];
  const x = (at) => left + ((at + 0.5) * (width - left)) / periods.length;
  const y = (value) => top + ((height - top - bottom) * (high - value / step)) / (high - low);
  const levels = Array.from({ length: high - low + 1 }, (_, at) => (low + at) * step);
  const colour = (at) => COLOURS[at % COLOURS.length];
  return h(".card.stack.tight",
    h(".row", h("h2.grow", title), [...lines.keys()].map((name, at) => h("span", { style: { color: colour(at) } }, `● ${name}`))),
    svg("svg.drawing", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Chart of ${title}`, style: { maxHeight: "240px" } },
      levels.map((level) => [svg("line.rule", { x1: left, x2: width, y1: y(level), y2: y(level) }),
        svg("text.axis", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, level.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }) + suffix)]),
      periods.map((period, at) => svg("text.axis", { x: x(at), y: height - 8, "text-anchor": "middle" }, period)),
      [...lines.values()].map((entries, line) => entries.map((entry, at) => entry && [
        entries[at - 1] && svg("line", { x1: x(at - 1), y1: y(entries[at - 1].value), x2: x(at), y2: y(entry.value), stroke: colour(line), "stroke-width": 2 }),
        svg("circle", { cx: x(at), cy: y(entry.value), r: 4, fill: colour(line) }, svg("title", entry.text))]))));
}

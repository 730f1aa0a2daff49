// The pane beside whatever cites a document: the PDF's own page, or the text with its tables.

import { blob, download, get } from "./api.js";
import { form, h } from "./dom.js";
import { current, go, here, sourceOf } from "./route.js";

export function citation(one, { label, figure } = {}) {
  const content = [h("q", one.quote), h("small", label && `${label} `, one.location)];
  return one.tool ? h(".citation", content) : h("a.citation", { href: here({}, sourceOf(one, figure)) }, content);
}

// The screen's own parameters may change while the pane stays, so its links are made when they are followed.
const button = (label, changes, isEnabled = true) =>
  h("button.small", { type: "button", disabled: !isEnabled, onclick: () => go(here({}, changes && { ...current().source, ...changes } || {})) }, label);

const reveal = (element) => requestAnimationFrame(() => element?.scrollIntoView({ block: "center", inline: "nearest" }));

export default async function source(place, signal) {
  const { doc, chunk, quote, figure, page, start } = place;
  const view = await get("source", { document_id: doc, chunk_id: chunk, quote, figure, page, start }, signal);
  const isPage = view.pages && !place.text;
  const [controls, body] = isPage ? await pageOf(view, place, signal) : textOf(view, place);
  const save = () => download("source/original", { document_id: doc }, doc.split("/").pop());
  return [
    h(".source-bar.stack.tight",
      h(".row", h("h2.grow", doc), button("Close", null)),
      h(".row", controls, h("span.grow"),
        view.pages && (isPage ? button("Show text", { text: 1 }) : button("Show page", { text: null })),
        view.has_original && h("button.small", { onclick: save }, "Download")),
      view.is_quote_gone && h("p.message.warn", "The document has changed, and this quote is no longer where it was cited.")),
    h(`.source-body.stack.${isPage ? "pdf" : ""}`, { tabindex: 0, "aria-label": "The document" }, body),
  ];
}

async function pageOf(view, place, signal) {
  const src = URL.createObjectURL(await blob("source/page", { document_id: place.doc, page: view.page }, signal));
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  const image = h("img", { src, alt: `Page ${view.page} of ${place.doc}` });
  await image.decode();
  const marks = view.highlights.map((box) => h(`.highlight.${box.is_figure ? "figure" : ""}`, {
    style: Object.fromEntries(["left", "top", "width", "height"].map((side) => [side, `${100 * box[side]}%`])),
  }));
  const sheet = h(".page", image, marks);
  const zoom = () => {
    sheet.classList.toggle("zoomed");
    reveal(marks.at(-1));
  };
  reveal(marks[0]);
  const number = h("input", { name: "page", type: "number", min: 1, max: view.pages, value: view.page, "aria-label": "Page", style: { padding: "2px 6px" } });
  const isUnplaced = place.quote && !place.page && !marks.length && !view.is_quote_gone;
  return [
    [button("Previous", { page: view.page - 1 }, view.page > 1),
      form("row.muted", ({ page }) => go(here({}, { ...place, page })), number, `of ${view.pages}`),
      button("Next", { page: view.page + 1 }, view.page < view.pages), h("button.small", { onclick: zoom }, "Zoom")],
    [isUnplaced && h("p.message.warn", "The quote cannot be marked on this page, which may be a scan. It reads: ", h("q", place.quote)), sheet],
  ];
}

function textOf(view, place) {
  const { chunks } = view;
  const [first, last] = [chunks[0]?.position ?? 0, chunks.at(-1)?.position ?? -1];
  const body = chunks.map((chunk, at) => [
    chunk.section && chunk.section !== chunks[at - 1]?.section && h("h3", chunk.section),
    chunkOf(chunk, chunk.id === place.chunk ? place.quote ?? "" : ""),
  ]).flat(Infinity);
  reveal(body.map((one) => one && one.querySelector("mark")).find(Boolean));
  const size = view.document.chunks;
  const controls = chunks.length < size && [
    button("Earlier", { start: Math.max(first - 20, 0) }, first > 0),
    h("span.muted", `Passages ${first + 1} to ${last + 1} of ${size}`),
    button("Later", { start: last + 1 }, last + 1 < size),
  ];
  return [controls, size ? body : h("p.muted", "This document has no text.")];
}

function chunkOf({ text, kind }, quote) {
  const from = quote ? text.indexOf(quote) : -1;
  const to = from < 0 ? -1 : from + quote.length;
  const marked = (start, piece) => {
    const [a, b] = [from, to].map((at) => Math.min(Math.max(at - start, 0), piece.length));
    return [piece.slice(0, a), piece.slice(a, b).trim() ? h("mark", piece.slice(a, b)) : piece.slice(a, b), piece.slice(b)];
  };
  const split = (start, piece, separator) => piece.split(separator).map((part) => {
    start += part.length + separator.length;
    return [start - part.length - separator.length, part];
  });
  const blocks = split(0, text, "\n\n");
  return blocks.map((block, at) => kind === "table" && at === blocks.length - 1
    ? h(".scroll", h("table", h("tbody", split(...block, "\n").map((row) => h("tr", split(...row, "|").map((cell) => h("td", marked(...cell))))))))
    : h("p.lines", marked(...block)));
}

// Every view is a URL: #/screen?its=parameters, and beside them those of the source that is open.

const SOURCE = ["doc", "chunk", "quote", "figure", "page", "start", "text"];

export function query(parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

export function current() {
  const [, screen = "", search = ""] = location.hash.match(/^#\/(\w*)\??(.*)$/) ?? [];
  const all = new URLSearchParams(search);
  const only = (wanted) => Object.fromEntries([...all.keys()].filter((name) => SOURCE.includes(name) === wanted)
    .map((name) => [name, wanted ? all.get(name) : all.getAll(name)]));
  return { screen, own: only(false), source: only(true) };
}

export const link = (screen, parameters) => `#/${screen}${query(parameters)}`;

// This screen with some parameters changed, and with that source or none.
export function here(changes = {}, source = {}) {
  const { screen, own } = current();
  return link(screen, { ...own, ...changes, ...source });
}

export const sourceOf = (citation, figure) => ({ doc: citation.document_id, chunk: citation.chunk_id, quote: citation.quote, figure });

// With `isChanged`, the screen is drawn again even if only the source's part of the URL differs.
export function go(href, isChanged = href === location.hash) {
  location.hash = href;
  if (isChanged) reload();
}

export const replace = (href) => location.replace(href);
export const reload = () => dispatchEvent(new Event("reload"));

// Builds elements. Text only ever becomes a text node, so nothing that a document says can be markup.

const SVG = "http://www.w3.org/2000/svg";

function build(element, classes, [first, ...rest]) {
  const hasAttributes = first?.constructor === Object;
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(hasAttributes ? first : {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), guarded(value));
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, hasAttributes ? rest : [first, ...rest]);
}

export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, content);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((one) => one != null && one !== false && one !== ""));
  return element;
}

// Whatever fails after a click is shown, unless the user has only moved on.
export function guarded(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      if (error.name !== "AbortError") notify(error.message, "bad");
    }
  };
}

export function notify(text, tone) {
  const notice = h(`.message.row.${tone}`, h("span.grow", text), h("button.small", { onclick: () => notice.remove() }, "Close"));
  document.querySelector("#notices").append(notice);
  if (tone !== "bad") setTimeout(() => notice.remove(), 5000);
}

export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);
export const busy = (text) => h("p.busy", { role: "status" }, text);
export const failure = (text) => h("p.message.bad", { role: "alert" }, text);
export const empty = (title, text, ...more) => h(".empty.stack", h("h2", title), h("p", text), more);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const dollars = (usage) => (usage.dollars == null ? "cost unknown" : `$${usage.dollars.toFixed(usage.dollars ? 4 : 2)}`);

export function table(headings, rows) {
  return h(".scroll", h("table", h("thead", h("tr", headings.map((one) => h("th", { scope: "col" }, one)))),
    h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))))));
}

export function form(classes, onValues, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    return onValues(Object.fromEntries(new FormData(event.target, event.submitter)), event.target);
  };
  return h(`form.${classes}`, { onsubmit }, children);
}

export const field = (label, attributes) => h("label.stack.tight", label, h("input", attributes));

// Asks before acting. A failure is shown in the dialog, which keeps what was typed.
export function dialog(title, content, verb, act) {
  const state = h("div");
  const confirm = h("button.primary", verb);
  const submit = async (values) => {
    confirm.disabled = true;
    fill(state, busy("Working"));
    try {
      await act(values);
      box.close();
    } catch (error) {
      confirm.disabled = false;
      fill(state, failure(error.message));
    }
  };
  const cancel = h("button", { type: "button", onclick: () => box.close() }, "Cancel");
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() },
    form("stack", submit, h("h2", title), content, state, h(".row", confirm, cancel)));
  document.body.append(box);
  box.showModal();
}

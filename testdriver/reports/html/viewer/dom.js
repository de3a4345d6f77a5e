// Elements are built from nodes and strings, never from markup, so foreign text stays text.

export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

export function byId(id) {
  return document.getElementById(id);
}

export function jumpTo(element) {
  element.scrollIntoView();
  element.focus({ preventScroll: true });
}

export function numberText(number) {
  return number.toLocaleString("en");
}

export function durationText(seconds) {
  if (seconds >= 1) return `${Number(seconds.toFixed(2))} s`;
  return `${Number((seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0))} ms`;
}

export function kindTag(kind) {
  return make("span", { class: "tag", "data-kind": kind }, kind.replaceAll("_", " "));
}

export function pluralText(count, noun) {
  return `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function table(headings, rows) {
  const head = make("tr", {}, headings.map((heading) => make("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => make("tr", {}, cells.map((cell) => make("td", {}, cell))));
  return make("div", { class: "scroll" }, make("table", { class: "plain" }, make("thead", {}, head), make("tbody", {}, body)));
}

// A block whose content is made only when it is first opened.
export function folded(title, content) {
  const block = make("details", { class: "folded" }, make("summary", {}, title));
  block.addEventListener("toggle", () => block.append(make("div", {}, content())), { once: true });
  return block;
}

export async function gunzip(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

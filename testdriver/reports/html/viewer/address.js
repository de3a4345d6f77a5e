// The filters live in the address's fragment, so that any view can be linked to.
import { make } from "./dom.js";
import { isolated } from "./text.js";

export function filtersIn(fragment) {
  return fragment.includes("=") ? Object.fromEntries(new URLSearchParams(fragment.slice(1))) : {};
}

export function fragmentFor(filters) {
  return `#${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`;
}

export function linkTo(filters, text, attributes = {}) {
  return make("a", { href: fragmentFor(filters), ...attributes }, isolated(text));
}

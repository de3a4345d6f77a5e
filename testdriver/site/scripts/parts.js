// Pieces that the list of tests and the page of one test share.
import { difference } from "../../reports/html/scripts/diff.js";
import { make } from "../../reports/html/scripts/dom.js";
import { isolated, jsonText, textBlock } from "../../reports/html/scripts/text.js";

export const FAILING_KINDS = ["fail", "error", "timeout", "crash", "known"];

export function addressOf(filters) {
  return `#${new URLSearchParams(Object.entries(filters).filter(([, value]) => value !== undefined))}`;
}

export function linkTo(filters, text, isCurrent = false) {
  return make("a", { href: addressOf(filters), "aria-current": isCurrent && "true" }, isolated(text));
}

export function executorLink(column) {
  return [
    make("a", { href: column.page }, make("b", {}, isolated(column.implementation))),
    " ",
    make("bdi", { class: "version" }, column.version),
    column.partial && [" ", make("span", { class: "tag", "data-tone": "neutral" }, "partial")],
  ];
}

// A text of several lines is shown as it reads.
export function plainValue(json) {
  const text = json.startsWith('"') ? JSON.parse(json) : "";
  return text.includes("\n") ? textBlock(text) : jsonText(json);
}

export function whatWentWrong(answer) {
  const reason = answer.reason && (answer.reason.includes("\n") ? textBlock(answer.reason) : make("div", {}, isolated(answer.reason)));
  return [difference(answer.lines), answer.actual && plainValue(answer.actual), reason];
}

// Pieces that the list of tests and the page of one test share.
import { difference } from "../../reports/html/scripts/diff.js";
import { make } from "../../reports/html/scripts/dom.js";
import { isolated, textBlock } from "../../reports/html/scripts/text.js";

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

export function whatWentWrong(test, answer) {
  const hasValue = answer.actual !== undefined;
  const reason = answer.reason && (answer.reason.includes("\n") ? textBlock(answer.reason) : make("div", {}, isolated(answer.reason)));
  return [hasValue && difference(test.expected, answer.actual), reason];
}

// Draws the lines of a difference. reports/difference/ makes them, for this page as for every other report.
import { make } from "./dom.js";
import { quotesIsolated, revealed } from "./text.js";

const WORDS = "w";
const NAMES_OF_A_WHOLE = ["", "answer", "actual", "expected", "nearest", "differs"];
const MARK_TAGS = { o: "del", n: "ins" };

// The spans between two of our own words are one value, which reads in its own direction unless it is JSON.
function valueOf(spans) {
  const isJson = spans.some((span) => /^.(?:[[{]|".*"$)/s.test(span));
  const parts = spans.map((span) => {
    const text = (isJson ? quotesIsolated : revealed)(span.slice(1));
    return MARK_TAGS[span[0]] ? make(MARK_TAGS[span[0]], {}, text) : text;
  });
  return make("bdi", { class: "value", dir: isJson ? "ltr" : "auto" }, parts);
}

function lineOf(spans) {
  const runs = [];
  for (const span of spans) {
    if (span[0] === WORDS) runs.push(span.slice(1));
    else if (Array.isArray(runs.at(-1))) runs.at(-1).push(span);
    else runs.push([span]);
  }
  const parts = runs.map((part) => (Array.isArray(part) ? valueOf(part) : quotesIsolated(part)));
  return make("span", { class: "line", dir: "ltr" }, parts);
}

export function namedLine(name, content) {
  return [make("span", { class: "word" }, name), content];
}

export function namedLines(lines = []) {
  return lines.map(([name, ...spans]) => namedLine(name, lineOf(spans)));
}

export function difference(lines) {
  return lines && make("span", { class: "difference" }, namedLines(lines));
}

// Without their names, for a place that has a name already. The names of an answer's parts, such as stdout, stay.
export function bareLines(lines) {
  if (lines.some(([name]) => !NAMES_OF_A_WHOLE.includes(name))) return difference(lines);
  return make("span", {}, lines.map(([, ...spans]) => lineOf(spans)));
}

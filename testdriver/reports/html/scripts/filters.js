// Which rows to show. The filters live in the URL's fragment, so that any view can be linked to.
import { run } from "./data.js";
import { searched } from "./search.js";

const MARKS = ["group", "known", "change", "agreement"];

export function readFilters() {
  return location.hash.includes("=") ? Object.fromEntries(new URLSearchParams(location.hash.slice(1))) : {};
}

export function fragmentFor(filters) {
  return `#${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`;
}

// FNV-1a of the input.
export function inputMark({ input }) {
  let hash = 0x811c9dc5;
  for (const character of input ?? "") hash = Math.imul(hash ^ character.codePointAt(0), 0x01000193);
  return input && (hash >>> 0).toString(36);
}

// A link names the test and not its place, so that it holds in the report of a later run.
export function linkTo(row) {
  const { executor, type } = run.sections[row.section];
  return fragmentFor({ test: row.label, input: inputMark(row), executor, type, change: row.kind === "removed" && row.change });
}

// The input decides before the label does, since some suites renumber their labels.
function linkedRows(rows, { test, input }) {
  const labelled = rows.filter((row) => row.label.toWellFormed() === test);
  const withInput = (some) => some.filter((row) => input && inputMark(row) === input);
  return [withInput(labelled), withInput(rows)].find((found) => found.length) ?? labelled;
}

// All filters but the search and the outcome. They suit a row, and a count of rows that were left out.
function chooser(filters) {
  const { executor, type } = filters;
  const inScope = run.sections.map(
    (section) => (!executor || section.executor.toWellFormed() === executor) && (!type || section.type.toWellFormed() === type),
  );
  const marks = MARKS.filter((name) => filters[name]);
  // A removed test is no part of this run, so it is listed only on request.
  return (row) => inScope[row.section] && (row.kind !== "removed" || filters.change) && marks.every((name) => String(row[name]) === filters[name]);
}

// All filters but the outcome, so that its menu can say how many each choice would give.
export function rowsMatching(filters) {
  const rows = run.rows.filter(chooser(filters));
  return searched(filters.test ? linkedRows(rows, filters) : rows, filters.q ?? "");
}

export function hasOutcome(row, outcome) {
  return !outcome || (outcome === "flaky" ? row.flaky : row.kind === outcome);
}

// By kind, how many of the tests that the menus choose were left out to keep the page small.
export function countLeftOut(filters) {
  const counts = new Map();
  for (const part of run.leftOut.filter(chooser(filters))) {
    if (hasOutcome(part, filters.outcome)) counts.set(part.kind, (counts.get(part.kind) ?? 0) + part.count);
  }
  return counts;
}

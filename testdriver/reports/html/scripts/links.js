// A link names a test or a group and not its place, so that it holds in the report of a later run. There it opens the
// same thing, or says what became of it. It never opens something else in silence.
import { fragmentFor } from "../viewer/address.js";
import { notice } from "../viewer/list.js";
import { isolated } from "../viewer/text.js";
import { outcomesOfLabel, run } from "./data.js";

// FNV-1a of the input. Only a test of a data suite is known by its input.
function inputMark({ input, section }) {
  let hash = 0x811c9dc5;
  for (const character of input ?? "") hash = Math.imul(hash ^ character.codePointAt(0), 0x01000193);
  return input && run.sections[section].isData ? (hash >>> 0).toString(36) : undefined;
}

export function addressOfTest(row) {
  const { executor, type } = run.sections[row.section];
  const change = row.kind === "removed" && row.change;
  return fragmentFor({ test: row.label, input: inputMark(row), executor: !row.bugReport && executor, type, change });
}

// The group's wording may change, so its link also names one of its tests.
export function addressOfGroup(row) {
  const { executor, type } = run.sections[row.section];
  return fragmentFor({ group: row.group, like: row.label, input: inputMark(row), by: executor, type });
}

// An executor is named by its command, which changes with the program's version.
function withoutAbsent(filters, notices) {
  const kept = { ...filters };
  for (const name of ["executor", "type"]) {
    if (filters[name] && !run.sections.some((section) => section[name].toWellFormed() === filters[name])) {
      notices.push(notice(`other-${name}`, `This run has no ${name} `, isolated(filters[name]), ", so those that it has are shown."));
      delete kept[name];
    }
  }
  return kept;
}

// A label that ends in a number may only be a place in its suite, so then the input decides. Any other label is the
// test's name: another test with an equal input is still another test.
function linkedRows(rows, { test, input }, notices) {
  const labelled = rows.filter((row) => row.label.toWellFormed() === test || row.variants?.some(({ label }) => label === test));
  const withInput = (some) => some.filter((row) => inputMark(row) === input);
  if (!input || labelled.some((row) => !inputMark(row))) return labelled;
  if (withInput(labelled).length) return withInput(labelled);
  const renumbered = /\d$/.test(test) ? withInput(rows).filter((row) => /\d$/.test(row.label)) : [];
  if (new Set(renumbered.map((row) => row.label)).size === 1) {
    notices.push(notice("other-label", "This run has the input of ", isolated(test), " under another label."));
    return renumbered;
  }
  if (labelled.length) notices.push(notice("other-input", "No listed test has the input that the link was made for; this one has its label."));
  return labelled;
}

async function fateOf(label, isInScope) {
  const found = run.leftOut.length ? (await outcomesOfLabel(label))?.filter(isInScope) : [];
  const name = isolated(label);
  if (!found) return notice("gone", "The test ", name, " is not listed. It is gone, or one of those that are left out.");
  if (!found.length) return notice("gone", "The test ", name, " is gone: this run has no test with its label.");
  const outcomes = found.map(({ section, outcome }, at) => [at ? ", " : "", `${outcome.replace("_", " ")} for `, isolated(run.sections[section].name)]);
  return notice("unlisted", "The test labelled ", name, " now has the outcome ", outcomes, ". The page has no room for its details.");
}

function groupOfExample(rows, { by }) {
  const own = rows.filter((row) => run.sections[row.section].executor.toWellFormed() === by);
  return (own.length ? own : rows).find((row) => row.group)?.group;
}

// The filters that are in effect, the rows that they may choose from, and what to tell the visitor.
export async function resolved(asked, chooser) {
  const notices = [];
  let filters = withoutAbsent(asked, notices);
  if (filters.known && !(filters.known in run.known)) {
    return { filters, notices: [...notices, notice("gone", "No test of this run has the known issue that the link was made for.")] };
  }
  if (filters.group && !(filters.group in run.groups)) {
    const { like, input, type } = filters;
    const group = like && groupOfExample(linkedRows(run.rows.filter(chooser({ type })), { test: like, input }, []), filters);
    const fate = group ? "Its example is now in the group below." : "This is what became of its example.";
    notices.push(notice("other-group", "This run does not have the failure group that the link was made for. ", like && fate));
    if (!like) return { filters, notices };
    filters = group ? { group, type } : { test: like, input, type };
  }
  const rows = run.rows.filter(chooser(filters));
  if (!filters.test) return { filters, rows, notices };
  const linked = linkedRows(rows, filters, notices);
  if (linked.length) return { filters, rows: linked, notices };
  return { filters, notices: [...notices, await fateOf(filters.test, chooser({ executor: filters.executor, type: filters.type }))] };
}

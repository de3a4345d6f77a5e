// Everything that is known about one test.
//
// A *row* has a `key`, a `label`, a `kind` and a `link`, and whichever of the fields in `detail` its source knows.
// Values are JSON text, and `cut` says that they are not whole. `answers` has an entry for each executor. A row's
// `more` gives the fields that are worked out only when it is opened.
import { copyable } from "./copying.js";
import { bareLines, difference, namedLine, namedLines } from "./diff.js";
import { durationText, folded, kindTag, make, numberText, pluralText, table } from "./dom.js";
import { membersOf, plainText } from "./json.js";
import { exactBlock, isInvisible, isolated, jsonText, nameOf, textBlock } from "./text.js";

function isRecord(value) {
  return value !== null && typeof value === "object" && !Array.isArray(value);
}

function fieldList(entries, className) {
  const pairs = entries.filter(([, value]) => value).map(([name, value]) => [make("dt", {}, isolated(name)), make("dd", {}, value)]);
  return make("dl", { class: className }, pairs);
}

// A producer's own JSON, by its shape: a list of objects is a table, and long text is a block.
function structured(value) {
  if (value === undefined) return "";
  if (typeof value === "string") return value.length > 80 || value.includes("\n") ? textBlock(value) : make("code", {}, isolated(value || '""'));
  if (value === null || typeof value !== "object" || !Object.keys(value).length) return jsonText(JSON.stringify(value));
  if (isRecord(value)) return fieldList(Object.entries(value).map(([name, item]) => [name, structured(item)]), "nested");
  if (!value.every(isRecord)) return make("ul", { class: "items" }, value.map((item) => make("li", {}, structured(item))));
  const columns = [...new Set(value.flatMap(Object.keys))];
  return table(columns.map(isolated), value.map((item) => columns.map((name) => (Object.hasOwn(item, name) ? structured(item[name]) : ""))));
}

export function kindOfStep(status) {
  if (status === "passed") return "pass";
  return ["skipped", "pending", "matched"].includes(status) ? "skipped" : "fail";
}

function stepList({ steps, stepCount }) {
  const item = (step) => {
    const took = step.start && step.end && durationText(step.end - step.start);
    const facts = [step.client, step.line && `line ${step.line}`, step.attempts > 1 && `${step.attempts} attempts`, took];
    return make(
      "li",
      {},
      make("span", { class: "tag", "data-kind": kindOfStep(step.status) }, isolated(step.status)),
      make("span", { style: `padding-left:${Number(step.depth ?? 0)}rem` }, isolated(step.text)),
      make("small", {}, isolated(facts.filter(Boolean).join(" · "))),
      step.message && textBlock(step.message),
      step.detail && textBlock(step.detail),
      step.faults?.length > 0 && textBlock(step.faults.map((fault) => `Fault: ${fault}`).join("\n")),
    );
  };
  const cut = stepCount && make("small", {}, `${steps.length} of ${numberText(stepCount)} steps`);
  return [make("ol", { class: "steps" }, steps.map(item)), cut];
}

function reasonLine(reason = "") {
  const [line] = reason.trim().match(/^.{0,200}/u);
  return line && make("span", { class: "reason" }, isolated(line));
}

// What a closed row says.
export function gist(row) {
  return [reasonLine(row.reason), difference(row.lines)];
}

function answerText({ outcome, lines, reason }) {
  return lines?.length ? bareLines(lines) : isolated(reason ?? outcome);
}

// The same for a row that sets executors side by side, under what was asked of them.
export function sideBySide(asked, answers) {
  const lines = answers.map((answer) => namedLine(isolated(answer.name), answerText(answer)));
  return make("span", { class: "difference" }, namedLines(asked), lines);
}

export function knownIssue({ reason, link }) {
  const safe = /^https?:\/\//i.test(link);
  return [isolated(reason || "listed"), " ", link && (safe ? make("a", { href: link, rel: "noreferrer" }, isolated(link)) : isolated(link))];
}

function answerTable(answers) {
  const cells = (answer) => [
    answer.title ?? isolated(answer.name),
    kindTag(answer.outcome),
    [answer.actual ? copyable(answerText(answer), plainText(answer.actual)) : answerText(answer), answer.remarks],
  ];
  return table(["Executor", "Outcome", "Answer"], answers.map(cells));
}

function earlierAnswer({ before, kind }) {
  return [kindTag(before.outcome), " ", isolated(before.reason ?? ""), make("div", { class: kind === "pass" && "mended" }, difference(before.lines))];
}

function wholeValue(json, { cut }) {
  const shown = json && (json === '""' ? jsonText(json) : exactBlock(plainText(json)));
  return shown && (cut ? shown : copyable(shown, plainText(json)));
}

// The input as JSON, and then each of its documents as it reads.
function inputFields({ input, fields }) {
  if (!input || fields) return [["Input", input && jsonText(input)]];
  const documents = [...membersOf(input)].filter(([, json]) => json.startsWith('"') && plainText(json).includes("\n"));
  return [["Input", copyable(jsonText(input), input)], ...documents.map(([name, json]) => [name, wholeValue(json, {})])];
}

function earlierSteps({ earlier, earlierCount: count }) {
  const title = [pluralText(count, "earlier step"), count > earlier.length && `, with the last ${earlier.length} that may have changed the state`];
  const cells = (step) => [isolated(step.label), jsonText(step.input), step.outcome && kindTag(step.outcome), step.answer && jsonText(step.answer)];
  return folded(title, () => table(["Step", "Input", "Outcome", "Answer"], earlier.map(cells)));
}

function stderrOf({ stderr, sharesStderr }) {
  const caveat = sharesStderr && make("small", {}, "Written by the process around this test, perhaps for another.");
  return stderr && [caveat, textBlock(stderr)];
}

function reproOf({ repro, reproIsLong }) {
  const why = reproIsLong && make("small", {}, "The test does not fit on one line. `testdriver repro` reads it from the run's record.");
  return (repro || why) && [why, repro && copyable(exactBlock(repro), repro)];
}

function invisibleNames(row) {
  const characters = new Set([row.label, row.input, row.expected, row.actual].join(""));
  return [...characters].filter(isInvisible).slice(0, 12).map(nameOf).join("; ");
}

export function detail(row) {
  return fieldList(
    [
      ["Note", row.note && isolated(row.note)],
      ["Tags", row.tagLinks?.length > 0 && row.tagLinks.map((link) => [link, " "])],
      ["Before it", row.earlier && earlierSteps(row)],
      ...inputFields(row),
      ["Expected", wholeValue(row.expected, row)],
      ["Actual", row.expected !== row.actual && wholeValue(row.actual, row)],
      ["Comparison", row.compare && jsonText(row.compare)],
      ["Invisible", invisibleNames(row)],
      ["Reason", row.reason && (row.reason.includes("\n") || row.reason.length > 200) && textBlock(row.reason)],
      ["Known issue", row.issue && knownIssue(row.issue)],
      ["Group", row.groupLink],
      [row.before?.name ?? "Baseline", row.before && earlierAnswer(row)],
      ["Executors", row.answers && answerTable(row.answers)],
      ["Variants", row.variantList],
      ["Traceback", row.traceback && textBlock(row.traceback)],
      ["Steps", row.steps && stepList(row)],
      ["Timeline", row.timeline],
      ...Object.entries(row.details ?? {}).map(([name, value]) => [name.replaceAll("_", " "), structured(value)]),
      ["Printed", row.printed && textBlock(row.printed)],
      ["Stderr", stderrOf(row)],
      ["Time", row.seconds !== undefined && durationText(row.seconds)],
      ["Reproduce", reproOf(row)],
      ["Bug report", row.bugReport && copyable(folded("As Markdown", () => exactBlock(row.bugReport)), row.bugReport, "Copy bug report")],
      ["Link", make("a", { href: row.link }, "This test alone")],
    ],
    "detail",
  );
}

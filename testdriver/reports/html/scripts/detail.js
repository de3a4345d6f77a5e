// Everything that is known about one test.
import { run } from "./data.js";
import { bareLines, difference } from "./diff.js";
import { durationText, kindTag, make, numberText } from "./dom.js";
import { fragmentFor, linkTo } from "./filters.js";
import { isInvisible, isolated, jsonText, nameOf, textBlock } from "./text.js";
import { kindOfStep, timedSteps, timeline } from "./timeline.js";

function isRecord(value) {
  return value !== null && typeof value === "object" && !Array.isArray(value);
}

function table(headings, rows) {
  const head = make("tr", {}, headings.map((heading) => make("th", { scope: "col" }, isolated(heading))));
  const body = rows.map((cells) => make("tr", {}, cells.map((cell) => make("td", {}, cell))));
  return make("div", { class: "scroll" }, make("table", { class: "plain" }, make("thead", {}, head), make("tbody", {}, body)));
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
  return table(columns, value.map((item) => columns.map((name) => (Object.hasOwn(item, name) ? structured(item[name]) : ""))));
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

function ownTimeline(row) {
  const steps = timedSteps(row);
  if (!steps.length || !(run.bursts.length || run.hits.length)) return null;
  return timeline([row], Math.min(...steps.map((step) => step.start)), Math.max(...steps.map((step) => step.end)));
}

export function answersOf(row) {
  return row.answers.map(({ section, outcome, lines, reason }) => ({
    executor: run.sections[section].name,
    outcome,
    answer: lines ? bareLines(lines) : isolated(reason ?? outcome),
  }));
}

function executorTable(row) {
  const rows = answersOf(row).map(({ executor, outcome, answer }) => [isolated(executor), kindTag(outcome), answer]);
  return table(["Executor", "Outcome", "Answer"], rows);
}

function earlierAnswer({ before, kind }) {
  return [" ", isolated(before.reason ?? ""), make("div", { class: kind === "pass" && "mended" }, difference(before.lines))];
}

// The difference shows a short value whole, and of a long one or a document only what differs.
function wholeValue(json, { lines = [] }) {
  const isShown = json?.length <= 200 && lines.some(([name]) => name === "actual" || name === "answer");
  return json && !isShown && lines.length > 0 && textBlock(json.startsWith('"') ? JSON.parse(json) : json);
}

function tagList(tags) {
  return tags.map((tag) => [make("a", { href: fragmentFor({ q: tag.includes(" ") ? `tag="${tag}"` : `tag=${tag}` }) }, isolated(tag)), " "]);
}

function stderrOf({ stderr, sharesStderr }) {
  const caveat = sharesStderr && make("small", {}, "Written by the process around this test, perhaps for another.");
  return stderr && [caveat, textBlock(stderr)];
}

function reproOf({ repro, reproIsLong }) {
  const why = reproIsLong && make("small", {}, "The test does not fit on one line. `testdriver repro` reads it from the run's record.");
  return (repro || why) && [why, repro && copyable(repro)];
}

function knownIssue({ reason, link }) {
  const safe = /^https?:\/\//i.test(link);
  return [isolated(reason || "listed"), " ", link && (safe ? make("a", { href: link, rel: "noreferrer" }, isolated(link)) : isolated(link))];
}

function copyable(line) {
  const block = textBlock(line);
  const copy = async ({ target }) => {
    try {
      await navigator.clipboard.writeText(line);
      target.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(block);
      target.textContent = "Selected";
    }
  };
  return make("div", { class: "copyable" }, block, make("button", { type: "button", "aria-live": "polite", onclick: copy }, "Copy"));
}

function invisibleNames(row) {
  const characters = new Set([row.label, row.input, row.expected, row.actual].join(""));
  return [...characters].filter(isInvisible).slice(0, 12).map(nameOf).join("; ");
}

export function detail(row) {
  const group = run.groups[row.group];
  const was = row.before;
  return fieldList(
    [
      ["Note", row.note && isolated(row.note)],
      ["Tags", row.tags && tagList(row.tags)],
      ["Input", row.input && jsonText(row.input)],
      ["Expected", row.expected !== row.actual && wholeValue(row.expected, row)],
      ["Actual", wholeValue(row.actual, row)],
      ["Comparison", row.compare && jsonText(row.compare)],
      ["Invisible", invisibleNames(row)],
      ["Reason", row.reason && (row.reason.includes("\n") || row.reason.length > 200) && textBlock(row.reason)],
      ["Known issue", row.known !== undefined && knownIssue(run.known[row.known])],
      ["Group", group && make("a", { href: `#group=${row.group}` }, isolated(group))],
      ["Baseline", was && [kindTag(was.outcome), earlierAnswer(row)]],
      ["Executors", row.answers && executorTable(row)],
      ["Traceback", row.traceback && textBlock(row.traceback)],
      ["Steps", row.steps && stepList(row)],
      ["Timeline", ownTimeline(row)],
      ...Object.entries(row.details ?? {}).map(([name, value]) => [name.replaceAll("_", " "), structured(value)]),
      ["Printed", row.printed && textBlock(row.printed)],
      ["Stderr", stderrOf(row)],
      ["Time", row.seconds !== undefined && durationText(row.seconds)],
      ["Reproduce", reproOf(row)],
      ["Link", make("a", { href: linkTo(row) }, "This test alone")],
    ],
    "detail",
  );
}

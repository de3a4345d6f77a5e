// Makes the viewer's rows from a site's tests and answers.
import { fragmentFor, linkTo } from "../../reports/html/viewer/address.js";
import { knownIssue } from "../../reports/html/viewer/detail.js";
import { kindTag, make } from "../../reports/html/viewer/dom.js";
import { simpleDifference, valueLines } from "../../reports/html/viewer/recorded.js";
import { isolated, jsonText, spelled } from "../../reports/html/viewer/text.js";
import { answerAt, columnOf, groupsOf, isFailure, kindAt } from "./columns.js";
import { matchingOf, testAt } from "./lists.js";
import { catalog } from "./packs.js";

const NAMES_IN_A_ROW = 8;
const MOST_EARLIER_STEPS = 20;

export function dayText(time) {
  return new Date(time * 1000).toISOString().slice(0, 10);
}

export function executorLink(column) {
  return [
    make("a", { href: column.page }, make("b", {}, isolated(column.implementation))),
    " ",
    make("bdi", { class: "version" }, column.version),
    column.partial && [" ", make("span", { class: "tag", "data-tone": "neutral" }, "partial")],
  ];
}

function linesOf(answer, expected, kind) {
  if (kind === "pass") return valueLines("answer", answer.actual ?? expected);
  return answer.lines ?? (answer.actual && simpleDifference(expected, answer.actual));
}

// The time of the first run from which this executor has failed the test without a break.
async function failingSinceRun(column, index) {
  const earlier = await columnOf(column.executor, column.position - 1);
  if (!earlier) return (await answerAt(column, index)).since ?? column.time;
  const matching = await matchingOf(column.list, earlier.list);
  const place = matching.hasOtherInput(index) ? -1 : matching.at(index);
  return isFailure(earlier.letters[place]) ? failingSinceRun(earlier, place) : column.time;
}

// `places` has an entry for each executor, the newest version first. A version that did not run the test says nothing.
async function failingSince(own, places) {
  const day = dayText(await failingSinceRun(own.column, own.index));
  const family = places.slice(places.indexOf(own)).filter(({ column }) => column.implementation === own.column.implementation);
  const measured = family.filter(({ column, index }) => index >= 0 && kindAt(column, index) !== "not_run");
  if (!own.column.version || (measured.length === 1 && family.length === 1)) return `Failing since the run of ${day}`;
  const end = measured.findIndex(({ column, index }) => !isFailure(column.letters[index]));
  const [first, before] = end < 0 ? [measured.at(-1)] : [measured[end - 1], measured[end]];
  const bound = before ? `(${kindAt(before.column, before.index).replace("_", " ")} in ${before.column.version})` : "or earlier";
  return `Failing since ${first.column.version} ${bound}; this version since the run of ${day}`;
}

async function groupLinkOf(column, index, suite, label) {
  const group = (await groupsOf(column)).get(index);
  const at = column.position < column.figures.length - 1 && column.time;
  return group !== undefined && linkTo({ suite, of: column.name, at, group, like: spelled(label) }, group);
}

async function answerEntry(own, places, test, suite) {
  const { column, index } = own;
  const [answer, outcome] = [await answerAt(column, index), kindAt(column, index)];
  const hasFailed = isFailure(column.letters[index]);
  const remarks = [
    answer.reason && (answer.lines || answer.actual) && isolated(answer.reason),
    hasFailed && (await failingSince(own, places)),
    answer.issue && ["Known issue: ", knownIssue({ reason: answer.issue[0], link: answer.issue[1] })],
    hasFailed && ["Like: ", await groupLinkOf(column, index, suite, test.label)],
  ];
  return {
    title: executorLink(column),
    outcome,
    actual: answer.actual,
    reason: answer.reason ?? (outcome === "pass" ? "As expected" : undefined),
    lines: (outcome !== "pass" || answer.actual) && linesOf(answer, outcome === "fail" ? test.expected : undefined, outcome)?.filter(([name]) => !["expected", "nearest"].includes(name)),
    remarks: remarks.filter(Boolean).map((remark) => make("small", {}, remark)),
  };
}

// Where each column has just this test. The position is -1 if it does not.
async function placesOfTest(columns, list, index) {
  return Promise.all(columns.map(async (column) => ({ column, index: (await matchingOf(list, column.list)).sameAt(index) })));
}

async function oneColumnFields({ column, index }, test, suite) {
  const [answer, kind] = [await answerAt(column, index), kindAt(column, index)];
  return {
    kind,
    actual: answer.actual,
    reason: answer.reason,
    lines: linesOf(answer, test.expected, kind),
    issue: answer.issue && { reason: answer.issue[0], link: answer.issue[1] },
    groupLink: await groupLinkOf(column, index, suite, test.label),
  };
}

function manyColumnFields(places) {
  const ran = places.filter(({ index }) => index >= 0).map(({ column, index }) => ({ name: column.name, kind: kindAt(column, index) }));
  const short = ran.filter(({ kind }) => kind !== "pass");
  const tags = short.slice(0, NAMES_IN_A_ROW).map(({ name, kind }) => [make("span", { class: "tag", "data-kind": kind }, isolated(name), `: ${kind.replace("_", " ")}`), " "]);
  return {
    badge: short.length ? make("span", { class: "tag quiet" }, `${ran.length - short.length} of ${ran.length} pass`) : kindTag("pass"),
    gist: [tags, short.length > NAMES_IN_A_ROW && `and ${short.length - NAMES_IN_A_ROW} more`],
  };
}

async function changeFields({ column, change, old, oldIndex, was }) {
  const remarks = [catalog.changeWords[change], was && `was ${was.replace("_", " ")}`];
  if (oldIndex < 0 || column === old) return { remarks };
  const answer = await answerAt(old, oldIndex);
  const lines = linesOf(answer, (await testAt(old.list, oldIndex)).described().expected, was);
  const name = old.name === column.name ? `On ${dayText(old.time)}` : old.name;
  return { remarks, before: { name, outcome: was, reason: answer.reason, lines } };
}

// The steps that ran before a step of a sequence. They have outcomes only if the list is about one executor.
async function stepsBefore(listed, column) {
  const steps = [];
  const { sequence } = listed.annotation;
  for (let index = listed.index - 1; listed.recorded[2] && sequence && index >= 0; index--) {
    const step = await testAt(listed.list, index);
    if (step.annotation.sequence !== sequence) break;
    if (!step.annotation.skip) steps.push(step);
  }
  const entry = async (step) => {
    const { label, input, expected } = step.described();
    const outcome = column && kindAt(column, step.index);
    return { label, input: input ?? "{}", outcome, answer: column && ((await answerAt(column, step.index)).actual ?? (outcome === "pass" && expected)) };
  };
  const changing = steps.filter((step) => !step.annotation.only_reads);
  return steps.length > 0 && { earlierCount: steps.length, earlier: await Promise.all(changing.slice(0, MOST_EARLIER_STEPS).reverse().map(entry)) };
}

// `shown` are the columns that the list is about. `everyColumn` gives all of the suite, for the row once it is open.
export async function rowOf(item, shown, everyColumn, suite) {
  const { list } = item.column;
  const listed = await testAt(list, item.index);
  const test = listed.described();
  const isAlone = shown.length === 1;
  return {
    ...test,
    key: `${list.id}.${item.index}`,
    link: fragmentFor({ suite, label: spelled(test.label) }),
    place: test.input && make("span", { class: "preview" }, jsonText(test.input.slice(0, 200))),
    tagLinks: listed.tags.map((tag) => linkTo({ suite, tag }, tag)),
    ...(isAlone ? await oneColumnFields(item, test, suite) : manyColumnFields(await placesOfTest(shown, list, item.index))),
    ...(item.change && (await changeFields(item))),
    async more() {
      // Earlier tests were only matched with those of the run after them.
      const isMatched = ({ list: other }) => other === list || [list.id, other.id].sort().join(" ") in catalog.matchings;
      const places = await placesOfTest((await everyColumn()).filter(isMatched), list, item.index);
      const answers = await Promise.all(places.filter(({ index }) => index >= 0).map((own) => answerEntry(own, places, test, suite)));
      return { answers: answers.length ? answers : undefined, ...(await stepsBefore(listed, isAlone && item.column)) };
    },
  };
}

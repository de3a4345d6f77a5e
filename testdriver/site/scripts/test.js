// One test, with every executor's answer.
import { kindTag, make } from "../../reports/html/scripts/dom.js";
import { isolated, jsonText, textBlock } from "../../reports/html/scripts/text.js";
import { answerTo, testCalled } from "./packs.js";
import { executorLink, FAILING_KINDS, linkTo, plainValue, whatWentWrong } from "./parts.js";

// A text is shown as it reads. A number stays as it is written, which parsing it would not promise.
function inputFields(json) {
  const fields = JSON.parse(json, (_, value, context) => (typeof value === "number" && JSON.rawJSON ? JSON.rawJSON(context.source) : value));
  if (typeof fields === "string") return [["input", textBlock(fields)]];
  return Object.entries(fields).map(([name, value]) => [name, plainValue(JSON.stringify(value))]);
}

function question(test) {
  const mustFail = /^"(reject|error)/.test(test.compare ?? "");
  const fields = [
    ["note", test.note && isolated(test.note)],
    ...inputFields(test.input),
    ["expected", test.expected === undefined ? mustFail && "The input must be refused." : plainValue(test.expected)],
    ["compared by", test.compare && !(mustFail && test.expected === undefined) && jsonText(test.compare)],
  ];
  const pairs = fields.filter(([, value]) => value).map(([name, value]) => [make("dt", {}, isolated(name)), make("dd", {}, value)]);
  return make("dl", { class: "card question" }, pairs);
}

// The oldest version from which this one's implementation has failed without a break.
function failingSince(row, rows) {
  const family = rows.filter((other) => other.column.implementation === row.column.implementation);
  const older = family.slice(0, family.indexOf(row) + 1);
  const start = older.findLastIndex((other) => !FAILING_KINDS.includes(other.answer.kind)) + 1;
  const day = new Date(row.answer.since * 1000).toISOString().slice(0, 10);
  if (older.length === 1) return `Failing since the run of ${day}`;
  return `Failing since ${older[start].column.version}${start ? "" : " or earlier"}; this version since the run of ${day}`;
}

function answerRow(row, rows, suite) {
  const { column, answer } = row;
  const [reason, link] = answer.issue ?? [];
  const passed = answer.actual === undefined ? make("span", { class: "none" }, isolated(answer.reason ?? "As expected")) : plainValue(answer.actual);
  return make(
    "li",
    {},
    make("div", {}, executorLink(column), " ", kindTag(answer.kind), answer.since !== undefined && make("small", {}, failingSince(row, rows))),
    make(
      "div",
      {},
      answer.kind === "pass" ? passed : whatWentWrong(answer),
      answer.issue && make("small", {}, "Known issue: ", isolated(reason), " ", link && make("a", { href: link, rel: "noreferrer" }, isolated(link))),
      answer.group !== undefined && make("small", {}, "Like: ", linkTo({ suite, of: column.name, group: column.groups[answer.group] }, column.groups[answer.group])),
    ),
  );
}

export async function testView(lists, { suite, label }, order) {
  const rows = [];
  for (const list of lists) {
    const test = await testCalled(list, label);
    if (!test) continue;
    const tags = Object.keys(list.features).filter((tag) => list.features[tag].some(([start, end]) => start <= test.index && test.index < end));
    rows.push(...(await Promise.all(list.columns.map(async (column) => ({ column, test, tags, answer: await answerTo(test, column) })))));
  }
  rows.sort((a, b) => order.indexOf(a.column.name) - order.indexOf(b.column.name));
  // In other data, the label may stand for another test.
  const variants = [...Map.groupBy(rows, ({ test }) => JSON.stringify([test.input, test.expected, test.compare])).values()];
  const tags = [...new Set(rows.flatMap((row) => row.tags))];
  const section = (own) =>
    make("section", {}, question(own[0].test), make("ul", { class: "card rows answers" }, own.map((row) => answerRow(row, own, suite))));
  return [
    make(
      "div",
      { class: "intro" },
      make("h1", {}, isolated(label)),
      make("p", { class: "chips" }, linkTo({ suite }, suite), tags.map((tag) => linkTo({ suite, tag }, tag))),
      variants.length > 1 && make("p", { class: "hint" }, `The implementations ran different data, in which this label stands for ${variants.length} tests.`),
    ),
    variants.length ? variants.map(section) : make("p", {}, "No such test was published."),
  ];
}

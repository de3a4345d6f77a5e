// The tests of a suite, a feature or a failure group, with how each executor does on them.
import { make, numberText } from "../../reports/html/scripts/dom.js";
import { isolated } from "../../reports/html/scripts/text.js";
import { answerTo, catalog, testAt } from "./packs.js";
import { executorLink, linkTo, whatWentWrong } from "./parts.js";

const TESTS_ON_A_PAGE = 40;
const NAMES_IN_A_ROW = 8;

function indicesIn(list, tag) {
  const last = list.blocks.at(-1);
  const whole = [[0, last.start + last.count]];
  const ranges = tag === undefined ? whole : Object.hasOwn(list.features, tag) ? list.features[tag] : [];
  return ranges.flatMap(([start, end]) => Array.from({ length: end - start }, (_, at) => start + at));
}

function shareText(share) {
  const shown = share > 0 && share < 1 ? Math.min(Math.max(share, 0.001), 0.999) : share;
  return `${Number((shown * 100).toFixed(1))}%`;
}

function standingRow({ column, counts }, total, { suite, tag }) {
  const kinds = Object.values(catalog.kinds).filter((kind) => counts[kind]);
  const meter = kinds.map((kind) => make("i", { "data-kind": kind, style: `flex-grow:${counts[kind]}` }));
  const tallies = kinds.map((kind) => {
    const link = linkTo({ suite, tag, of: column.name, kind }, `${numberText(counts[kind])} ${kind.replace("_", " ")}`);
    link.dataset.kind = kind;
    return [link, " "];
  });
  const share = make("div", {}, make("b", {}, shareText((counts.pass ?? 0) / total)), make("span", { class: "meter" }, meter));
  const name = make("th", { scope: "row" }, executorLink(column), make("small", {}, isolated(column.told)));
  return make("tr", {}, name, make("td", { class: "overall" }, share, make("small", {}, tallies)));
}

function standingsTable(columns, indices, filters) {
  const counted = columns.map((column) => {
    const counts = {};
    for (const index of indices) counts[column.kindAt(index)] = (counts[column.kindAt(index)] ?? 0) + 1;
    return { column, counts };
  });
  counted.sort((a, b) => (b.counts.pass ?? 0) - (a.counts.pass ?? 0));
  const rows = counted.map((each) => standingRow(each, indices.length, filters));
  return make("div", { class: "card" }, make("table", { class: "ranking" }, make("tbody", {}, rows)));
}

async function testRow(list, index, columns, filters) {
  const test = await testAt(list, index);
  const title = make("div", {}, linkTo({ suite: filters.suite, label: test.label }, test.label), make("small", { class: "preview" }, isolated(test.input.slice(0, 200))));
  const short = columns.filter((column) => column.kindAt(index) !== "pass");
  if (!short.length) return make("li", {}, title, make("div", {}, make("span", { class: "tag", "data-kind": "pass" }, columns.length > 1 ? "all pass" : "pass")));
  if (columns.length === 1) {
    const shown = whatWentWrong(await answerTo(test, columns[0])).filter(Boolean);
    return make("li", {}, title, make("div", {}, shown.length ? shown : columns[0].kindAt(index).replace("_", " ")));
  }
  const tags = short.slice(0, NAMES_IN_A_ROW).map((column) => make("span", { class: "tag", "data-kind": column.kindAt(index), title: column.kindAt(index) }, isolated(column.name)));
  return make("li", {}, title, make("div", {}, tags, short.length > NAMES_IN_A_ROW && `and ${short.length - NAMES_IN_A_ROW} more`));
}

function chosenTests(indices, columns, { kind, group }) {
  // A link names a group by its description, since its position changes from one publish to the next.
  if (group !== undefined) return columns[0].members.filter((_, number) => columns[0].groups[number] === group).flat();
  if (kind === "all") return indices;
  if (kind) return indices.filter((index) => columns.some((column) => column.kindAt(index) === kind));
  return indices.filter((index) => columns.some((column) => column.kindAt(index) !== "pass"));
}

function pageLinks(filters, page, count) {
  const pages = Math.ceil(count / TESTS_ON_A_PAGE);
  const step = (to, text) => to >= 1 && to <= pages && linkTo({ ...filters, page: to }, text);
  return pages > 1 && make("p", { class: "pages" }, step(page - 1, "Previous"), `Page ${page} of ${numberText(pages)}`, step(page + 1, "Next"));
}

async function listSection(list, filters) {
  const columns = list.columns.filter((column) => !filters.of || column.name === filters.of);
  const indices = indicesIn(list, filters.tag);
  if (!columns.length || !indices.length) return null;
  const chosen = chosenTests(indices, columns, filters);
  const page = Math.max(1, Math.floor(filters.page) || 1);
  const shown = chosen.slice((page - 1) * TESTS_ON_A_PAGE, page * TESTS_ON_A_PAGE);
  const rows = await Promise.all(shown.map((index) => testRow(list, index, columns, filters)));
  const { suite, tag, of, kind, group } = filters;
  const choices = [
    linkTo({ suite, tag, of }, "Not passed", !kind && group === undefined),
    kind && kind !== "all" && linkTo(filters, kind.replace("_", " "), true),
    linkTo({ suite, tag, of, kind: "all" }, `All ${numberText(indices.length)}`, kind === "all"),
    of && linkTo({ suite, tag }, "Every implementation"),
  ];
  return make(
    "section",
    {},
    standingsTable(columns, indices, filters),
    make("h2", { style: "margin-top:1.5rem" }, `${numberText(chosen.length)} ${chosen.length === 1 ? "test" : "tests"}`, group !== undefined && [": ", isolated(group)]),
    make("p", { class: "chips" }, choices),
    make("ul", { class: `card rows${columns.length === 1 ? " answers" : ""}` }, rows),
    pageLinks(filters, page, chosen.length),
  );
}

export async function listView(lists, filters) {
  const { suite, tag, of } = filters;
  const tags = [...new Set(lists.flatMap((list) => Object.keys(list.features)))];
  const features = make("p", { class: "chips" }, tags.map((own) => linkTo({ suite, tag: own, of }, own, own === tag)));
  const sections = (await Promise.all(lists.map((list) => listSection(list, filters)))).filter(Boolean);
  return [
    make(
      "div",
      { class: "intro" },
      make("h1", {}, tag === undefined ? isolated(suite) : [linkTo({ suite, of }, suite), "/", isolated(tag)]),
      tags.length > 0 && make("details", {}, make("summary", { class: "hint" }, `${tags.length} features`), features),
      sections.length > 1 && make("p", { class: "hint" }, `The implementations ran ${sections.length} different lists of tests.`),
    ),
    sections.length ? sections : make("p", {}, "No such tests were published."),
  ];
}

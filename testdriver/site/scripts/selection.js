// The site as a source for the viewer. docs/reference/site.md lists its filters.
import { linkTo } from "../../reports/html/viewer/address.js";
import { byId, make, numberText } from "../../reports/html/viewer/dom.js";
import { membersOf } from "../../reports/html/viewer/json.js";
import { notice } from "../../reports/html/viewer/list.js";
import { isolated } from "../../reports/html/viewer/text.js";
import { changesBetween } from "./changes.js";
import { allAnswers, columnAt, columnOf, groupsOf, kindAt, placesIn } from "./columns.js";
import { changesHeading, standingsHeading } from "./heading.js";
import { matchingOf, placesOfLabel, testAt } from "./lists.js";
import { catalog } from "./packs.js";
import { rowOf } from "./rows.js";

const suites = new Map(catalog.suites);

function showTitle({ suite, tag, label }) {
  const last = label ?? tag;
  byId("results-title").replaceChildren(make("span", {}, last ? [linkTo({ suite }, suite), " / ", isolated(last)] : isolated(suite ?? "Suites")));
  document.title = [last, suite ?? "Suites", catalog.title].filter(Boolean).join(" · ");
}

// A link to a group, a known issue or a reason names one of its tests, `like`, by which it is found again.
async function followExample(column, filters, notices) {
  const { suite, of, at, group, like, kind } = filters;
  const groups = await groupsOf(column);
  if (group === undefined ? like === undefined : [...groups.values()].includes(group)) return filters;
  const [index] = like === undefined ? [] : await placesOfLabel(column.list, like);
  if (group === undefined && kindAt(column, index) === kind) return filters;
  const gone = `These results do not have the ${group === undefined ? "reason" : "failure group"} that the link was made for. `;
  if (group !== undefined && groups.has(index)) {
    notices.push(notice("other-group", gone, "Its example is now in the group below."));
    return { suite, of, at, group: groups.get(index) };
  }
  notices.push(notice("other-group", gone, like === undefined ? "These tests do not pass now." : "This is what became of its example."));
  return { suite, of, at, label: like };
}

async function narrower(column, { group, like }) {
  if (group !== undefined) {
    const groups = await groupsOf(column);
    return (index) => groups.get(index) === group;
  }
  if (like === undefined) return () => true;
  const [answers, [example]] = await Promise.all([allAnswers(column), placesOfLabel(column.list, like)]);
  const reasonAt = (index) => JSON.stringify(answers.get(index)?.issue ?? answers.get(index)?.mark);
  const reason = reasonAt(example);
  return (index) => reasonAt(index) === reason;
}

// A test stands once, however many lists have it.
async function distinctTests(chosen) {
  const items = [];
  const taken = new Map();
  for (const [list, own] of Map.groupBy(chosen, ({ column }) => column.list)) {
    const earlier = await Promise.all(Array.from(taken, async ([other, places]) => [await matchingOf(list, other), places]));
    const places = new Set(own.flatMap(({ indices }) => indices));
    for (const index of own.length > 1 ? Int32Array.from(places).sort() : places) {
      if (!earlier.some(([matching, others]) => others.has(matching.sameAt(index)))) items.push({ column: own[0].column, index });
    }
    taken.set(list, places);
  }
  return items;
}

async function selectTests(columns, filters) {
  const { kind, label, q } = filters;
  const places = new Map(await Promise.all(columns.map(async (column) => [column, await placesIn(column, filters)])));
  // The tests that pass everywhere would bury the rest, so they are listed only for a search, or if there is no other.
  const allPass = () => columns.every((column) => places.get(column).every((index) => kindAt(column, index) === "pass"));
  const listsAll = label !== undefined || q?.trim() || allPass();
  const wanted = kind ?? (listsAll ? "all" : undefined);
  const isWanted = (own) => wanted === "all" || (wanted ? own === wanted : own !== "pass");
  const standing = async (column) => {
    const isAmong = await narrower(column, filters);
    const [counts, indices] = [{}, []];
    for (const index of places.get(column)) {
      const own = kindAt(column, index);
      counts[own] = (counts[own] ?? 0) + 1;
      if (isWanted(own) && isAmong(index)) indices.push(index);
    }
    return { column, counts, indices, total: places.get(column).length };
  };
  const standings = await Promise.all(columns.map(standing));
  const kinds = [...new Set(Object.values(catalog.kinds))].filter((own) => own === kind || standings.some(({ counts }) => counts[own]));
  const groups = columns.length === 1 ? [...new Set((await groupsOf(columns[0])).values())] : [];
  byId("filters").elements.kind.options[0].text = listsAll ? "Any outcome" : "Not passed";
  return {
    items: await distinctTests(standings),
    heading: label === undefined && standingsHeading(standings, filters),
    menus: { kind: [["all", "All tests"], ...kinds.map((own) => [own, own.replace("_", " ")])], group: groups.map((group) => [group, group]) },
  };
}

async function selectChanges(old, column, filters) {
  const changes = await changesBetween(old, column, filters);
  const counted = ([change, own]) => [change, `${catalog.changeWords[change]} (${numberText(own.length)})`];
  const groups = new Set(changes.map(({ group }) => group).filter(Boolean));
  return {
    items: changes.filter((item) => ["change", "was", "now", "group"].every((name) => !filters[name] || item[name] === filters[name])),
    heading: changesHeading(old, column, changes, filters),
    menus: { change: Array.from(Map.groupBy(changes, ({ change }) => change), counted), group: Array.from(groups, (group) => [group, group]) },
  };
}

function nothingToList(filters, ...why) {
  const heading = make("p", { class: "chips" }, Array.from(suites.keys(), (suite) => linkTo({ suite }, suite)));
  return { filters, heading, menus: {}, fieldNames: [], notices: [why.length > 0 && notice("gone", why)] };
}

function sharedMenus(executors, columns, { of }) {
  const names = executors.map(({ name }) => [name, name]);
  const tags = [...new Set(columns.flatMap(({ list }) => Object.keys(list.features)))].sort();
  return {
    suite: suites.size > 1 ? Array.from(suites.keys(), (suite) => [suite, suite]) : [],
    tag: tags.map((tag) => [tag, tag]),
    of: names.length > 1 ? names : [],
    from: of && names.length > 1 ? names : [],
  };
}

async function select(asked) {
  let filters = { ...asked, suite: asked.suite ?? (suites.size === 1 ? catalog.suites[0][0] : undefined) };
  showTitle(filters);
  const executors = suites.get(filters.suite);
  byId("filters").hidden = !executors;
  if (!executors) return filters.suite ? nothingToList({}, "The site has no suite ", isolated(filters.suite), ".") : nothingToList({});
  const named = {};
  for (const [name, time] of [["of", filters.at], ["from", filters.then]].filter(([name]) => filters[name] && filters.of)) {
    const executor = executors.find((own) => own.name === filters[name]);
    named[name] = executor && (await columnAt(executor, time));
    if (!named[name]) return nothingToList(filters, "The site has no such results of ", isolated(filters[name]), " for this suite.");
  }
  const everyColumn = async () => (await Promise.all(executors.map((executor) => columnOf(executor)))).filter(Boolean);
  const columns = named.of ? [named.of] : await everyColumn();
  const notices = [];
  if (named.of && !named.from) filters = await followExample(named.of, filters, notices);
  const { items, heading, menus } = await (named.from ? selectChanges(named.from, named.of, filters) : selectTests(columns, filters));
  const isGone = filters.label !== undefined && !items.length;
  if (isGone) notices.push(notice("gone", "The test ", isolated(filters.label), " is gone: the newest results have no test with its label."));
  if (filters.tag && !columns.some(({ list }) => Object.hasOwn(list.features, filters.tag))) {
    notices.push(notice("gone", "The newest results have no feature ", isolated(filters.tag), "."));
  }
  if (filters.label !== undefined && items.length > 1) notices.push(notice("other-input", "The implementations ran different data, in which this label stands for different tests."));
  return {
    filters,
    heading,
    notices,
    count: isGone ? undefined : items.length,
    opensAll: filters.label !== undefined,
    rows: (start, end) => Promise.all(items.slice(start, end).map((item) => rowOf(item, columns, everyColumn, filters.suite))),
    menus: { ...sharedMenus(executors, columns, filters), ...menus },
    fieldNames: ["label", "tag", ...(items.length ? membersOf((await testAt(items[0].column.list, items[0].index)).input ?? "{}").keys() : [])],
  };
}

// The filters that lose their meaning when a control changes.
const DEPENDENTS = { of: ["at", "then", "group", "like"], from: ["at", "then", "kind", "change", "was", "now", "group", "like"], kind: ["like"], group: ["like"], change: ["was", "now"] };

export const siteSource = {
  select,
  refined(filters, name, value) {
    if (name === "suite") return { suite: value };
    const dropped = ["label", "page", ...(DEPENDENTS[name] ?? []), ...(name === "of" && !value ? ["from", "change", "was", "now"] : [])];
    return { ...Object.fromEntries(Object.entries(filters).filter(([own]) => !dropped.includes(own))), [name]: value };
  },
  cleared: ({ suite }) => ({ suite }),
};

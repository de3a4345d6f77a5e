// A *column* is one executor's results for one suite: its newest, or those that stood at an earlier time.
import { searched } from "../../reports/html/viewer/search.js";
import { blockAt, listCalled, placesOfLabel, placesOfTag, testsOfBlock } from "./lists.js";
import { catalog, packPart, remembered } from "./packs.js";

export function isFailure(letter) {
  return catalog.failures.includes(letter?.toLowerCase());
}

// It is undefined for results of which only the counts were kept.
export async function columnOf(executor, position = executor.figures.length - 1) {
  const [time, id] = executor.figures[position] ?? [];
  const results = catalog.results[id];
  if (!results?.tests) return undefined;
  const [list, letters] = await Promise.all([listCalled(results.tests), packPart(id)]);
  return { ...executor, ...results, executor, position, time, id, list, letters };
}

export function columnAt(executor, time) {
  return columnOf(executor, time ? executor.figures.findLastIndex(([first]) => first <= Number(time)) : undefined);
}

export function kindAt(column, index) {
  return catalog.kinds[column.letters[index]];
}

// The description of each failing test's group, by position.
export function groupsOf(column) {
  return remembered(`groups ${column.id}`, async () => {
    const groups = await packPart(column.id, 1);
    return new Map(groups.flatMap(([description, indices]) => indices.map((index) => [index, description])));
  });
}

function answersOfBlock(column, number) {
  return remembered(`answers ${column.id} ${number}`, async () => {
    const distinct = await packPart(`${column.id}-answers`, number);
    return new Map(distinct.flatMap(([answer, indices]) => indices.map((index) => [index, answer])));
  });
}

export async function answerAt(column, index) {
  return (await answersOfBlock(column, blockAt(column.list, index))).get(index) ?? {};
}

export function allAnswers(column) {
  return remembered(`answers ${column.id}`, async () => {
    const blocks = await Promise.all(column.list.blocks.map((_, number) => answersOfBlock(column, number)));
    return new Map(blocks.flatMap((answers) => [...answers]));
  });
}

async function allTests(list) {
  return remembered(`tests ${list.id}`, async () => (await Promise.all(list.blocks.map((_, number) => testsOfBlock(list, number)))).flat());
}

// The search of a list is the same for all its columns, and only the last one is kept.
async function foundInList(list, { tag, q }) {
  const [last, key] = [remembered(`search ${list.id}`, () => ({})), JSON.stringify([tag, q])];
  const tests = await allTests(list);
  if (last.key !== key) {
    const places = placesOfTag(list, tag);
    const found = searched(places.map((index) => tests[index]), q).map((test) => test.index);
    Object.assign(last, { key, tests, found, among: new Set(places), has: new Set(found) });
  }
  return { ...last };
}

// The positions of the tests that the label, the feature and the search choose. A search also reads the answers.
export async function placesIn(column, filters) {
  if (filters.label !== undefined) return placesOfLabel(column.list, filters.label);
  if (!filters.q?.trim()) return remembered(`tag ${column.list.id} ${filters.tag ?? ""}`, () => placesOfTag(column.list, filters.tag));
  const { tests, found, among, has } = await foundInList(column.list, filters);
  const answered = [];
  for (const [index, answer] of await allAnswers(column)) {
    if (!among.has(index) || has.has(index)) continue;
    const searchText = tests[index].searchTextWith(answer);
    answered.push(Object.create(tests[index], { searchText: { value: searchText } }));
  }
  return [...found, ...searched(answered, filters.q).map((test) => test.index)];
}

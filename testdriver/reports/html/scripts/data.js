// The page's data is gzipped JSON lines: a row for each listed test, between two lines about the run.
import { byId, gunzip } from "../viewer/dom.js";
import { characterNames } from "../viewer/text.js";

export const run = {};
const rowsByKey = new Map();

export async function loadRun() {
  const rows = (await gunzip(byId("data").textContent)).trimEnd().split("\n").map((line) => JSON.parse(line));
  Object.assign(run, rows.shift(), rows.pop());
  Object.assign(characterNames, run.names);
  const rank = (row) => run.kindOrder.indexOf(row.kind);
  run.rows = rows.sort((a, b) => rank(a) - rank(b) || a.section - b.section || a.index - b.index);
  for (const row of rows) rowsByKey.set(keyOf(row), row);
}

export function keyOf(row) {
  return `${row.section}.${row.index}`;
}

export function rowAt(key) {
  return rowsByKey.get(key);
}

function placeOfLabel(blocks, label) {
  const wanted = Array.from(label);
  let start = 0;
  for (const { count, columns } of blocks) {
    let places = wanted.length > columns.length ? [] : [...Array(count).keys()];
    for (const [at, column] of columns.entries()) {
      const characters = places.length ? Array.from(column) : [];
      places = places.filter((place) => characters[place] === (wanted[at] ?? "\n"));
    }
    if (places.length) return start + places[0];
    start += count;
  }
  return undefined;
}

// The outcome in each section that has a test of this label, listed or not. It is undefined if the page cannot tell.
// directory.py describes the data.
export async function outcomesOfLabel(label) {
  const packed = byId("directory").textContent;
  const directory = packed && JSON.parse(await gunzip(packed));
  if (!directory || label.length > directory.longest) return undefined;
  const places = directory.suites.map((blocks) => placeOfLabel(blocks, label));
  const outcomes = directory.sections.map(({ suite, codes }, section) => ({ section, outcome: directory.outcomes[codes[places[suite]]] }));
  return outcomes.filter(({ outcome }) => outcome);
}

// The page's data is gzipped JSON lines: a row for each listed test, between two lines about the run.
import { byId, gunzip } from "../viewer/dom.js";
import { RecordedTest, simpleDifference, valueLines } from "../viewer/recorded.js";
import { characterNames } from "../viewer/text.js";

export const run = {};
const rowsByKey = new Map();

// A test of a batch. brief_rows.py makes those.
class BriefRow extends RecordedTest {
  constructor(shared, [index, request, expected, annotation, actual, reason, lines]) {
    super([request, expected, annotation], run.sections[shared.section].compare);
    Object.assign(this, shared, { index, actual: actual || undefined, reason: reason || undefined, lines });
  }

  asRow() {
    const test = this.described();
    if (this.kind === "pass") {
      const actual = this.actual ?? test.expected;
      return { ...this, ...test, actual, lines: valueLines("answer", actual) };
    }
    const label = /^[\w@%+=:,./-]+$/.test(test.label) ? test.label : `'${test.label.replaceAll("'", `'"'"'`)}'`;
    const { repro } = run.sections[this.section];
    return { ...this, ...test, repro: repro && `${repro} ${label}`, lines: this.lines ?? simpleDifference(test.expected, this.actual) };
  }
}

export async function loadRun() {
  const lines = (await gunzip(byId("data").textContent)).trimEnd().split("\n").map((line) => JSON.parse(line));
  Object.assign(run, lines.shift(), lines.pop());
  const rows = lines.flatMap(({ batch, ...fields }) => batch?.map((test) => new BriefRow(fields, test)) ?? fields);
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

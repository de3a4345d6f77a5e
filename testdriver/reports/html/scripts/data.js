// The page's data is gzipped JSON lines: a row for each listed test, between two lines about the run.
import { byId } from "./dom.js";

export const run = {};
const rowsByKey = new Map();

export async function loadRun() {
  const binary = atob(byId("data").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const rows = (await new Response(unpacked).text()).trimEnd().split("\n").map((line) => JSON.parse(line));
  Object.assign(run, rows.shift(), rows.pop());
  const rank = (row) => run.kindOrder.indexOf(row.kind);
  run.rows = rows.sort((a, b) => rank(a) - rank(b) || a.section - b.section || a.index - b.index);
  run.invisible = new Set(run.invisible);
  for (const row of rows) rowsByKey.set(keyOf(row), row);
}

function keyOf(row) {
  return `${row.section}.${row.index}`;
}

export function rowAt(key) {
  return rowsByKey.get(key);
}

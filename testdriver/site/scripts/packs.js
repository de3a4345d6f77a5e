// The site's data. A pack is a script that hands over a list of gzipped JSON values.
import { byId, make } from "../../reports/html/scripts/dom.js";

export const catalog = JSON.parse(byId("catalog").textContent);
const packs = new Map();
const waitingForPack = new Map();
const unpackedParts = new Map();

window.testdriverPack = (id, parts) => waitingForPack.get(id)(parts);

function remembered(cache, key, create) {
  if (!cache.has(key)) cache.set(key, create());
  return cache.get(key);
}

function loadPack(id) {
  return new Promise((resolve, reject) => {
    waitingForPack.set(id, resolve);
    const onerror = () => reject(new Error("A file of the site is missing. If it was just published, reload the page."));
    document.head.append(make("script", { src: `packs/${id}.js`, onerror }));
  });
}

export function packPart(id, number = 0) {
  return remembered(unpackedParts, `${id}/${number}`, async () => {
    const parts = await remembered(packs, id, () => loadPack(id));
    const bytes = Uint8Array.from(atob(parts[number]), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  });
}

// A column is one executor on one suite. Those that ran the same list of tests come together.
export function listsOf(suite) {
  const columns = new Map(catalog.suites).get(suite) ?? [];
  const lists = [...Map.groupBy(columns, (column) => column.tests)].sort((a, b) => b[1].length - a[1].length);
  return Promise.all(lists.map(async ([id, own]) => ({ id, ...(await packPart(id)), columns: await Promise.all(own.map(withKinds)) })));
}

async function withKinds(column) {
  const { kinds, groups } = await packPart(column.answers);
  return { ...column, members: groups, kindAt: (index) => catalog.kinds[kinds[index]] };
}

export async function testAt(list, index) {
  const block = list.blocks.findLastIndex((each) => each.start <= index);
  const rows = await packPart(`${list.id}-${block}`);
  const [label, input, expected, compare, note] = rows[index - list.blocks[block].start];
  return { index, block, label, input, expected: expected ?? undefined, compare, note };
}

export async function testCalled(list, label) {
  for (const [number, block] of list.blocks.entries()) {
    if (label < block.lowest || label > block.highest) continue;
    const at = (await packPart(`${list.id}-${number}`)).findIndex((row) => row[0] === label);
    if (at >= 0) return testAt(list, block.start + at);
  }
  return undefined;
}

export async function answerTo(test, column) {
  const answers = await packPart(column.answers, test.block + 1);
  return { kind: column.kindAt(test.index), ...answers[test.index] };
}

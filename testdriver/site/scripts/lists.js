// A list of tests: a suite as one or more executors ran it.
import { RecordedTest } from "../../reports/html/viewer/recorded.js";
import { spelled } from "../../reports/html/viewer/text.js";
import { catalog, packPart, packText, remembered } from "./packs.js";

class ListedTest extends RecordedTest {
  constructor(list, index, recorded) {
    super(recorded, list.compare);
    Object.assign(this, { list, index });
  }

  // Its features, which are more than its own tags.
  get tags() {
    const has = (ranges) => ranges.some(([start, end]) => start <= this.index && this.index < end);
    return Object.keys(this.list.features).filter((tag) => has(this.list.features[tag]));
  }
}

export function listCalled(id) {
  return remembered(`list ${id}`, async () => {
    const contents = await packPart(id);
    const last = contents.blocks.at(-1);
    return { id, ...contents, total: last.start + last.count };
  });
}

export function blockAt(list, index) {
  return list.blocks.findLastIndex((block) => block.start <= index);
}

export function testsOfBlock(list, number) {
  return remembered(`tests ${list.id} ${number}`, async () => {
    const texts = await Promise.all([0, 1, 2].map((part) => packText(`${list.id}-${number}`, part)));
    const [requests, expected, annotations] = texts.map((text) => text.split("\n"));
    return requests.map((request, at) => new ListedTest(list, list.blocks[number].start + at, [request, expected[at], annotations[at]]));
  });
}

export async function testAt(list, index) {
  const number = blockAt(list, index);
  return (await testsOfBlock(list, number))[index - list.blocks[number].start];
}

// An address spells the invisible characters of a label.
export async function placesOfLabel(list, label) {
  const wanted = spelled(label);
  const numbers = [...list.blocks.keys()].filter((number) => list.blocks[number].lowest <= wanted && wanted <= list.blocks[number].highest);
  const tests = (await Promise.all(numbers.map((number) => testsOfBlock(list, number)))).flat();
  return tests.filter((test) => spelled(test.label) === wanted).map((test) => test.index);
}

export function placesOfTag(list, tag) {
  const ranges = tag ? (Object.hasOwn(list.features, tag) ? list.features[tag] : []) : [[0, list.total]];
  const places = [];
  for (const [start, end] of ranges) for (let index = start; index < end; index++) places.push(index);
  return places;
}

// Finds the tests of one list in another. `at` gives -1 for a test that the other lacks.
export function matchingOf(list, other) {
  if (list === other) return { at: (index) => index, hasOtherInput: () => false, hasLostExpectation: () => false, sameAt: (index) => index };
  return remembered(`matching ${list.id} ${other.id}`, async () => {
    const isFirst = list.id < other.id;
    const pack = catalog.matchings[isFirst ? `${list.id} ${other.id}` : `${other.id} ${list.id}`];
    if (!pack) throw new Error("The site has not compared the tests of these two runs.");
    const matches = await packPart(pack);
    const places = new Int32Array(list.total).fill(-1);
    for (const [first, second, length] of matches.spans) {
      for (let step = 0; step < length; step++) places[(isFirst ? first : second) + step] = (isFirst ? second : first) + step;
    }
    const marked = (positions) => {
      const set = new Set(positions);
      return (index) => set.has(isFirst ? index : places[index]);
    };
    const [hasOtherInput, hasOtherExpectation] = [matches.other_input, matches.other_expectation].map(marked);
    const hasLostExpectation = marked(isFirst ? matches.only_second_expects : matches.only_first_expects);
    const sameAt = (index) => (hasOtherInput(index) || hasOtherExpectation(index) ? -1 : places[index]);
    return { at: (index) => places[index], hasOtherInput, hasLostExpectation, sameAt };
  });
}

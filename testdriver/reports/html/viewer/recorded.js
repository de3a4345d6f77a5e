// A test as the three lines that a record has of it: its request, its expected reply and its annotation.
// There may be half a million, so each is only taken apart as far as it is asked about.
import { membersOf, objectText } from "./json.js";
import { unescaped } from "./search.js";

const LABEL = /"label":("[^"\\]*(?:\\.[^"\\]*)*")/;
// What every test's lines have, and so a search must not find.
const BOILERPLATE = /"(?:label|result|tags|note)":|"test_type":"[^"]*"/g;

export class RecordedTest {
  // `suiteCompare` is the JSON of the comparison for a test that has none of its own.
  constructor(recorded, suiteCompare) {
    this.recorded = recorded;
    this.suiteCompare = suiteCompare;
  }

  get label() {
    return JSON.parse(LABEL.exec(this.recorded[1])[1]);
  }

  get input() {
    const members = membersOf(this.recorded[0]);
    members.delete("label");
    members.delete("test_type");
    return members.size ? objectText(members) : undefined;
  }

  get annotation() {
    return JSON.parse(this.recorded[2] || this.recorded[0]);
  }

  get tags() {
    return [this.annotation.tags].flat().filter((tag) => tag && typeof tag === "string");
  }

  get searchText() {
    return (this.text ??= this.searchTextWith(this));
  }

  searchTextWith({ actual, reason }) {
    const json = [...this.recorded, actual].join("\n").replace(BOILERPLATE, "");
    return [json, unescaped(json), reason].join("\n").toLowerCase();
  }

  // The fields of a row.
  described() {
    const wanted = membersOf(this.recorded[1]);
    const compare = wanted.get("compare") ?? this.suiteCompare;
    const { label, input, tags, annotation } = this;
    const note = typeof annotation.note === "string" ? annotation.note : undefined;
    return { label, input, tags, note, expected: wanted.get("result"), compare: compare === "null" ? undefined : compare };
  }
}

export function valueLines(name, json) {
  return json === undefined ? [] : [[name, `s${json.length > 400 ? `${json.slice(0, 400)}…` : json}`]];
}

// Lines for a difference that the page has none for. What lies between the common start and end is marked.
export function simpleDifference(expected, actual) {
  if (expected === undefined || actual === undefined) return [...valueLines("expected", expected), ...valueLines("actual", actual)];
  const [old, now] = [Array.from(expected), Array.from(actual)];
  let [start, end] = [0, 0];
  while (start < old.length && old[start] === now[start]) start++;
  while (start + end < Math.min(old.length, now.length) && old.at(-1 - end) === now.at(-1 - end)) end++;
  const part = (role, characters, limit) => [role + characters.slice(0, limit).join(""), ...(characters.length > limit ? ["w…"] : [])];
  const line = (name, role, own) => [
    name,
    ...(start > 100 ? ["w…"] : []),
    ...part("s", own.slice(Math.max(start - 100, 0), start), 100),
    ...part(role, own.slice(start, own.length - end), 200),
    ...part("s", own.slice(own.length - end), 100),
  ];
  return [line("expected", "o", old), line("actual", "n", now)];
}

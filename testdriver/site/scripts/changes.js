// The tests that differ between two columns. changes.py counts them by the same table, and explains its keys.
import { allAnswers, groupsOf, placesIn } from "./columns.js";
import { matchingOf } from "./lists.js";
import { catalog } from "./packs.js";

// A test that a selection lacks was not measured.
function letterAt(column, index) {
  if (index >= 0) return column.letters[index].toLowerCase();
  return column.isSelection ? "n" : "+";
}

function relationOf(old = {}, answer = {}) {
  if (old.mark && answer.mark && old.mark !== answer.mark) return "!";
  return old.limit < answer.limit ? ">" : "=";
}

export async function changesBetween(old, column, filters) {
  const [back, forth] = await Promise.all([matchingOf(column.list, old.list), matchingOf(old.list, column.list)]);
  const [oldAnswers, answers, oldGroups, groups] = await Promise.all([allAnswers(old), allAnswers(column), groupsOf(old), groupsOf(column)]);
  const changes = [];
  const add = (oldIndex, index) => {
    const [was, now] = [letterAt(old, oldIndex), letterAt(column, index)];
    let relation = index >= 0 && oldIndex >= 0 && back.hasOtherInput(index) ? "?" : "=";
    if (relation === "=" && was === now && catalog.withOwnAnswer.includes(now)) {
      relation = relationOf(oldAnswers.get(oldIndex), answers.get(index));
    } else if (was === "p" && now === "p" && back.hasLostExpectation(index)) {
      relation = "-";
    }
    const change = catalog.changes[was + now + relation];
    if (!change) return;
    const place = index >= 0 ? { column, index } : { column: old, index: oldIndex };
    changes.push({ ...place, change, old, oldIndex, was: catalog.kinds[was], now: relation === "-" ? "unchecked" : catalog.kinds[now], group: groups.get(index) ?? oldGroups.get(oldIndex) });
  };
  for (const index of await placesIn(column, filters)) add(back.at(index), index);
  for (const oldIndex of await placesIn(old, filters)) if (forth.at(oldIndex) < 0) add(oldIndex, -1);
  const byKind = Map.groupBy(changes, ({ change }) => change);
  // Tests without a group come last, so that a crash stands before the steps that it stopped.
  const largestFirst = (a, b) => !a[0].group - !b[0].group || b.length - a.length;
  const grouped = (own) => [...Map.groupBy(own, ({ group }) => group).values()].sort(largestFirst).flat();
  return Object.keys(catalog.changeWords).flatMap((kind) => grouped(byKind.get(kind) ?? []));
}

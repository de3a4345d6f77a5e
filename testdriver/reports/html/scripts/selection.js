// The report as a source for the viewer.
import { linkTo } from "../viewer/address.js";
import { copyable } from "../viewer/copying.js";
import { sideBySide } from "../viewer/detail.js";
import { folded, make, numberText, pluralText } from "../viewer/dom.js";
import { notice } from "../viewer/list.js";
import { searched } from "../viewer/search.js";
import { isolated } from "../viewer/text.js";
import { keyOf, run } from "./data.js";
import { addressOfGroup, addressOfTest, resolved } from "./links.js";
import { timelineOfTest } from "./timeline.js";

const MARKS = ["group", "known", "change", "agreement"];

// All filters but the search and the outcome. They suit a row, and a count of rows that were left out.
function chooser(filters) {
  const { executor, type } = filters;
  const inScope = run.sections.map(
    (section) => (!executor || section.executor.toWellFormed() === executor) && (!type || section.type.toWellFormed() === type),
  );
  const marks = MARKS.filter((name) => filters[name]);
  // A removed test is no part of this run, so it is listed only on request.
  return (row) => inScope[row.section] && (row.kind !== "removed" || filters.change) && marks.every((name) => String(row[name]) === filters[name]);
}

function hasOutcome(row, outcome) {
  return !outcome || (outcome === "flaky" ? row.flaky : row.kind === outcome);
}

function leftOutNotice(filters) {
  const counts = new Map();
  for (const part of run.leftOut.filter(chooser(filters))) {
    if (hasOutcome(part, filters.outcome)) counts.set(part.kind, (counts.get(part.kind) ?? 0) + part.count);
  }
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const kinds = Array.from(counts, ([kind, count]) => `${numberText(count)} ${kind.replaceAll("_", " ")}`).join(", ");
  const more = notice("left-out-count", `${numberText(total)} more (${kinds}) ${total === 1 ? "is" : "are"}`);
  return total > 0 && notice("left-out", "To keep the page small, ", more, " not listed or searched. ", make("code", {}, "testdriver results"), " prints every test.");
}

// The executor that a dispute's row stands for is named only if it stands alone.
function disputeFields(row, answers, { name, type }) {
  const role = { outlier: "outlier: ", one_right: "only right: " }[row.agreement];
  return {
    badge: make("span", { class: "tag quiet" }, run.agreements[row.agreement]),
    place: [role && [role, isolated(name), " · "], isolated(type)],
    gist: sideBySide(row.wanted, answers),
  };
}

function namedAnswers(row) {
  return row.answers?.map((answer) => ({ ...answer, name: run.sections[answer.section].name }));
}

function variantList(variants) {
  const item = (variant) => make("li", {}, copyable(sideBySide(variant.wanted, namedAnswers(variant)), variant.bugReport, "Copy bug report"));
  return folded(pluralText(variants.length, "variant"), () => make("ul", { class: "rows" }, variants.map(item)));
}

function presented(row, filters) {
  const section = run.sections[row.section];
  const answers = namedAnswers(row);
  return {
    ...row,
    answers,
    key: keyOf(row),
    link: addressOfTest(row),
    place: [isolated(section.name), " · ", isolated(section.type)],
    remarks: row.kind === "removed" ? [`was ${row.outcome}`] : [row.outcome, row.flaky && "flaky", run.changes[row.change]],
    issue: run.known[row.known],
    tagLinks: row.tags?.map((tag) => linkTo({ q: tag.includes(" ") ? `tag="${tag}"` : `tag=${tag}` }, tag)),
    groupLink: row.group && make("a", { href: addressOfGroup(row) }, isolated(run.groups[row.group])),
    more: () => ({ timeline: timelineOfTest(row), variantList: row.variants?.length > 0 && variantList(row.variants) }),
    ...(filters.agreement && disputeFields(row, answers, section)),
    ...(row.bugReport && { place: isolated(section.type), gist: sideBySide(row.wanted, answers) }),
  };
}

function fixedMenus() {
  const names = (key, shown) => {
    const choices = [...new Map(run.sections.map((section) => [section[key].toWellFormed(), section[shown]]))];
    return choices.length > 1 ? choices : [];
  };
  const marked = (key, entries) => {
    const used = new Set(run.rows.map((row) => String(row[key])));
    return Object.entries(entries).filter(([value]) => used.has(value));
  };
  return {
    executor: run.noun === "test" ? names("executor", "name") : [],
    type: names("type", "type"),
    group: marked("group", run.groups),
    known: marked("known", Object.fromEntries(Object.entries(run.known).map(([id, issue]) => [id, issue.reason]))),
    change: marked("change", run.changes),
    agreement: marked("agreement", run.agreements),
  };
}

export function reportSource() {
  const menus = fixedMenus();
  return {
    async select(asked) {
      const { filters, rows, notices } = await resolved(asked, chooser);
      const candidates = searched(rows ?? [], filters.q ?? "");
      const chosen = candidates.filter((row) => hasOutcome(row, filters.outcome));
      const counted = (outcome) => [outcome, `${outcome.replace("_", " ")} (${numberText(candidates.filter((row) => hasOutcome(row, outcome)).length)})`];
      return {
        filters,
        count: rows && chosen.length,
        noun: run.noun,
        rows: (start, end) => chosen.slice(start, end).map((row) => presented(row.asRow?.() ?? row, filters)),
        menus: { ...menus, outcome: run.outcomes.map(counted) },
        notices: [...notices, rows && !filters.test && leftOutNotice(filters)],
        fieldNames: run.fieldNames,
      };
    },
    refined(filters, name, value) {
      const controls = ["q", "outcome", "executor", "type", ...MARKS];
      return Object.fromEntries(controls.map((own) => [own, own === name ? value : filters[own]]));
    },
    cleared: () => ({}),
  };
}

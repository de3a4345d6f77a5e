// The list of tests. Only one page of it is ever in the document.
import { run } from "./data.js";
import { answersOf, detail } from "./detail.js";
import { difference, namedLine, namedLines } from "./diff.js";
import { byId, jumpTo, kindTag, make, numberText } from "./dom.js";
import { countLeftOut, fragmentFor, hasOutcome, inputMark, readFilters, rowsMatching } from "./filters.js";
import { completions } from "./search.js";
import { isolated, menuText } from "./text.js";

const PAGE_SIZE = 25;

export function gist(row) {
  const [line] = (row.reason ?? "").trim().match(/^.{0,200}/u);
  const reason = line && make("span", { class: "reason" }, isolated(line));
  return [reason, difference(row.lines)];
}

function allAnswers(row) {
  const answers = answersOf(row).map(({ executor, answer }) => namedLine(isolated(executor), answer));
  return make("span", { class: "difference" }, namedLines(row.wanted), answers);
}

function resultItem(row, open, sideBySide) {
  const { name, type } = run.sections[row.section];
  const remarks = row.kind === "removed" ? [`was ${row.outcome}`] : [row.outcome, row.flaky && "flaky", run.changes[row.change]];
  const isOutlier = sideBySide && row.agreement === "outlier";
  const title = make(
    "span",
    { class: "title clipped" },
    make("strong", {}, isolated(row.label)),
    remarks.filter(Boolean).map((remark) => make("span", { class: "tag quiet" }, remark)),
    make("small", {}, isOutlier && "outlier: ", (isOutlier || !sideBySide) && [isolated(name), " · "], isolated(type)),
    row.note && make("small", { class: "about" }, isolated(row.note.slice(0, 200))),
  );
  const answers = make("span", { class: "gist clipped" }, sideBySide ? allAnswers(row) : gist(row));
  const tag = sideBySide ? make("span", { class: "tag quiet" }, run.agreements[row.agreement]) : kindTag(row.kind);
  const item = make("details", { class: "result" }, make("summary", {}, tag, title, answers));
  item.addEventListener("toggle", () => item.append(detail(row)), { once: true });
  item.open = open;
  return item;
}

function showControls(filters, candidates) {
  const form = byId("filters");
  for (const option of [...form.elements.outcome.options].slice(1)) {
    option.dataset.name ??= option.text;
    option.text = `${option.dataset.name} (${numberText(candidates.filter((row) => hasOutcome(row, option.value)).length)})`;
  }
  for (const control of form.elements) {
    if (control.name && control.value !== (filters[control.name] ?? "")) control.value = filters[control.name] ?? "";
  }
  const offered = completions(filters.q ?? "", run.fieldNames);
  byId("field-names").replaceChildren(...offered.map((value) => make("option", { value })));
  byId("clear").hidden = !Object.keys(filters).length;
}

function showPager(filters, page, pages) {
  const link = (text, target) =>
    target >= 1 && target <= pages ? make("a", { href: fragmentFor({ ...filters, page: target }) }, text) : make("span", {}, text);
  byId("pager").replaceChildren(link("Previous", page - 1), `Page ${numberText(page)} of ${numberText(pages)}`, link("Next", page + 1));
  byId("pager").hidden = pages === 1;
}

function showLeftOut(counts) {
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const kinds = Array.from(counts, ([kind, count]) => `${numberText(count)} ${kind.replaceAll("_", " ")}`).join(", ");
  byId("left-out").hidden = !total;
  byId("left-out-count").textContent = `${numberText(total)} more (${kinds}) ${total === 1 ? "is" : "are"}`;
}

export function showResults() {
  const filters = readFilters();
  const candidates = rowsMatching(filters);
  const rows = candidates.filter((row) => hasOutcome(row, filters.outcome));
  const pages = Math.max(Math.ceil(rows.length / PAGE_SIZE), 1);
  const page = Math.min(Math.max(parseInt(filters.page) || 1, 1), pages);
  const shown = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  byId("list").replaceChildren(...shown.map((row) => resultItem(row, rows.length === 1, filters.agreement)));
  byId("matches").textContent = rows.length === 1 ? "1 test" : `${numberText(rows.length)} tests`;
  byId("other-input").hidden = !filters.input || rows.every((row) => inputMark(row) === filters.input);
  byId("gone").hidden = (!filters.group || filters.group in run.groups) && (!filters.known || filters.known in run.known);
  showLeftOut(filters.test && rows.length ? new Map() : countLeftOut(filters));
  showControls(filters, candidates);
  showPager(filters, page, pages);
}

function fillMenus(form) {
  const names = (key, shown) => [...new Map(run.sections.map((section) => [section[key].toWellFormed(), section[shown]]))];
  const marked = (key, entries) => {
    const used = new Set(run.rows.map((row) => String(row[key])));
    return Object.entries(entries).filter(([value]) => used.has(value));
  };
  const menus = {
    executor: names("executor", "name"),
    type: names("type", "type"),
    group: marked("group", run.groups),
    known: marked("known", Object.fromEntries(Object.entries(run.known).map(([id, issue]) => [id, issue.reason]))),
    change: marked("change", run.changes),
    agreement: marked("agreement", run.agreements),
  };
  for (const [name, choices] of Object.entries(menus)) {
    form.elements[name].append(...choices.map(([value, text]) => make("option", { value }, menuText(text.slice(0, 100)))));
    form.elements[name].hidden = choices.length < (["executor", "type"].includes(name) ? 2 : 1);
  }
}

export function followFilters() {
  const form = byId("filters");
  fillMenus(form);
  // A search is one step in the history: each keystroke as a step would make the Back button useless.
  const apply = (filters, isTyped = false) => {
    history[isTyped && history.state?.isTyped ? "replaceState" : "pushState"]({ isTyped }, "", fragmentFor(filters));
    showResults();
  };
  form.addEventListener("input", ({ target }) => apply(Object.fromEntries(new FormData(form)), target.name === "q"));
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    apply({});
    form.elements.q.focus();
  });
  addEventListener("hashchange", showResults);
  document.addEventListener("click", (event) => {
    const href = event.target.closest("a[href^='#']")?.getAttribute("href");
    if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // A link to a heading leaves the filters in the URL.
    if (href.includes("=")) apply(Object.fromEntries(new URLSearchParams(href.slice(1))));
    jumpTo(byId(href.includes("=") ? "results" : href.slice(1)));
  });
}

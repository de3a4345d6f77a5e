// The list of tests, which the report and the site share. Only one page of it is ever in the document.
//
// Each of the two gives a *source*. `source.select(filters)` returns a *selection*:
//
//   filters     those that are in effect. They differ from the address if it names something that is gone
//   count       the number of tests, or undefined if a notice says why there are none
//   rows        a function from a start and an end to those rows, in the form that detail.js describes
//   menus       for each menu of the form, its values with their texts
//   notices     what to say above the list
//   fieldNames  what the search box offers
//   heading     optionally, what stands between the form and the list
//
// `source.refined(filters, name, value)` gives the filters after a control has changed, and `source.cleared(filters)`
// those that remain after "Clear filters".
import { filtersIn, fragmentFor } from "./address.js";
import { copySelection } from "./copying.js";
import { detail, gist } from "./detail.js";
import { byId, jumpTo, kindTag, make, numberText, pluralText } from "./dom.js";
import { completions } from "./search.js";
import { isolated, menuText } from "./text.js";

const PAGE_SIZE = 25;
const view = { source: undefined, filters: {}, turn: 0 };

// Which rows are open and how far the page is scrolled belong to the entry in the browser's history.
function rememberPlace() {
  const open = Array.from(document.querySelectorAll(".result[open]"), (item) => item.dataset.key);
  if (!byId("results").hasAttribute("aria-busy")) history.replaceState({ ...history.state, open, scroll: scrollY }, "");
}

async function resultItem(row, isOpen) {
  const title = make(
    "span",
    { class: "title clipped" },
    make("strong", {}, isolated(row.label)),
    row.remarks?.filter(Boolean).map((remark) => make("span", { class: "tag quiet" }, remark)),
    row.place && make("small", {}, row.place),
    row.note && make("small", { class: "about" }, isolated(row.note.slice(0, 200))),
  );
  const summary = make("summary", {}, row.badge ?? kindTag(row.kind), title, make("span", { class: "gist clipped" }, row.gist ?? gist(row)));
  const item = make("details", { class: "result", "data-key": row.key, open: isOpen && "", ontoggle: rememberPlace }, summary);
  const fill = async () => item.append(detail({ ...row, ...(await row.more?.()) }));
  if (isOpen) await fill();
  else item.addEventListener("toggle", fill, { once: true });
  return item;
}

function showControls({ filters, menus, fieldNames }) {
  for (const control of byId("filters").querySelectorAll("[name]")) {
    if (control.matches("select")) {
      const choices = menus[control.name] ?? [];
      const options = choices.map(([value, text]) => make("option", { value }, menuText(text.slice(0, 100))));
      control.replaceChildren(control.options[0], ...options);
      control.hidden = !choices.length;
    }
    if (control.value !== (filters[control.name] ?? "")) control.value = filters[control.name] ?? "";
  }
  byId("field-names").replaceChildren(...completions(filters.q ?? "", fieldNames).map((value) => make("option", { value })));
  byId("clear").hidden = fragmentFor(view.source.cleared(filters)) === fragmentFor(filters);
}

function showPager(filters, page, pages) {
  const link = (text, target) =>
    target >= 1 && target <= pages ? make("a", { href: fragmentFor({ ...filters, page: target }) }, text) : make("span", {}, text);
  const onchange = ({ target }) => follow({ ...filters, page: target.value });
  const number = make("input", { type: "number", min: 1, max: pages, value: page, "aria-label": "Page", onchange });
  byId("pager").replaceChildren(link("Previous", page - 1), make("label", {}, "Page ", number, ` of ${numberText(pages)}`), link("Next", page + 1));
  byId("pager").hidden = pages === 1;
}

async function draw(turn) {
  const asked = filtersIn(location.hash);
  const selection = await view.source.select(asked);
  const count = selection.count ?? 0;
  const pages = Math.max(Math.ceil(count / PAGE_SIZE), 1);
  const page = Math.min(Math.max(parseInt(asked.page) || 1, 1), pages);
  const rows = count ? await selection.rows((page - 1) * PAGE_SIZE, page * PAGE_SIZE) : [];
  const isOpen = (row) => history.state?.open?.includes(row.key) ?? (count === 1 || selection.opensAll === true);
  const items = await Promise.all(rows.map((row) => resultItem(row, isOpen(row))));
  // The visitor may have moved on while the data was loading.
  if (turn !== view.turn) return;
  view.filters = selection.filters;
  byId("heading").replaceChildren(make("div", {}, selection.heading));
  byId("list").replaceChildren(...items);
  byId("matches").textContent = selection.count === undefined ? "" : pluralText(count, selection.noun ?? "test");
  byId("notices").replaceChildren(...selection.notices.filter(Boolean));
  showControls(selection);
  showPager({ ...asked, page: undefined }, page, pages);
}

async function show() {
  const turn = ++view.turn;
  byId("results").setAttribute("aria-busy", "true");
  try {
    await draw(turn);
  } catch (error) {
    byId("matches").textContent = `The list of tests cannot be shown: ${error.message}`;
    throw error;
  } finally {
    if (turn === view.turn) byId("results").removeAttribute("aria-busy");
  }
}

// A search is one step in the history: each keystroke as a step would make the Back button useless.
function change(filters, isTyped = false) {
  rememberPlace();
  history[isTyped && history.state?.isTyped ? "replaceState" : "pushState"]({ isTyped }, "", fragmentFor(filters));
  return show();
}

async function follow(filters) {
  await change(filters);
  jumpTo(byId("results"));
}

async function returnToPlace() {
  const scroll = history.state?.scroll;
  await show();
  if (scroll !== undefined) scrollTo(0, scroll);
  else if (location.hash.includes("=")) jumpTo(byId("results"));
}

function followLink(event) {
  const href = event.target.closest("a[href]")?.getAttribute("href");
  if (href) rememberPlace();
  if (!href?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // A link to a heading leaves the filters in the address.
  if (href.includes("=")) follow(filtersIn(href));
  else jumpTo(byId(href.slice(1)));
}

function focusSearchOnSlash(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  jumpTo(byId("results"));
  byId("filters").elements.q.focus();
}

export function notice(id, ...content) {
  return make("span", { id }, content);
}

export function startViewer(source) {
  view.source = source;
  const form = byId("filters");
  form.addEventListener("input", ({ target }) => change(source.refined(view.filters, target.name, target.value), target.name === "q"));
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    change(source.cleared(view.filters));
    form.elements.q.focus();
  });
  // The browser would scroll before the list is there.
  history.scrollRestoration = "manual";
  addEventListener("popstate", returnToPlace);
  addEventListener("scrollend", rememberPlace);
  document.addEventListener("click", followLink);
  document.addEventListener("copy", copySelection);
  document.addEventListener("keydown", focusSearchOnSlash);
  return returnToPlace();
}

import { run } from "../../reports/html/scripts/data.js";
import { byId, make } from "../../reports/html/scripts/dom.js";
import { listView } from "./list.js";
import { catalog, listsOf } from "./packs.js";
import { linkTo } from "./parts.js";
import { testView } from "./test.js";

const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;

async function viewOf(filters) {
  const suites = new Map(catalog.suites);
  if (!suites.has(filters.suite)) {
    return make("div", { class: "intro" }, make("h1", {}, "Suites"), make("p", { class: "chips" }, [...suites.keys()].map((suite) => linkTo({ suite }, suite))));
  }
  const lists = await listsOf(filters.suite);
  const order = suites.get(filters.suite).map((column) => column.name);
  return filters.label === undefined ? listView(lists, filters) : testView(lists, filters, order);
}

async function showAddress() {
  const address = location.hash;
  const filters = Object.fromEntries(new URLSearchParams(address.slice(1)));
  byId("view").setAttribute("aria-busy", "true");
  const view = await viewOf(filters).catch((error) => make("p", { role: "alert" }, error.message));
  // The visitor may have moved on while the packs were loading.
  if (address !== location.hash) return;
  byId("view").replaceChildren(make("div", {}, view));
  byId("view").removeAttribute("aria-busy");
  document.title = [filters.label ?? filters.tag, filters.suite ?? "Suites"].filter(Boolean).join(" · ");
  window.scrollTo(0, 0);
}

// The report's scripts ask `run` about characters.
run.invisible = { has: (code) => INVISIBLE.test(String.fromCodePoint(code)) };
run.names = catalog.names;
window.addEventListener("hashchange", showAddress);
showAddress();

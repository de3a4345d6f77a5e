import { loadRun, rowAt } from "./data.js";
import { byId, jumpTo, make } from "./dom.js";
import { linkTo } from "./filters.js";
import { followFilters, gist, showResults } from "./results.js";
import { timelineOfRun } from "./timeline.js";

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

function focusSearchOnSlash(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  jumpTo(byId("results"));
  byId("filters").elements.q.focus();
}

async function start() {
  byId("theme").addEventListener("click", switchTheme);
  await loadRun();
  for (const slot of document.querySelectorAll("[data-example]")) {
    const row = rowAt(slot.dataset.example);
    if (!row) continue;
    slot.querySelector("a").href = linkTo(row);
    slot.append(make("div", { class: "clipped" }, gist(row)));
  }
  byId("timeline")?.append(timelineOfRun() ?? "No burst fell within the run.");
  followFilters();
  showResults();
  document.addEventListener("keydown", focusSearchOnSlash);
  if (location.hash.includes("=")) jumpTo(byId("results"));
  byId("results").removeAttribute("aria-busy");
}

start().catch((error) => {
  byId("matches").textContent = `This browser cannot show the list of tests: ${error}`;
  throw error;
});

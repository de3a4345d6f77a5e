import { gist } from "../viewer/detail.js";
import { byId, make } from "../viewer/dom.js";
import { startViewer } from "../viewer/list.js";
import { loadRun, rowAt } from "./data.js";
import { addressOfGroup, addressOfTest } from "./links.js";
import { reportSource } from "./selection.js";
import { timelineOfRun } from "./timeline.js";

async function start() {
  await loadRun();
  for (const slot of document.querySelectorAll("[data-example]")) {
    const row = rowAt(slot.dataset.example);
    if (!row) continue;
    for (const link of slot.closest("li").querySelectorAll("a")) link.href = slot.contains(link) ? addressOfTest(row) : addressOfGroup(row);
    slot.append(make("div", { class: "clipped" }, gist(row)));
  }
  byId("timeline")?.append(timelineOfRun() ?? "No burst fell within the run.");
  await startViewer(reportSource());
}

start().catch((error) => {
  byId("matches").textContent = `This browser cannot show the list of tests: ${error}`;
  throw error;
});

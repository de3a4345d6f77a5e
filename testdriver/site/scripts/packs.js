// The site's data. A pack is a script that hands over a list of gzipped parts. listing.py and sheets.py describe them.
import { byId, gunzip, make } from "../../reports/html/viewer/dom.js";

export const catalog = JSON.parse(byId("catalog").textContent);
const memory = new Map();
const waitingForPack = new Map();

window.testdriverPack = (id, parts) => waitingForPack.get(id)(parts);

export function remembered(key, create) {
  if (!memory.has(key)) memory.set(key, create());
  return memory.get(key);
}

function loadPack(id) {
  return new Promise((resolve, reject) => {
    waitingForPack.set(id, resolve);
    const onerror = () => reject(new Error("A file of the site is missing. If it was just published, reload the page."));
    document.head.append(make("script", { src: `packs/${id}.js`, onerror }));
  });
}

export async function packText(id, number) {
  return gunzip((await remembered(id, () => loadPack(id)))[number]);
}

export function packPart(id, number = 0) {
  return remembered(`${id}/${number}`, async () => JSON.parse(await packText(id, number)));
}

// Loads a JavaScript adapter, waits for its arguments in a file, and calls it. Each step answers in a file.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { pathToFileURL } = require("node:url");
const { inspect } = require("node:util");

const [name, folder] = process.argv.slice(2);

function answer(step, content) {
  const file = path.join(folder, `${step}.json`);
  fs.writeFileSync(`${file}.part`, JSON.stringify(content));
  fs.renameSync(`${file}.part`, file);
}

// Returns nothing if the adapter is not to be found from that place.
async function loadFrom(requireThere, importThere) {
  let file;
  try {
    file = requireThere.resolve(name);
  } catch (error) {
    // A package may export itself to `import` only.
    return error.code === "MODULE_NOT_FOUND" ? undefined : importThere(name);
  }
  return import(path.isAbsolute(file) ? pathToFileURL(file).href : file);
}

// Node does not look where `npm install -g` puts packages, so a module of ours is given that folder as its own.
async function loadGlobal() {
  const npm = spawnSync("npm root --global", { encoding: "utf8", shell: true });
  if (npm.status !== 0) return undefined;
  const beside = path.join(folder, "global.cjs");
  fs.symlinkSync(npm.stdout.trim(), path.join(folder, "node_modules"), "junction");
  fs.writeFileSync(beside, "module.exports = [require, (name) => import(name)];");
  return loadFrom(...require(beside));
}

async function load(requireFromProject, importFromProject) {
  const isPackage = !name.startsWith(".") && !path.isAbsolute(name);
  const adapter = (await loadFrom(requireFromProject, importFromProject)) ?? (isPackage && (await loadGlobal()));
  if (!adapter) throw "no adapter or Node package has that name";
  return adapter;
}

async function execute(module) {
  const adapter = [module, module.default, module.default?.default].findLast(
    (candidate) => typeof candidate?.executeTests === "function",
  );
  if (!adapter) throw "it has no function executeTests";
  const given = path.join(folder, "arguments.json");
  while (!fs.existsSync(given)) await sleep(10);
  const output = await adapter.executeTests(...JSON.parse(fs.readFileSync(given, "utf8")));
  if (output === undefined || output === null) throw "it returned nothing";
  return { exitCode: output.exitCode };
}

module.exports = async (requireFromProject, importFromProject) => {
  let step = "loaded";
  try {
    const adapter = await load(requireFromProject, importFromProject);
    answer(step, {});
    step = "finished";
    answer(step, await execute(adapter));
  } catch (error) {
    answer(step, { error: typeof error === "object" && !(error instanceof Error) ? inspect(error) : String(error) });
  }
  // An adapter's open handles must not hold up the run, but what it printed must get out.
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
};

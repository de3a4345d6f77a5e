// Finds the function that a `call` names, and the package that it belongs to.
import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { isInstalled } from "./hooks.js";

/** A `require` that looks from the executor's folder. */
export const local = createRequire(path.resolve("index.js"));

function resolvePackage(name, isInCache) {
  try {
    return local.resolve(name);
  } catch (error) {
    if (error.code !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw error;
    if (isInCache) return fileURLToPath(import.meta.resolve(name));
    // Only `import` can find this package, and it looks from the place of the script that asks.
    const words = ["--input-type=module", "-e", "console.log(import.meta.resolve(process.argv[1]))", name];
    return fileURLToPath(local("node:child_process").execFileSync(process.execPath, words).toString().trim());
  }
}

/** Imports the user's own file, or else a module as the executor's folder sees it. Also gives its file's path. */
export async function importModule(name, installed) {
  const isInCache = installed && isInstalled(name, pathToFileURL(installed + path.sep));
  const own = [name, `${name}.mjs`, `${name}.cjs`, `${name}.js`].find(
    (candidate) => !isInCache && fs.statSync(candidate, { throwIfNoEntry: false })?.isFile(),
  );
  if (!own && isBuiltin(name)) return { exported: await import(name) };
  const place = own ? path.resolve(own) : resolvePackage(name, isInCache);
  return { exported: await import(pathToFileURL(place)), place };
}

/** A file of the package that a module's name stands for. Undefined for a path or a built-in module. */
export function placeOfPackage(specifier) {
  if (isBuiltin(specifier) || /^[./]/.test(specifier)) return undefined;
  const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
  const files = local.resolve.paths(name).map((folder) => path.join(folder, name, "package.json"));
  return files.find((file) => fs.existsSync(file));
}

/** The content of the nearest package.json that has a name and a version. */
export function packageAt(place) {
  for (let folder = path.dirname(place); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const file = path.join(folder, "package.json");
    const about = fs.existsSync(file) ? local(file) : {};
    if (about.name && about.version) return about;
  }
  return undefined;
}

/**
 * The object that has the export `name`.
 *
 * To `import`, all of a CommonJS module is its `default`. If it was compiled from an ES module, then the default
 * export that its author wrote is one level further down.
 */
function holderOf(name, exported) {
  const inner = exported.default;
  const isCompiled = inner?.__esModule || (typeof inner !== "function" && typeof inner?.default === "function");
  const holders = isCompiled ? [inner, inner.default, exported] : [exported, inner];
  return holders.find((holder) => name in Object(holder));
}

/** Follows names such as `Parser().parse`. Gives the function as `found`, and as `run` ready to be called. */
export function findFunction(exported, names) {
  const steps = names.split(".");
  let found = holderOf(steps[0].replace("()", ""), exported);
  let owner;
  for (const step of steps) {
    owner = found;
    found = owner?.[step.replace("()", "")];
    if (step.endsWith("()")) found = found?.prototype ? new found() : found.call(owner);
  }
  if (typeof found !== "function") throw new TypeError(`${names} is not a function`);
  // Called without `new`, a class throws a TypeError, which could pass for a rejection.
  const isClass = /^class[\s{]/.test(Function.prototype.toString.call(found));
  return { found, run: isClass ? (...values) => new found(...values) : found.bind(owner) };
}

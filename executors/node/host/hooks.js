// Module hooks for `resolving.js`. Before Node 22.15 they run on a thread of their own, and so share nothing with it.
import fs from "node:fs";

let settings;

/** `once` is the `url` and the `source` of that module. `packages` is the URL of the folder with their node_modules. */
export function initialize(given) {
  settings = given;
}

/** Whether a module's name is that of a package which is installed in that folder. */
export function isInstalled(specifier, packages) {
  const name = /^(@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0];
  return Boolean(name) && fs.existsSync(new URL(`node_modules/${name}`, packages));
}

export function resolve(specifier, context, next) {
  const { once, packages } = settings;
  if (specifier === once?.url) return { url: specifier, format: "module", shortCircuit: true };
  const isForCache = packages && !context.parentURL?.startsWith(packages) && isInstalled(specifier, packages);
  return next(specifier, isForCache ? { ...context, parentURL: `${packages}index.js` } : context);
}

export function load(url, context, next) {
  const { once } = settings;
  return url === once?.url ? { format: "module", source: once.source, shortCircuit: true } : next(url, context);
}

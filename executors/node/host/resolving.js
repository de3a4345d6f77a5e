// Makes the user's imports find what the config means.
//
// `once` is imported as if it were a file in the executor's folder. A package that was installed into the cache wins
// over one in the project's node_modules, and over the project itself, also in the user's own files.
import fs from "node:fs";
import module from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";

import * as hooks from "./hooks.js";

export const ONCE = pathToFileURL(path.resolve("[once].mjs")).href;

/** Hooks of the older kind do not see `require`. */
function redirectRequire(folder, packages) {
  const fromCache = module.createRequire(path.join(folder, "index.js"));
  const resolve = module._resolveFilename;
  module._resolveFilename = function (specifier, parent, ...rest) {
    const isForCache = !parent?.filename?.startsWith(folder) && hooks.isInstalled(specifier, packages);
    return isForCache ? fromCache.resolve(specifier) : resolve.call(this, specifier, parent, ...rest);
  };
}

/** `source` is that of the module `ONCE`, and `installed` the folder with the packages. Either may be missing. */
export function redirectImports(source, installed) {
  if (!source && !installed) return;
  const folder = installed && fs.realpathSync(installed) + path.sep;
  const data = { once: source && { url: ONCE, source }, packages: folder && pathToFileURL(folder).href };
  if (folder) redirectRequire(folder, data.packages);
  if (module.registerHooks) {
    hooks.initialize(data);
    module.registerHooks({ resolve: hooks.resolve, load: hooks.load });
  } else {
    module.register("./hooks.js", import.meta.url, { data });
  }
}

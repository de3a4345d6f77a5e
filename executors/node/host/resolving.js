// Imports source text as if it were a file in the executor's folder, so that it finds that folder's modules.
import module from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";

import * as hooks from "./hooks.js";

export async function importSource(source) {
  const data = { url: pathToFileURL(path.resolve("[once].mjs")).href, source };
  if (module.registerHooks) {
    hooks.initialize(data);
    module.registerHooks({ resolve: hooks.resolve, load: hooks.load });
  } else {
    module.register("./hooks.js", import.meta.url, { data });
  }
  return import(data.url);
}

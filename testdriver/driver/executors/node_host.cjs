// Serves one JavaScript function as an executor: `node node_host.cjs CALL [FILE]`, where CALL is JSON.
// It runs in the user's own Node and needs no package. With FILE it answers only the test in that.
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { createRequire, isBuiltin } = require("node:module");
const path = require("node:path");
const readline = require("node:readline");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { inspect, types } = require("node:util");

const CANNOT_START = 127;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

/** The value as text, in the JSON form that docs/programs.md gives. */
function asJson(value) {
  if (value === undefined || value === null) return "null";
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return numberAsJson(value);
  if (typeof value === "string" || typeof value === "boolean") return JSON.stringify(value);
  if (typeof value !== "object") throw new Error(`it holds a ${typeof value}`);
  if (types.isUint8Array(value) || types.isArrayBuffer(value)) return bytesAsJson(Buffer.from(value));
  if (types.isDate(value)) return asJson({ datetime: value.toISOString() });
  if (typeof value.toJSON === "function") return asJson(value.toJSON());
  if (types.isBoxedPrimitive(value)) return asJson(value.valueOf());
  if (types.isMap(value)) return entriesAsJson([...value]);
  if (Symbol.iterator in value) return `[${Array.from(value, asJson).join(",")}]`;
  // A RegExp, an Error or a Promise has no fields of its own, and would pass for an empty object.
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind !== "Object" && !Object.keys(value).length) throw new Error(`it holds a ${kind}`);
  return entriesAsJson(Object.entries(value).filter(([, item]) => item !== undefined));
}

function numberAsJson(number) {
  if (Number.isFinite(number)) return Object.is(number, -0) ? "-0.0" : String(number);
  return asJson({ float: Number.isNaN(number) ? "nan" : number > 0 ? "inf" : "-inf" });
}

function bytesAsJson(bytes) {
  const text = bytes.toString();
  return asJson(bytes.equals(Buffer.from(text)) ? text : { base64: bytes.toString("base64") });
}

function entriesAsJson(entries) {
  const keys = entries.map(([key]) => JSON.stringify(typeof key === "string" ? key : asJson(key)));
  if (new Set(keys).size < keys.length) throw new Error("two keys of a Map are the same in JSON");
  return `{${entries.map(([, item], place) => `${keys[place]}:${asJson(item)}`).join(",")}}`;
}

function asArgument(value) {
  const text = value?.base64;
  const isBytes = typeof text === "string" && Object.keys(value).length === 1 && text.length % 4 === 0;
  return isBytes && BASE64.test(text) ? Buffer.from(text, "base64") : value;
}

/** Imports a file, or a package as the executor's folder sees it. Also gives a place within its package. */
async function importModule(name) {
  if (isBuiltin(name)) return { exported: await import(name) };
  const local = createRequire(path.resolve("index.js"));
  const file = [name, `${name}.mjs`, `${name}.cjs`, `${name}.js`].find((candidate) =>
    fs.statSync(candidate, { throwIfNoEntry: false })?.isFile(),
  );
  let place;
  try {
    place = file ? path.resolve(file) : local.resolve(name);
  } catch (error) {
    if (error.code !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw error;
    // Only `import` can find this package, and it looks from the place of the script that asks.
    const words = ["--input-type=module", "-e", "console.log(import.meta.resolve(process.argv[1]))", name];
    place = fileURLToPath(execFileSync(process.execPath, words).toString().trim());
  }
  return { exported: await import(pathToFileURL(place)), place };
}

function packageAt(place) {
  for (let folder = path.dirname(place); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const file = path.join(folder, "package.json");
    const about = fs.existsSync(file) ? require(file) : {};
    if (about.name && about.version) return about;
  }
  return undefined;
}

/** Follows names such as `Parser().parse`, and keeps the function with its object. */
function findFunction(exported, names) {
  const steps = names.split(".");
  // Node cannot list every export of a CommonJS module, but its `default` has them all.
  let found = steps[0].replace("()", "") in exported ? exported : exported.default;
  let owner;
  for (const step of steps) {
    owner = found;
    found = owner?.[step.replace("()", "")];
    if (step.endsWith("()")) found = found?.prototype ? new found() : found.call(owner);
  }
  if (typeof found !== "function") throw new TypeError(`${names} is not a function`);
  // Called without `new`, a class throws a TypeError, which could pass for a rejection.
  const isClass = /^class[\s{]/.test(Function.prototype.toString.call(found));
  return isClass ? (...values) => new found(...values) : found.bind(owner);
}

function classNames(error) {
  const names = [error?.name];
  for (let kind = Object(error); (kind = Object.getPrototypeOf(kind)); ) names.push(kind.constructor?.name);
  return names;
}

/** The function that `call` names, ready for tests. */
async function start(call) {
  try {
    const { exported, place } = await importModule(call.module);
    const about = place && packageAt(place);
    const version = about
      ? { platform: about.name, platformVersion: about.version, nodeVersion: process.version }
      : { platform: "NodeJS", platformVersion: process.version };
    return { ...call, version, run: findFunction(exported, call.function) };
  } catch (error) {
    const problem = String(error).split("\n")[0];
    fs.writeSync(2, `${inspect(error)}\nnode cannot load ${call.module}:${call.function}: ${problem}\n`);
    process.exit(CANNOT_START);
  }
}

function raised(host, error) {
  const isRejection = classNames(error).some((name) => host.rejects?.includes(name));
  const isError = error instanceof Error || types.isNativeError(error);
  const [name, detail] = isError ? [error.name || "Error", error.message] : ["thrown", inspect(error)];
  const lines = isError ? inspect(error).split("\n") : [];
  const traceback = lines.filter((line) => !line.includes(__filename)).join("\n");
  return { [isRejection ? "rejected" : "error"]: name, error_detail: detail, traceback: traceback || undefined };
}

/** Its `result`, if it has one, is JSON text already. */
async function replyTo(host, test) {
  const fields = Object.keys(test);
  const names = host.args ?? ("input" in test ? ["input"] : fields.filter((f) => f !== "label" && f !== "test_type"));
  if (names.length && !names.some((name) => fields.includes(name))) {
    return { unusable: `the test has no field '${names[0]}'; it has ${fields.join(", ")}` };
  }
  let result;
  try {
    result = await host.run(...names.map((name) => (fields.includes(name) ? asArgument(test[name]) : undefined)));
    if (types.isGeneratorObject(result)) {
      const items = [];
      for await (const item of result) items.push(item);
      result = items;
    }
  } catch (error) {
    return raised(host, error);
  }
  try {
    return { result: asJson(result) };
  } catch (error) {
    return { unusable: `the result has no JSON form: ${error.message}` };
  }
}

function replyLine(label, reply) {
  if (reply.result === undefined) return JSON.stringify({ label, ...reply });
  return `{"label":${JSON.stringify(label)},"result":${reply.result}}`;
}

async function answerOne(call, test) {
  const { traceback, ...reply } = await replyTo(await start(call), test);
  if (traceback) console.error(traceback);
  console.log(replyLine(test.label, reply));
}

async function serve(call) {
  // What the function prints must not be taken for a reply.
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const say = (line) => new Promise((resolve) => write(`${line}\n`, resolve));
  const host = await start(call);
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (line.startsWith("#EXIT")) break;
    if (line.startsWith("#VERSION")) await say(JSON.stringify(host.version));
    if (line.startsWith("{")) {
      const test = JSON.parse(line);
      await say(replyLine(test.label, await replyTo(host, test)));
    }
  }
  process.exit(0);
}

// Taken out, since a module may read its arguments when it is imported.
const [call, file] = process.argv.splice(2);
if (file) answerOne(JSON.parse(call), JSON.parse(fs.readFileSync(file, "utf8")));
else serve(JSON.parse(call));

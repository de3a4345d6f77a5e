// Serves one JavaScript function as an executor: `node main.js CALL [FILE]`, where CALL is JSON.
// It runs in the user's own Node and needs no package. With FILE it answers only the test in that.
import fs from "node:fs";
import { inspect, types } from "node:util";

import { converse } from "../library/conversation.js";
import { parseDoubles, stringify } from "../library/json.js";
import { resultLine } from "../library/replies.js";
import { takeStreams } from "../library/streams.js";
import { chooseFields, parametersOf } from "./arguments.js";
import { asArgument, jsonForm } from "./forms.js";
import { findFunction, importModule, packageAt } from "./loading.js";

const CANNOT_START = 127;
const OWN_FILES = new URL("..", import.meta.url).href;

/** The function that `call` names, ready for tests. */
async function start(call) {
  try {
    const { exported, place } = await importModule(call.module);
    const own = place && packageAt(place);
    const about = own
      ? { platform: own.name, platformVersion: own.version, nodeVersion: process.version }
      : { platform: "NodeJS", platformVersion: process.version };
    const { found, run } = findFunction(exported, call.function);
    return { call, about, run, parameters: parametersOf(found), required: found.length };
  } catch (error) {
    const problem = String(error).split("\n")[0];
    fs.writeSync(2, `${inspect(error)}\nnode cannot load ${call.module}:${call.function}: ${problem}\n`);
    process.exit(CANNOT_START);
  }
}

function classNames(error) {
  const names = [error?.name];
  for (let kind = Object(error); (kind = Object.getPrototypeOf(kind)); ) names.push(kind.constructor?.name);
  return names;
}

function raisedLine(host, label, error) {
  const isRejection = classNames(error).some((name) => host.call.rejects.includes(name));
  const isError = error instanceof Error || types.isNativeError(error);
  const [name, detail] = isError ? [String(error.name || "Error"), String(error.message)] : ["thrown", inspect(error)];
  const lines = isError ? inspect(error).split("\n") : [];
  const traceback = lines.filter((line) => !line.includes(OWN_FILES)).join("\n") || undefined;
  return stringify({ label, [isRejection ? "rejected" : "error"]: name, error_detail: detail, traceback });
}

async function completed(pending) {
  const result = await pending;
  if (!types.isGeneratorObject(result)) return result;
  const items = [];
  for await (const item of result) items.push(item);
  return items;
}

/** The reply line, or a promise of it. */
function answer(host, test) {
  const { label } = test;
  const fields = chooseFields(test, host.call, host.parameters, host.required);
  if (typeof fields === "string") return stringify({ label, unusable: fields });
  const values = fields.map((name) => (name !== undefined && Object.hasOwn(test, name) ? test[name] : undefined));
  const given = (result) => resultLine(label, result ?? null, jsonForm);
  const raised = (error) => raisedLine(host, label, error);
  try {
    const result = host.run(...values.map(asArgument));
    const isPending = typeof result?.then === "function" || types.isGeneratorObject(result);
    return isPending ? completed(result).then(given, raised) : given(result);
  } catch (error) {
    return raised(error);
  }
}

async function answerOne(call, test) {
  const line = await answer(await start(call), test);
  const { traceback, ...reply } = parseDoubles(line);
  if (traceback) console.error(traceback);
  console.log(traceback ? stringify(reply) : line);
}

async function serve(call) {
  // Before the module is loaded, since that may print.
  const streams = takeStreams();
  const host = await start(call);
  // No reply is held back, so that the driver can tell which test is slow, and which one printed.
  const settings = { about: host.about, read: parseDoubles, holdMilliseconds: 0, ownFiles: OWN_FILES };
  await converse(streams, { ...settings, answer: (test) => answer(host, test) });
}

// Taken out, since a module may read its arguments when it is imported.
const [call, file] = process.argv.splice(2);
if (file) answerOne(parseDoubles(call), parseDoubles(fs.readFileSync(file, "utf8")));
else serve(parseDoubles(call));

// Serves JavaScript code as an executor: `node main.js SETTINGS [FILE]`, where SETTINGS is JSON.
// It runs in the user's own Node and needs no package. With FILE it answers only the test in that.
import fs from "node:fs";
import { inspect, types } from "node:util";

import { converse } from "../library/conversation.js";
import { parseDoubles, stringify } from "../library/json.js";
import { Rejected, Unsupported, resultLine } from "../library/replies.js";
import { takeStreams } from "../library/streams.js";
import { callWork } from "./calls.js";
import { jsonForm, withBytes } from "./forms.js";
import { local, packageAt, placeOfPackage } from "./loading.js";
import { CannotStart, Unusable } from "./mistakes.js";
import { checkRejects, codeOf, isError, rejectionTest } from "./rejects.js";
import { codeWork, provideNames, runOnce } from "./snippets.js";

const CANNOT_START = 127;
const OWN_FILES = new URL("..", import.meta.url).href;

function versionOf(library) {
  return library
    ? { platform: library.name, platformVersion: library.version, nodeVersion: process.version }
    : { platform: "NodeJS", platformVersion: process.version };
}

async function load(settings) {
  const installed = settings.installed?.folder;
  if (settings.code || settings.once) provideNames(local);
  const { evaluate, imported } = await runOnce(settings.once, installed);
  const work = settings.call ? await callWork(settings.call, installed) : codeWork(settings, evaluate);
  if (settings.rejects_at) await checkRejects(settings.rejects, evaluate, settings.rejects_at);
  const place = work.place ?? imported.map(placeOfPackage).find(Boolean);
  const about = versionOf(settings.installed ?? (place && packageAt(place)));
  const run = settings.has_bytes ? (test) => work.run(withBytes(test)) : work.run;
  return { ...work, run, about, codePath: settings.code_path ?? [], isRejection: rejectionTest(settings.rejects, evaluate) };
}

/** The user's code, ready for tests. If it cannot start, this ends the process, and stderr's last line says why. */
async function start(settings) {
  try {
    return await load(settings);
  } catch (error) {
    const cause = error instanceof CannotStart ? error.cause : error;
    fs.writeSync(2, `${cause ? `${inspect(cause)}\n` : ""}${error.message}\n`);
    process.exit(CANNOT_START);
  }
}

function raisedLine(host, test, thrown) {
  const { label } = test;
  const error = host.ownMistake?.(thrown, test) ?? thrown;
  if (error instanceof Unusable) return stringify({ label, unusable: error.message });
  if (error instanceof Unsupported) return stringify({ label, unsupported: error.message || true });
  if (error instanceof Rejected) return stringify({ label, rejected: error.message || true });
  const [name, detail] = isError(error) ? [String(error.name || "Error"), String(error.message)] : ["thrown", inspect(error)];
  const lines = isError(error) ? inspect(error).split("\n") : [];
  const traceback = lines.filter((line) => !line.includes(OWN_FILES)).join("\n") || undefined;
  const outcome = host.isRejection(error) ? { rejected: codeOf(error, host.codePath) || name } : { error: name };
  return stringify({ label, ...outcome, error_detail: detail, traceback });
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
  const raised = (error) => raisedLine(host, test, error);
  const given = (result) =>
    result instanceof Rejected || result instanceof Unsupported
      ? raised(result)
      : resultLine(test.label, result ?? null, jsonForm);
  try {
    const result = host.run(test);
    const isPending = typeof result?.then === "function" || types.isGeneratorObject(result);
    return isPending ? completed(result).then(given, raised) : given(result);
  } catch (error) {
    return raised(error);
  }
}

async function answerOne(settings, test) {
  const line = await answer(await start(settings), test);
  const { traceback, ...reply } = parseDoubles(line);
  if (traceback) console.error(traceback);
  console.log(traceback ? stringify(reply) : line);
}

async function serve(settings) {
  // Before the module is loaded, since that may print.
  const streams = takeStreams();
  const host = await start(settings);
  // No reply is held back, so that the driver can tell which test is slow, and which one printed.
  const manner = { about: host.about, read: parseDoubles, holdMilliseconds: 0, ownFiles: OWN_FILES };
  await converse(streams, { ...manner, answer: (test) => answer(host, test) });
}

// Taken out, since a module may read its arguments when it is imported.
const [settings, file] = process.argv.splice(2);
if (file) answerOne(parseDoubles(settings), parseDoubles(fs.readFileSync(file, "utf8")));
else serve(parseDoubles(settings));

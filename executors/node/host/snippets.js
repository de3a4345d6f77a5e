// Runs the code of the config, so that errors and stack traces name the config's own lines.
//
// `once` becomes a module, which also exports a function that calls `eval`. The code is compiled through that, and so
// sees all that `once` has declared. Its parameters are the test's fields that it mentions, so a field wins over any
// other use of its name. Tests with other fields get another function; most suites need only one.
import { createRequire } from "node:module";
import { Script } from "node:vm";

import { Rejected, Unsupported } from "../library/replies.js";
import { asArgument } from "./forms.js";
import { CannotStart, Unusable } from "./mistakes.js";
import { ONCE, redirectImports } from "./resolving.js";

const IMPORTED = /\b(?:from|import|require)\s*\(?\s*(["'])(.+?)\1/g;

/** Where that line of a key's text is, such as `testdriver.toml:12`. */
function placeOf(source, line = 1) {
  const lines = source.spans_lines ? source.text.trimEnd().split("\n").length : 1;
  return `${source.file}:${source.line + Math.max(Math.min(line, lines), 1) - 1}`;
}

/** The text below as many empty lines as stand before it in the config, and under the config's name. */
const inPlace = (source, text) => `${"\n".repeat(source.line - 1)}${text}\n//# sourceURL=${encodeURI(source.file)}`;

/** The line of the config that an error's stack names first. */
export function lineIn(source, error) {
  const at = String(error?.stack).split(`${encodeURI(source.file)}:`)[1];
  return at && placeOf(source, Number.parseInt(at) - source.line + 1);
}

/** Node does not tell where a module has a syntax error, except when it only checks one. */
function syntaxErrorIn(once) {
  const { spawnSync } = createRequire(import.meta.url)("node:child_process");
  const check = spawnSync(process.execPath, ["--input-type=module", "--check"], { input: once.text, encoding: "utf8" });
  const line = /^\[stdin\]:(\d+)/.exec(check.stderr)?.[1];
  return line && placeOf(once, Number(line));
}

/** Runs `once`. Gives `evaluate`, which works in its scope, and the names of the modules that it imports. */
export async function runOnce(once, installed) {
  const ending = "\n;const evaluate$ = (source$) => eval(source$); export { evaluate$ };";
  redirectImports(once && inPlace(once, once.text + ending), installed);
  if (!once) return { evaluate: (0, eval)("(source$) => { 'use strict'; return eval(source$); }"), imported: [] };
  try {
    const { evaluate$ } = await import(ONCE);
    return { evaluate: evaluate$, imported: Array.from(once.text.matchAll(IMPORTED), (found) => found[2]) };
  } catch (error) {
    const place = (error instanceof SyntaxError && syntaxErrorIn(once)) || lineIn(once, error) || placeOf(once);
    throw new CannotStart(`${place}: ${String(error).split("\n")[0]}`, { cause: error });
  }
}

/** Makes the names that need no import. They are globals, so that `once` may declare its own. */
export function provideNames(require) {
  for (const [name, value] of Object.entries({ Rejected, Unsupported, require })) {
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
}

function syntaxErrorOf(source) {
  try {
    new Script(`"use strict"; ${source}`, { filename: "code" });
    return undefined;
  } catch (error) {
    return error;
  }
}

/** The code as the body of an arrow function, which `opening` makes async or not. */
function bodyOf(code, opening) {
  const errorOf = (body) => syntaxErrorOf(`${opening}() => ${body}`);
  const expressions = [code.text, code.text.replace(/;\s*(\/\/.*\s*)?$/, "")].map((text) => `(${text}\n)`);
  // In a block of its own, the code may declare a name that is also a field.
  const block = `{{${code.text}\n}}`;
  const hasEnding = /\b(return|throw)\b/.test(code.text);
  const body = [...expressions, ...(hasEnding ? [block] : [])].find((candidate) => !errorOf(candidate));
  if (body) return body;
  if (!errorOf(block)) throw new CannotStart(`${placeOf(code)}: the code is not one expression, and has no \`return\``);
  const error = errorOf(hasEnding ? block : expressions[1]);
  throw new CannotStart(`${placeOf(code, Number(/^code:(\d+)/.exec(error.stack)?.[1] ?? 1))}: ${error}`);
}

/** The work for `node`. `names` are the code's words, and `fields` has the field of each that a test may not show. */
export function codeWork({ code, names, fields }, evaluate) {
  const opening = /\bawait\b/.test(code.text) ? "async " : "";
  const body = bodyOf(code, opening);
  const candidates = names.filter((name) => !Object.hasOwn(fields, name));
  const functions = new Map();

  const isPresent = (test) => (name) => Object.hasOwn(test, name);
  let last;

  function functionFor(test) {
    const present = candidates.filter(isPresent(test));
    const key = present.join();
    if (!functions.has(key)) {
      const call = evaluate(inPlace(code, `${opening}(${[...present, ...Object.keys(fields)]}) => ${body}`));
      functions.set(key, { call, keys: Object.keys(test), read: [...present, ...Object.values(fields)] });
    }
    return functions.get(key);
  }

  function run(test) {
    const keys = Object.keys(test);
    if (keys.length !== last?.keys.length || keys.some((key, place) => key !== last.keys[place])) last = functionFor(test);
    return last.call.apply(undefined, last.read.map((field) => (Object.hasOwn(test, field) ? asArgument(test[field]) : undefined)));
  }

  const isFromOnce = (name) => !(name in globalThis) && evaluate(`typeof ${name}`) !== "undefined";

  // A misspelt or hidden name must not pass for the library's error.
  function ownMistake(error, test) {
    const topFrame = (error instanceof ReferenceError || error instanceof TypeError) && /^ +at .*/m.exec(error.stack);
    const place = topFrame && lineIn(code, { stack: topFrame[0] });
    if (!place) return undefined;
    if (error instanceof ReferenceError) {
      const own = Object.keys(test).filter((name) => name !== "label" && name !== "test_type");
      return new Unusable(`${place}: ${error.message}; the test has ${own.join(", ") || "no fields"}`);
    }
    const hidden = candidates.filter(isPresent(test)).find(isFromOnce);
    const advice = `the field ${hidden} hides what \`once\` calls so, which needs another name`;
    return hidden && new Unusable(`${place}: ${error.message}; ${advice}`);
  }

  return { run, ownMistake };
}

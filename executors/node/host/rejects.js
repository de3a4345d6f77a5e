// Tells the errors that `rejects` names from all others.
import { types } from "node:util";

import { CannotStart } from "./mistakes.js";

const NAME = /^[\p{ID_Continue}$]+(\.[\p{ID_Continue}$]+)*$/u;
// The engine throws the same classes as libraries do, so only its wording tells that code has broken down.
const FAULT = new RegExp(
  "^(?:ReferenceError: " +
    "|RangeError: Maximum call stack size exceeded" +
    "|Error: Cannot find (?:module|package) '" +
    "|TypeError: Cannot (?:read propert|set propert|destructure |use 'in' operator|convert undefined or null)" +
    "|TypeError: (?:\\S+|.*\\(intermediate value\\)\\S*|\\(0 ?, \\S+) is not (?:a function|a constructor|iterable))",
);

export const isError = (thrown) => thrown instanceof Error || types.isNativeError(thrown);

function classIn(evaluate, name) {
  try {
    const found = NAME.test(name) && evaluate(name);
    return typeof found === "function" && found.prototype ? found : undefined;
  } catch {
    return undefined;
  }
}

function classNames(error) {
  const names = [error?.name];
  for (let kind = Object(error); (kind = Object.getPrototypeOf(kind)); ) names.push(kind.constructor?.name);
  return names;
}

/**
 * Gives the test for a thrown value. A name that `once` has declared stands for that class. Any other stands for all
 * errors that are called so. `Object` stands for the objects that are no errors.
 */
export function rejectionTest(names, evaluate) {
  const tests = names.map((name) => {
    const kind = classIn(evaluate, name);
    if (name === "Object") return (thrown) => Object(thrown) === thrown && !isError(thrown);
    if (kind && kind !== globalThis[name]) return (thrown) => thrown instanceof kind;
    return (thrown) => classNames(thrown).includes(name);
  });
  const isFault = (thrown) => isError(thrown) && FAULT.test(`${thrown.constructor?.name}: ${thrown.message}`);
  return (thrown) => !isFault(thrown) && tests.some((test) => test(thrown));
}

/** The text or number that the steps of `reject_code` lead to. */
export function codeOf(error, steps) {
  const found = steps.reduce((owner, step) => owner?.[step], error);
  return steps.length && ["string", "number", "bigint"].includes(typeof found) ? String(found) : undefined;
}

/** JavaScript cannot list its classes, and many libraries do not export theirs. So this looks in the loaded source. */
async function isInLoadedSource(name) {
  if (!NAME.test(name) || name.includes(".")) return false;
  const session = new (await import("node:inspector")).Session();
  const scripts = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => scripts.push(params));
  session.post("Debugger.enable");
  const word = name.replaceAll("$", "\\$");
  const search = { query: `(\\b(class|function) +|["'\`])${word}\\b|\\b${word} *=`, isRegex: true, caseSensitive: true };
  let isFound = false;
  for (const { scriptId } of scripts.reverse()) {
    session.post("Debugger.searchInContent", { scriptId, ...search }, (_, found) => (isFound = found?.result.length));
    if (isFound) break;
  }
  session.disconnect();
  return Boolean(isFound);
}

/** Throws CannotStart for a name that no error can have. */
export async function checkRejects(names, evaluate, place) {
  for (const name of names) {
    if (classIn(evaluate, name) || (await isInLoadedSource(name))) continue;
    const hint = "if it is defined later, import its module in `once`";
    throw new CannotStart(`${place}: \`rejects\` has ${name}, and no error is called so; ${hint}`);
  }
}

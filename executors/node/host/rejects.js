// Tells the errors that `rejects` names from all others.
import { CannotStart } from "./mistakes.js";

const NAME = /^[\p{ID_Continue}$]+(\.[\p{ID_Continue}$]+)*$/u;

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
 * Gives the test for a thrown value. A name stands for the errors that are called so, and for the class that it gives
 * in the scope of `once`.
 */
export function rejectionTest(names, evaluate) {
  const classes = names.map((name) => classIn(evaluate, name)).filter(Boolean);
  return (error) =>
    classes.some((kind) => error instanceof kind) || classNames(error).some((name) => names.includes(name));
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

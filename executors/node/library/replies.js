// One line in, one line out. Nothing here depends on Node, so a browser can load it too.
import { parse, stringify } from "./json.js";

/** Throw it, with the reason, for a test that the implementation has no way to express. */
export class Unsupported extends Error {}

/** Throw it, with a code or the reason, when the implementation refuses the input. */
export class Rejected extends Error {}

function resultLine(label, result) {
  if (typeof result === "string" || typeof result === "boolean") return JSON.stringify({ label, result });
  try {
    if (result === undefined) throw new Error("the handler returned nothing");
    return `{"label":${JSON.stringify(label)},"result":${stringify(result)}}`;
  } catch (error) {
    // Not an error, which a test may expect: the implementation accepted the input.
    return JSON.stringify({ label, unusable: `the result has no JSON form: ${error.message}` });
  }
}

function failureLine(label, error, rejects) {
  if (error instanceof Unsupported) return JSON.stringify({ label, unsupported: error.message || true });
  const traceback = error?.stack;
  if (error instanceof Rejected) return JSON.stringify({ label, rejected: error.message || true, traceback });
  const key = rejects.some((kind) => error instanceof kind) ? "rejected" : "error";
  return JSON.stringify({ label, [key]: String(error) || true, traceback });
}

function parseTest(line) {
  try {
    const test = parse(line);
    return typeof test.label === "string" ? test : undefined;
  } catch {
    return undefined;
  }
}

function callHandler(handlers, test) {
  if (typeof handlers === "function") return handlers(test);
  if (!Object.hasOwn(handlers, test.test_type)) throw new Unsupported(`no handler for the test type ${test.test_type}`);
  return handlers[test.test_type](test);
}

// The reply to any line but #VERSION and #EXIT; a promise of it, if the handler is async.
export function replyTo(line, handlers, rejects = []) {
  if (line.startsWith("#")) return "# unknown command";
  const test = parseTest(line);
  if (!test) return "! not a test";
  const { label } = test;
  try {
    const result = callHandler(handlers, test);
    if (typeof result?.then !== "function") return resultLine(label, result);
    return result.then(
      (value) => resultLine(label, value),
      (error) => failureLine(label, error, rejects),
    );
  } catch (error) {
    return failureLine(label, error, rejects);
  }
}

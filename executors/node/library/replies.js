// One line in, one line out. Nothing here depends on Node, so a browser can load it too.
import { parse, quote, stringify } from "./json.js";

/** Throw it, with the reason, for a test that the implementation has no way to express. */
export class Unsupported extends Error {}

/** Throw it, with a code or the reason, when the implementation refuses the input. */
export class Rejected extends Error {}

/** The reply that gives a result. `convert` is as for `stringify`. */
export function resultLine(label, result, convert) {
  try {
    if (result === undefined) throw new Error("the handler returned nothing");
    return `{"label":${quote(label)},"result":${stringify(result, convert)}}`;
  } catch (error) {
    // Not an error, which a test may expect: the implementation accepted the input.
    return stringify({ label, unusable: `the result has no JSON form: ${error?.message}` });
  }
}

function failureLine(label, error, rejects) {
  if (error instanceof Unsupported) return stringify({ label, unsupported: error.message || true });
  const traceback = error?.stack;
  if (error instanceof Rejected) return stringify({ label, rejected: error.message || true, traceback });
  const key = rejects.some((kind) => error instanceof kind) ? "rejected" : "error";
  return stringify({ label, [key]: String(error) || true, traceback });
}

function callHandler(handlers, test) {
  if (typeof handlers === "function") return handlers(test);
  if (!Object.hasOwn(handlers, test.test_type)) throw new Unsupported(`no handler for the test type ${test.test_type}`);
  return handlers[test.test_type](test);
}

/** The reply to a test; a promise of it, if the handler is async. */
export function answerWith(handlers, rejects, test) {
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

/** The reply to any line but #VERSION and #EXIT. If the line is a test, `read` parses it and `answer` gets it. */
export function replyTo(line, answer, read = parse) {
  if (line.startsWith("#")) return "# unknown command";
  let test;
  try {
    test = read(line);
  } catch {
    return "! not a test";
  }
  return typeof test?.label === "string" ? answer(test) : "! not a test";
}

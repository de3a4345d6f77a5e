// A testdriver executor: one JSON test a line in, one JSON reply a line out.
// Replace `words` with calls to your library.

import { randomUUID } from "node:crypto";

const VERSION = { platform: "my-library", platformVersion: "0.1" };

// Throw it where your library refuses the input.
class Rejected extends Error {}

function words(test) {
  if ("text" in test && typeof test.text !== "string") throw new Rejected("'text' must be a string");
  return test.text.split(" ").filter(Boolean);
}

// One handler for each test type. Any other exception becomes that test's error.
const HANDLERS = new Map([["words", words]]);

async function answer(test) {
  const { label } = test;
  const handler = HANDLERS.get(test.test_type);
  if (!handler) return { label, unsupported: "unknown test type" };
  try {
    return { label, result: await handler(test) };
  } catch (error) {
    const reason = error instanceof Rejected ? { rejected: error.message || true } : { error: String(error) };
    return { label, ...reason, traceback: error?.stack };
  }
}

// An integer that a number would round is a BigInt. JSON.parse and JSON.stringify see it as a marked string.
const MARK = `${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function parse(line) {
  if (!/\d{16}/.test(line)) return JSON.parse(line);
  const isLarge = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const isMarked = (value) => typeof value === "string" && value.startsWith(MARK);
  const marked = line.replace(STRING_OR_NUMBER, (token) => (isLarge(token) ? `"${MARK}${token}"` : token));
  return JSON.parse(marked, (_, value) => (isMarked(value) ? BigInt(value.slice(MARK.length)) : value));
}

function encode(reply) {
  try {
    const text = JSON.stringify(reply, (_, value) => {
      if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`it holds ${value}`);
      return typeof value === "bigint" ? `${MARK}${value}` : value;
    });
    return text.replace(MARKED, "$1");
  } catch (error) {
    // Not an error, which a test may expect: the library accepted the input.
    return JSON.stringify({ label: reply.label, unusable: `the result has no JSON form: ${error.message}` });
  }
}

function parseTest(line) {
  try {
    const test = parse(line);
    return typeof test.label === "string" ? test : undefined;
  } catch {
    return undefined;
  }
}

// Not readline, which in newer releases also ends a line at U+2028.
async function* lines(stream) {
  let unfinished = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const parts = (unfinished + chunk).split("\n");
    unfinished = parts.pop();
    yield* parts;
  }
  yield unfinished;
}

for await (const raw of lines(process.stdin)) {
  const line = raw.trim();
  // Not process.exit(), which drops replies that are not yet written.
  if (line === "#EXIT") break;
  if (line === "#VERSION") {
    console.log(JSON.stringify(VERSION));
  } else if (line) {
    const test = parseTest(line);
    console.log(test ? encode(await answer(test)) : "! not a test");
  }
}

// Makes a page an executor for testdriver. It depends on nothing, so it can be copied into any site.
//
//   import { serve } from "/testdriver.js";
//   serve({ upper: (test) => test.text.toUpperCase() });

// Replies are sent together, but not kept so long that the driver takes the page for hung.
const FLUSH_MILLISECONDS = 20;
const FLUSH_CHARACTERS = 1 << 20;

// Throw it from a handler for a test that the page cannot express.
export class Unsupported extends Error {}

// Throw it from a handler, with a code or the reason, when the implementation refuses the input.
export class Rejected extends Error {}

async function answer(test, handlers) {
  try {
    if (!Object.hasOwn(handlers, test.test_type)) throw new Unsupported(`no handler for the type ${test.test_type}`);
    return { result: (await handlers[test.test_type](test)) ?? null };
  } catch (error) {
    if (error instanceof Unsupported) return { unsupported: error.message || true };
    return error instanceof Rejected ? { rejected: error.message || true } : { error: String(error) };
  }
}

// JSON.stringify writes NaN as null and any Map as {}, which would pass for those.
function refuseLosses(key, value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`it holds ${value}`);
  if (value === null && this[key] instanceof Date) throw new Error("it holds an invalid Date");
  if (value instanceof Map || value instanceof Set) throw new Error(`it holds a ${value.constructor.name}`);
  return value;
}

// `handlers` maps each test type to a function, plain or async, from a test to its result.
export function serve(handlers, options) {
  return serveLines(async (line) => {
    if (line.startsWith("#")) return `# unknown command ${JSON.stringify(line)}`;
    let label;
    try {
      const test = JSON.parse(line);
      ({ label } = test);
      return JSON.stringify({ label, ...(await answer(test, handlers)) }, refuseLosses);
    } catch (error) {
      if (label === undefined) return `! not a test: ${JSON.stringify(line.slice(0, 200))}`;
      // Not an error, which a test may expect: the implementation accepted the input.
      return JSON.stringify({ label, unusable: `the result has no JSON form: ${error}` });
    }
  }, options);
}

// `answerLine` turns any line but #VERSION and #EXIT into a line of output. Without an address this does
// nothing, so the page still works for people. `version` adds to the reply to #VERSION.
export function serveLines(answerLine, { url = new URLSearchParams(location.search).get("TESTDRIVER_URL"), version } = {}) {
  if (!url) return;
  // Else any link to the page could hand its handlers to another site.
  if (!["127.0.0.1", "localhost", "[::1]"].includes(new URL(url).hostname)) throw new Error("the driver must be on this machine");
  const socket = new WebSocket(url, "testdriver.lines");

  async function answerAll(lines) {
    let output = "";
    let flushed = performance.now();
    for (const line of lines.map((text) => text.trim()).filter(Boolean)) {
      if (line.startsWith("#EXIT")) {
        socket.send(output);
        return socket.close(1000);
      }
      const reply = line === "#VERSION" ? describeBrowser(version) : answerLine(line);
      output += `${typeof reply === "string" ? reply : await reply}\n`;
      if (output.length > FLUSH_CHARACTERS || performance.now() - flushed > FLUSH_MILLISECONDS) {
        socket.send(output.slice(0, -1));
        output = "";
        flushed = performance.now();
      }
    }
    if (output) socket.send(output.slice(0, -1));
  }

  let turn = Promise.resolve();
  socket.onmessage = ({ data }) => {
    turn = turn
      .then(() => answerAll(data.split("\n")))
      .catch((error) => {
        console.error(error?.stack ?? error);
        socket.close(4000, "uncaught error");
      });
  };
}

async function describeBrowser(additions) {
  // The user agent string gives only the major version.
  const hints = await navigator.userAgentData?.getHighEntropyValues(["fullVersionList"]);
  const chromium = hints?.fullVersionList?.find(({ brand }) => brand === "Chromium");
  const known = { platform: chromium?.brand ?? "Browser", platformVersion: chromium?.version ?? navigator.userAgent };
  return JSON.stringify({ ...known, ...additions });
}

// Turns a function into an executor for testdriver.
import { replyTo } from "./replies.js";

export { Rejected, Unsupported } from "./replies.js";

// Replies are written together, but not held so long that the driver takes the executor for hung.
const HOLD_MILLISECONDS = 20;

// The lines of each read. Not readline, which in newer releases also ends a line at U+2028.
async function* batches(stream) {
  let unfinished = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield lines;
  }
  yield [unfinished];
}

// Returns the only function that still writes to stdout. What handlers print goes to stderr.
function takeStdout() {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = (...parts) => process.stderr.write(...parts);
  return (text) => new Promise((resolve) => write(text, resolve));
}

/**
 * Answers tests from stdin until `#EXIT` or the end of input, and then ends the process.
 *
 * `handlers` is one function, plain or async, from a test to its result; or an object with one for each test type.
 * `rejects` are the error classes by which the implementation refuses an input; any other becomes that test's
 * error. Further options add to the `#VERSION` reply.
 */
export async function serve(handlers, { rejects = [], ...version } = {}) {
  const about = JSON.stringify({ platform: "NodeJS", platformVersion: process.version, ...version });
  const refusals = [rejects].flat();
  const write = takeStdout();
  for await (const lines of batches(process.stdin)) {
    let held = "";
    let heldSince = Date.now();
    for (const raw of lines) {
      const line = raw.trim();
      if (line.startsWith("#EXIT")) {
        await write(held);
        process.exit(0);
      }
      if (!line) continue;
      const reply = line === "#VERSION" ? about : replyTo(line, handlers, refusals);
      held += `${typeof reply === "string" ? reply : await reply}\n`;
      if (Date.now() - heldSince > HOLD_MILLISECONDS) {
        await write(held);
        held = "";
        heldSince = Date.now();
      }
    }
    await write(held);
  }
  process.exit(0);
}

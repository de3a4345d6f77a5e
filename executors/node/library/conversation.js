// The protocol's loop: reads lines, has each test answered, and writes the replies.
//
// A test may leave work behind that fails after its reply: a timer that throws, or a promise that nobody awaits. That
// would end any program which used the library, so it must not pass. Each test runs in an async context of its own,
// which tells whose work it was, and that test gets a second reply, which the driver makes an error. For the same
// reason the process does not exit at once, but lets such work end first.
import { AsyncLocalStorage } from "node:async_hooks";
import { inspect } from "node:util";

import { stringify } from "./json.js";
import { watchLeftWork } from "./lingering.js";
import { replyTo } from "./replies.js";

const LIBRARY = new URL(".", import.meta.url).href;
// Taken now, since the library under test may install a fake clock.
const { now } = Date;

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

/**
 * Answers tests from the `streams` that `takeStreams` gave until `#EXIT` or the end of input, and ends the process.
 *
 * `about` is the reply to `#VERSION`. `answer` gives the reply line for a test, or a promise of it, and `read` is as
 * for `replyTo`. Replies are written together, but none is held for longer than `holdMilliseconds` and one test.
 * A traceback leaves out the files under the URL `ownFiles`.
 */
export async function converse({ input, write }, { about, answer, read, holdMilliseconds, ownFiles = LIBRARY }) {
  const turns = new AsyncLocalStorage();
  const linger = watchLeftWork(() => turns.getStore() !== undefined);
  let held = "";
  let heldSince = now();

  function flush() {
    const text = held;
    held = "";
    heldSince = now();
    return write(text);
  }

  // While an async handler works, its turn has a `settle` that ends the wait.
  function answerInOwnContext(test) {
    const turn = { label: test.label, settle: undefined, hasFailed: false };
    const reply = turns.run(turn, answer, test);
    if (typeof reply === "string") return reply;
    return new Promise((resolve) => {
      turn.settle = (line) => {
        turn.settle = undefined;
        resolve(line);
      };
      reply.then((line) => turn.settle?.(line));
    });
  }

  process.on("uncaughtException", (error) => {
    const turn = turns.getStore();
    const isHandledElsewhere = process.listenerCount("uncaughtException") > 1;
    if (isHandledElsewhere || turn?.hasFailed) return;
    const traceback = inspect(error);
    if (!turn) {
      console.error(traceback);
      process.exit(1);
    }
    turn.hasFailed = true;
    const unusable = `work that this test started has thrown, and nothing caught it: ${traceback.split("\n")[0]}`;
    const theirs = traceback.split("\n").filter((line) => !line.includes(ownFiles));
    const line = stringify({ label: turn.label, unusable, traceback: theirs.join("\n") });
    if (turn.settle) return turn.settle(line);
    held += `${line}\n`;
    flush();
  });

  reading: for await (const lines of batches(input)) {
    heldSince = now();
    for (const raw of lines) {
      const line = raw.trim();
      if (line.startsWith("#EXIT")) break reading;
      if (!line) continue;
      const reply = line === "#VERSION" ? stringify(about) : replyTo(line, answerInOwnContext, read);
      const text = typeof reply === "string" ? reply : await reply;
      held += `${text}\n`;
      const pipeIsFull = now() - heldSince >= holdMilliseconds && flush();
      if (pipeIsFull) await pipeIsFull;
    }
    await flush();
  }
  await flush();
  await linger();
  await flush();
  process.exit(0);
}

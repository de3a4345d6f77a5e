// Turns a function into an executor for testdriver.
import { converse } from "./conversation.js";
import { answerWith } from "./replies.js";
import { takeStreams } from "./streams.js";

export { Rejected, Unsupported } from "./replies.js";

// Replies are written together, but not held so long that the driver takes the executor for hung.
const HOLD_MILLISECONDS = 20;

/**
 * Answers tests from stdin until `#EXIT` or the end of input, and then ends the process.
 *
 * `handlers` is one function, plain or async, from a test to its result; or an object with one for each test type.
 * `rejects` are the error classes by which the implementation refuses an input; any other becomes that test's
 * error. Further options add to the `#VERSION` reply.
 */
export function serve(handlers, { rejects = [], ...version } = {}) {
  const refusals = [rejects].flat();
  const streams = takeStreams();
  // A library may have left a line unfinished when it was imported.
  streams.write("\n");
  return converse(streams, {
    about: { platform: "NodeJS", platformVersion: process.version, ...version },
    answer: (test) => answerWith(handlers, refusals, test),
    holdMilliseconds: HOLD_MILLISECONDS,
  });
}

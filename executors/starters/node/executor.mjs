// A testdriver executor. `serve` speaks the protocol; replace `words` with calls to your library.
import { Rejected, serve } from "./library/index.js";

function words(test) {
  if ("text" in test && typeof test.text !== "string") throw new Rejected("'text' must be a string");
  return test.text.split(" ").filter(Boolean);
}

// One handler for each test type. Where your library refuses the input, throw Rejected, or name its
// errors: rejects: [SyntaxError]. Any other exception becomes that test's error.
serve({ words }, { platform: "my-library", platformVersion: "0.1" });

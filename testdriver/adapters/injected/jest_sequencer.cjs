// Extends the project's test sequencer, because Jest runs that in its main process, just before it makes its reporters.
// From there it watches for the reasons to fail that Jest's report leaves out, and writes each to a file.
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { sequencer, reporters, exitsAtOnce, causes } = JSON.parse(
  fs.readFileSync(process.env.TESTDRIVER_JEST_REQUEST, "utf8"),
);
const tell = (cause) => fs.appendFileSync(causes, `${JSON.stringify(cause)}\n`);
const watched = new WeakSet();
const unwatched = new Set();

function watchInstance(reporter, file) {
  unwatched.delete(file);
  watched.add(reporter);
  const getLastError = reporter.getLastError?.bind(reporter);
  reporter.getLastError = () => {
    const error = getLastError?.();
    if (error) tell(`the jest reporter ${path.basename(file)} fails the run: ${error.message ?? error}`);
    return error;
  };
}

// getLastError may be a field of the instance, so the instance is caught when Jest calls one of its hooks.
async function watchClass(file) {
  const loaded = (await import(pathToFileURL(file))).default;
  const { prototype } = loaded.default ?? loaded;
  for (const name of ["onRunStart", "onTestCaseResult", "onRunComplete"]) {
    const hook = prototype[name];
    prototype[name] = function (...values) {
      if (!watched.has(this)) watchInstance(this, file);
      return hook?.apply(this, values);
    };
  }
}

// Jest sets its own status in a listener that it adds later.
process.on("exit", (code) => {
  if (code && !exitsAtOnce) tell(`something beside the tests gave jest the exit status ${code}`);
  for (const file of unwatched) tell(`the jest reporter ${path.basename(file)} may have failed the run too`);
});

const loaded = require(sequencer);
module.exports = class extends (loaded.default ?? loaded) {
  async sort(tests) {
    for (const file of tests.length ? reporters : []) {
      unwatched.add(file);
      // Jest loads it next, and says what is wrong with it.
      await watchClass(file).catch(() => {});
    }
    return super.sort(tests);
  }
};

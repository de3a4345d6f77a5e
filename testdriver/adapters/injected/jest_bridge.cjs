// Wraps jest-circus. It selects tests, and passes on each file's results as soon as they are there.
const fs = require("node:fs");
const path = require("node:path");

// A skipped test keeps its snapshots, and the hooks of a block with no other tests do not run.
function skipOthers(block, titles, entries) {
  const suites = [null, titles.join(" "), ...titles.map((_, start) => titles.slice(start).join(" "))];
  const here = entries.filter(([, suite]) => suites.includes(suite));
  const names = new Set(here.map(([name]) => name));
  for (const child of block.children) {
    if (child.type === "describeBlock") skipOthers(child, [...titles, child.name], entries);
    else if (!names.has(null) && !names.has(child.name)) child.mode = "skip";
  }
}

// Jest 29 loses its report, or a worker's results, if an error holds what JSON cannot, such as a BigInt.
function makeSendable(test) {
  try {
    JSON.stringify(test.failureDetails);
  } catch {
    test.failureDetails = test.failureMessages.map((message) => ({ message }));
  }
}

module.exports = (globalConfig, config, environment, runtime, testPath, sendToJest, ...rest) => {
  const { folder, circus, entries, events } = JSON.parse(fs.readFileSync(process.env.TESTDRIVER_JEST_REQUEST, "utf8"));
  const ownFile = path.relative(folder, testPath).replaceAll(path.sep, "/");
  const here = entries.filter(([, , file]) => file === null || file === ownFile);
  const ownHandler = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    if (event.name === "run_start" && entries.length) skipOthers(state.rootDescribeBlock, [], here);
    return ownHandler?.(event, state);
  };
  const send = (name, values) => {
    if (name === "test-case-result") makeSendable(values[1]);
    return sendToJest(name, values);
  };
  // In the form of Jest's own report.
  const passOn = (failed, message, assertionResults) => {
    const event = { name: testPath, status: failed ? "failed" : "passed", message, assertionResults };
    fs.appendFileSync(events, `${JSON.stringify(event)}\n`);
  };
  // An empty file shows that tests began.
  fs.appendFileSync(events, "");
  const runner = require(circus);
  const run = runner.default ?? runner;
  // With `await`, this file would be in the stack trace of every failed test.
  return run(globalConfig, config, environment, runtime, testPath, sendToJest && send, ...rest).then(
    (result) => {
      result.testResults.forEach(makeSendable);
      passOn(result.numFailingTests || result.testExecError, result.failureMessage ?? "", result.testResults);
      return result;
    },
    (error) => {
      passOn(true, error?.message ?? "", []);
      throw error;
    },
  );
};

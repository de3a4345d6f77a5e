// Lets the work that tests have left behind come to its end, without waiting long for it.
//
// Plain Node would wait for every timer, and exit with 1 if one threw. A run cannot wait a minute for that, so the
// timers that are still due after a short while are run early, in their order. Intervals and sockets are just left.
import { createHook } from "node:async_hooks";

// The driver listens for a second after #EXIT.
const PATIENCE_MILLISECONDS = 500;
const ROUND_MILLISECONDS = 100;
// A timer may set another, and may do so for ever.
const ROUNDS = 3;
// Taken now, since the library under test may install a fake clock.
const { setTimeout } = globalThis;

// Node has no public way to read or change when a timer is due. If these fields go, timers are left like intervals.
const isWaiting = (timer) => timer._destroyed === false && !timer._repeat;
const dueTime = (timer) => timer._idleStart + timer._idleTimeout;

function hasten(timers) {
  for (const timer of timers.sort((one, other) => dueTime(one) - dueTime(other))) {
    timer._idleTimeout = 1;
    timer.refresh();
  }
}

/** Notes the timers that are set while `isInTest()`. Gives the function to await before the process exits. */
export function watchLeftWork(isInTest) {
  let timers = [];
  let tidyAt = 1000;
  function init(_id, type, _trigger, resource) {
    if (type !== "Timeout" || !isInTest()) return;
    if (timers.length > tidyAt) {
      timers = timers.filter(isWaiting);
      tidyAt = 2 * timers.length + 1000;
    }
    timers.push(resource);
  }
  createHook({ init }).enable();

  return async function linger() {
    const idle = new Promise((resolve) => process.once("beforeExit", resolve));
    const pause = (time) => Promise.race([idle, new Promise((resolve) => setTimeout(resolve, time).unref())]);
    await pause(PATIENCE_MILLISECONDS);
    for (let round = 0; round < ROUNDS; round += 1) {
      hasten(timers.filter((timer) => isWaiting(timer) && timer.hasRef()));
      await pause(ROUND_MILLISECONDS);
    }
  };
}

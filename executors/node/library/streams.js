// Takes stdin and stdout for the protocol, so that nothing which the library under test reads or prints disturbs it.
import fs from "node:fs";
import net from "node:net";
import os from "node:os";

// Taken now, since the library under test may replace it.
const { writeSync } = fs;

/**
 * Moves the pipe at a standard descriptor to one that no child inherits, and opens `replacement` in its place.
 * Returns the new descriptor, which does not block, or undefined if it cannot be moved, as on Windows.
 *
 * Node has no dup2, but /dev/fd opens a descriptor again, and a newly opened file gets the lowest free number.
 */
function move(descriptor, replacement, isInput) {
  let fd;
  try {
    if (!fs.fstatSync(descriptor).isFIFO()) return undefined;
    fs.closeSync(fs.openSync(replacement, isInput ? "r" : fs.constants.O_WRONLY));
    const { O_RDONLY, O_WRONLY, O_NONBLOCK } = fs.constants;
    fd = fs.openSync(`/dev/fd/${descriptor}`, (isInput ? O_RDONLY : O_WRONLY) | O_NONBLOCK);
  } catch {
    return undefined;
  }
  fs.closeSync(descriptor);
  fs.openSync(replacement, isInput ? "r" : "a");
  return fd;
}

/** Writes what the pipe takes now, and returns the rest. For a short text, a stream would cost more than the write. */
function writeAtOnce(fd, text) {
  try {
    const written = writeSync(fd, text);
    return written < Buffer.byteLength(text) ? Buffer.from(text).subarray(written) : "";
  } catch {
    return text;
  }
}

/** Returns the stream of tests, and a function that writes replies. That returns a promise if the pipe is full. */
export function takeStreams() {
  const [from, to] = [move(0, os.devNull, true), move(1, "/dev/fd/2", false)];
  const input = from ? new net.Socket({ fd: from, readable: true, writable: false }) : process.stdin;
  const output = to ? new net.Socket({ fd: to, readable: false, writable: true }) : process.stdout;
  const send = output.write.bind(output);
  process.stdout.write = (...parts) => process.stderr.write(...parts);
  // Where others can still write to stdout, they may have left a line unfinished.
  const start = to || output.isTTY ? "" : "\n";
  function write(text) {
    const rest = to && text && !output.writableLength ? writeAtOnce(to, text) : text && start + text;
    if (rest.length) send(rest);
    return output.writableLength ? new Promise((resolve) => send("", resolve)) : undefined;
  }
  return { input, write };
}

// Takes stdin and stdout for the protocol, so that nothing which the library under test reads or prints disturbs it.
import fs from "node:fs";
import net from "node:net";
import os from "node:os";

/**
 * Moves the pipe at a standard descriptor to one that no child inherits, and opens `replacement` in its place.
 * Returns a socket for the pipe, or undefined if it cannot be moved, as on Windows.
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
  return new net.Socket({ fd, readable: isInput, writable: !isInput });
}

/** Returns the stream of tests, and a function that writes replies. That returns a promise if the pipe is full. */
export function takeStreams() {
  const input = move(0, os.devNull, true) ?? process.stdin;
  const moved = move(1, "/dev/fd/2", false);
  const output = moved ?? process.stdout;
  const send = output.write.bind(output);
  process.stdout.write = (...parts) => process.stderr.write(...parts);
  // Where others can still write to stdout, they may have left a line unfinished.
  const start = moved || output.isTTY ? "" : "\n";
  function write(text) {
    if (text) send(start + text);
    return output.writableLength ? new Promise((resolve) => send("", resolve)) : undefined;
  }
  return { input, write };
}

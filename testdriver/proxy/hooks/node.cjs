// Has a Node program ask testdriver's switchboard where to connect and listen; see ../switchboard.py.
// Node runs this file first, since NODE_OPTIONS names it.
"use strict";

const net = require("node:net");

const settings = JSON.parse(process.env.TESTDRIVER_SWITCHBOARD ?? "null");
const LOOPBACK = "127.0.0.1";
const { connect } = net.Socket.prototype;
const { listen, address } = net.Server.prototype;
// For each port to which a server was moved, the one that it asked for.
const wantedPorts = new Map();

// Calls back with the port to use instead, or 0. A program that outlives the switchboard goes on as written.
function ask(verb, host, port, callback) {
  const socket = connect.call(new net.Socket(), settings.port, LOOPBACK);
  let answer = "";
  socket.on("data", (data) => (answer += data));
  socket.on("error", () => {});
  socket.on("close", () => callback(Number(answer) || 0));
  socket.write(JSON.stringify({ key: settings.key, verb, host, port }) + "\n");
}

// The arguments of `connect` or `listen` as options and a callback. `net.connect` passes both in one array.
function optionsOf(given) {
  const parts = Array.isArray(given[0]) ? given[0] : given;
  const callback = parts.find((part) => typeof part === "function");
  if (typeof parts[0] === "object" && parts[0] !== null) return [parts[0], callback];
  return [{ port: parts[0], host: typeof parts[1] === "string" ? parts[1] : undefined }, callback];
}

// 0 for a pipe, for a free port, and for anything that Node itself will refuse.
function portOf(options) {
  const port = Number(options.port);
  return Number.isInteger(port) && port > 0 && port < 65536 ? port : 0;
}

function leadingConnect(...given) {
  const [options, callback] = optionsOf(given);
  const port = options.path ? 0 : portOf(options);
  if (!port || !(settings.ports === null || settings.ports.includes(port))) return connect.apply(this, given);
  // A socket may be connected again after its end. Node resets it for that only when it really connects.
  const wasDestroyed = this.destroyed;
  // While this is set, the socket keeps what is written to it.
  this.connecting = true;
  ask("connect", options.host || "localhost", port, (led) => {
    if (this.destroyed && !wasDestroyed) {
      // The switchboard holds a connection to the server until its client has come, so one comes and goes.
      if (led) connect.call(new net.Socket(), led, LOOPBACK).on("error", () => {}).end().resume();
      return;
    }
    const instead = led ? { host: LOOPBACK, port: led, family: 4, localAddress: undefined } : {};
    try {
      connect.call(this, { ...options, ...instead }, callback);
    } catch (error) {
      this.destroy(error);
    }
  });
  return this;
}

function movingListen(...given) {
  const [options, callback] = optionsOf(given);
  const port = portOf(options);
  if (!port) return listen.apply(this, given);
  const hasBoth = !options.host || (options.host === "::" && !options.ipv6Only);
  ask("listen", hasBoth ? null : options.host, port, (moved) => {
    if (!moved) return listen.apply(this, given);
    wantedPorts.set(moved, port);
    return listen.call(this, { ...options, port: moved }, callback);
  });
  return this;
}

// A server that was moved still tells its clients the port that it asked for.
function wantedAddress() {
  const real = address.call(this);
  return wantedPorts.has(real?.port) ? { ...real, port: wantedPorts.get(real.port) } : real;
}

if (settings) {
  net.Socket.prototype.connect = leadingConnect;
  if (settings.moves_servers) Object.assign(net.Server.prototype, { listen: movingListen, address: wantedAddress });
}

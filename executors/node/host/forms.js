// The JSON forms of arguments and results, as docs/reference/libraries.md gives them.
import { types } from "node:util";

import { hasToJson, stringify } from "../library/json.js";

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

export function asArgument(value) {
  const text = value?.base64;
  const isBytes = typeof text === "string" && Object.keys(value).length === 1 && text.length % 4 === 0;
  return isBytes && BASE64.test(text) ? Buffer.from(text, "base64") : value;
}

/** The value as an argument, with bytes at any depth. */
export function withBytes(given) {
  const value = asArgument(given);
  if (value !== given || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withBytes);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withBytes(item)]));
}

function bytesForm(bytes) {
  const text = bytes.toString();
  return bytes.equals(Buffer.from(text)) ? text : { base64: bytes.toString("base64") };
}

/** A key whose JSON form is a text, as that of bytes may be, is that text. The Python host does the same. */
function asKey(key) {
  if (typeof key === "string") return key;
  const json = stringify(key, jsonForm);
  return json?.startsWith('"') ? JSON.parse(json) : json;
}

function mapForm(map) {
  const object = Object.fromEntries([...map].map(([key, item]) => [asKey(key), item ?? null]));
  if (Object.keys(object).length < map.size) throw new Error("two keys of a Map are the same in JSON");
  return object;
}

/** What stands in JSON for one part of a result. `stringify` asks this of each part. */
export function jsonForm(value) {
  if (value === undefined || value === null) return null;
  if (typeof value === "function" || typeof value === "symbol") throw new Error(`it holds a ${typeof value}`);
  if (typeof value === "number" && !Number.isFinite(value)) {
    return { float: Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf" };
  }
  if (typeof value !== "object" || Array.isArray(value)) return value;
  if (types.isUint8Array(value) || types.isArrayBuffer(value)) return bytesForm(Buffer.from(value));
  if (types.isDate(value)) return { datetime: value.toISOString() };
  if (hasToJson(value)) return value;
  if (types.isBoxedPrimitive(value)) return jsonForm(value.valueOf());
  if (types.isMap(value)) return mapForm(value);
  return Symbol.iterator in value ? Array.from(value) : value;
}

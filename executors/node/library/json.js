// JSON that loses nothing. Values are written by hand, because the library under test shares the process and may have
// replaced JSON.stringify, or given all arrays a toJSON.

export const parseDoubles = JSON.parse;

// The parser sees an integer that a number would round as a string that starts with this mark.
const MARK = `${Math.random()}${Math.random()}:`.replaceAll(".", "");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Reads JSON, in which an integer that a number would round becomes a BigInt. */
export function parse(text) {
  if (!/\d{16}/.test(text)) return parseDoubles(text);
  const isLarge = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const isMarked = (value) => typeof value === "string" && value.startsWith(MARK);
  const marked = text.replace(STRING_OR_NUMBER, (token) => (isLarge(token) ? `"${MARK}${token}"` : token));
  return parseDoubles(marked, (_, value) => (isMarked(value) ? BigInt(value.slice(MARK.length)) : value));
}

// With the flag u, the last range matches only a surrogate that has no partner.
// eslint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\u0000-\u001f\ud800-\udfff]/gu;
const ESCAPES = { '"': '\\"', "\\": "\\\\", "\b": "\\b", "\f": "\\f", "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const escaped = (character) => ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

export const quote = (text) => `"${text.replace(NEEDS_ESCAPE, escaped)}"`;

function numberText(number) {
  if (!Number.isFinite(number)) throw new Error(`it holds ${number}`);
  if (Object.is(number, -0)) return "-0.0";
  // String(2 ** 63) is 9223372036854776000, which reads as another integer. An exponent says that it is a double.
  return Math.abs(number) > Number.MAX_SAFE_INTEGER ? number.toExponential() : String(number);
}

const BUILT_IN = [Object, Array, Map, Set].map((kind) => kind.prototype);

/** Whether the object or its class has a toJSON. One that was added to all objects or arrays does not count. */
export function hasToJson(object) {
  return typeof object.toJSON === "function" && BUILT_IN.every((prototype) => prototype.toJSON !== object.toJSON);
}

// Whether an object without properties may have content all the same, as a Map or a class with private fields does.
function mayHideContent(object) {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return false;
  const hasMembers = Reflect.ownKeys(prototype).some((name) => name !== "constructor");
  return hasMembers || String(prototype.constructor).includes("#") || mayHideContent(prototype);
}

const ABSENT_AS_PROPERTY = new Set(["undefined", "function", "symbol"]);

function objectText(object, convert) {
  if (Array.isArray(object)) return `[${Array.from(object, (item) => stringify(item, convert)).join(",")}]`;
  if ([Number, String, Boolean, BigInt].some((kind) => object instanceof kind)) return stringify(object.valueOf());
  const names = Object.keys(object);
  if (!names.length && mayHideContent(object)) {
    const type = object.constructor?.name || "an unnamed class";
    throw new Error(`it holds an object of ${type}, which has no public fields`);
  }
  const properties = [];
  for (const name of names) {
    if (object[name] === undefined) continue;
    const value = plain(object[name], convert);
    if (!ABSENT_AS_PROPERTY.has(typeof value)) properties.push(`${quote(name)}:${plainText(value, convert)}`);
  }
  return `{${properties.join(",")}}`;
}

function plain(given, convert) {
  const value = convert(given);
  if (typeof value !== "object" || value === null || !hasToJson(value)) return value;
  if (value instanceof Date && Number.isNaN(value.getTime())) throw new Error("it holds an invalid Date");
  return convert(value.toJSON());
}

function plainText(value, convert) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "number") return numberText(value);
  if (typeof value === "boolean" || typeof value === "bigint" || value === null) return String(value);
  if (typeof value === "object") return objectText(value, convert);
  throw new Error(`it holds a value of type ${typeof value}`);
}

/**
 * Writes JSON, and throws for what JSON.stringify would quietly lose: that writes NaN as null, and any Map as {}.
 * `convert` sees each part of the value first, and may give another in its place.
 */
export function stringify(value, convert = (same) => same) {
  return plainText(plain(value, convert), convert);
}

// JSON in which an integer that a number would round is a BigInt.

// JSON.parse and JSON.stringify see such an integer as a string that starts with this mark.
const MARK = `${Math.random()}${Math.random()}:`.replaceAll(".", "");
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const isLarge = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const isMarked = (value) => typeof value === "string" && value.startsWith(MARK);
  const marked = text.replace(STRING_OR_NUMBER, (token) => (isLarge(token) ? `"${MARK}${token}"` : token));
  return JSON.parse(marked, (_, value) => (isMarked(value) ? BigInt(value.slice(MARK.length)) : value));
}

const WRITTEN_IN_FULL = new Set(["Object", "Array", "Number", "String", "Boolean"]);

// Such as a Map, an Error or a promise, which keeps its content out of its properties.
function opaqueKind(value) {
  if (typeof value !== "object" || value === null) return undefined;
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return WRITTEN_IN_FULL.has(kind) || Object.keys(value).length > 0 ? undefined : kind;
}

const UNWRITTEN = new Set(["undefined", "function", "symbol"]);

// Throws for what JSON.stringify would quietly lose: it writes NaN as null, and any Map as {}.
export function stringify(data) {
  const text = JSON.stringify(data, function (key, value) {
    const isNumber = typeof value === "number" || value instanceof Number;
    if (isNumber && !Number.isFinite(Number(value))) throw new Error(`it holds ${value}`);
    if (value === null && this[key] instanceof Date) throw new Error("it holds an invalid Date");
    // As a property it counts as absent, but in a list it would become null.
    const isNeeded = Array.isArray(this) || key === "";
    if (isNeeded && UNWRITTEN.has(typeof value)) throw new Error(`it holds a value of type ${typeof value}`);
    const kind = opaqueKind(value);
    if (kind) throw new Error(`it holds an object of type ${kind}`);
    return typeof value === "bigint" ? `${MARK}${value}` : value;
  });
  return text.replace(MARKED, "$1");
}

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

// Throws for NaN and the infinities, which JSON.stringify would quietly write as null.
export function stringify(data) {
  const text = JSON.stringify(data, (_, value) => {
    if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`it holds ${value}`);
    return typeof value === "bigint" ? `${MARK}${value}` : value;
  });
  return text.replace(MARKED, "$1");
}

// What the words in the search box mean.

const ESCAPE = /\\(?:u[0-9a-f]{4}|["\\bfnrt])/g;

// JSON text as its strings read, so that C:\temp is found as it is typed.
export function unescaped(json) {
  return json?.includes("\\") ? json.replace(ESCAPE, (escape) => JSON.parse(`"${escape}"`)) : undefined;
}

function searchText(row) {
  const details = [row.details, row.steps, row.variants].map((part) => part && JSON.stringify(part));
  const json = [row.input, row.fields, row.expected, row.actual, ...details];
  const texts = [row.label, row.tags?.join("\n"), row.note, row.reason, row.traceback, row.stderr, row.printed];
  const marked = row.lines?.flat().filter((span) => span[0] === "n" || span[0] === "o").map((span) => span.slice(1));
  return [...texts, ...json, ...json.map(unescaped), marked?.join("\n")].join("\n").toLowerCase();
}

// Pairs of a dotted path and a value as text. A list gives a pair for each item.
function leavesOf(value, path) {
  if (value === null || typeof value !== "object") return [[path.toLowerCase(), String(value).toLowerCase()]];
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, path));
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item, `${path}.${key}`));
}

function fieldsOf(row) {
  // Numbers stay as they are written, since a double would round the long ones.
  const input = JSON.parse(row.fields ?? row.input ?? "{}", (_, value, context) => (typeof value === "number" ? (context?.source ?? value) : value));
  const tags = [...(row.tags ?? []), ...row.label.split("/").slice(0, -1)];
  return [...leavesOf({ label: row.label, tag: tags }, ""), ...leavesOf(input, "")];
}

// Every word must occur. Quotes keep words together, and U+202F stands for that character.
function searchTerms(query) {
  const character = (whole, hex) => (parseInt(hex, 16) <= 0x10ffff ? String.fromCodePoint(parseInt(hex, 16)) : whole);
  const words = query.matchAll(/([^ "=]+=)?"([^"]+)"(?= |$)|[^ ]+/g);
  const terms = Array.from(words, ([whole, field, quoted]) => (quoted ? (field ?? "") + quoted : whole));
  return terms.map((term) => term.replace(/U\+([0-9A-F]{4,6})/gi, character).toLowerCase());
}

// `locale=ar` finds that text, and a field with just that value whose path ends so. `locale=` takes any value.
function matcher(term) {
  const [, name, wanted] = term.match(/^([^=]+)=(.*)$/s) ?? [];
  const isWanted = ([path, value]) => path.endsWith(`.${name}`) && (!wanted || value === wanted);
  return (row) => {
    row.searchText ??= searchText(row);
    if (row.searchText.includes(term)) return true;
    return name !== undefined && row.searchText.includes(wanted) && (row.leaves ??= fieldsOf(row)).some(isWanted);
  };
}

// The rows that the query finds, those with just that label first.
export function searched(rows, query) {
  const terms = searchTerms(query);
  if (!terms.length) return rows;
  const matchers = terms.map(matcher);
  const found = rows.filter((row) => matchers.every((matches) => matches(row)));
  const label = terms.join(" ");
  const isExact = (row) => row.label.toLowerCase() === label;
  return [...found.filter(isExact), ...found.filter((row) => !isExact(row))];
}

// The query with its last word completed to each field name that holds it.
export function completions(query, names) {
  const start = query.lastIndexOf(" ") + 1;
  const word = query.slice(start).toLowerCase();
  return names.filter((name) => name.toLowerCase().includes(word)).map((name) => `${query.slice(0, start)}${name}=`);
}

// JSON is handled as text. Parsing it would round long numbers, and put keys that are numbers in another order.

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^"{}[\],:\s]+/g;

function readableToken(token) {
  if (token === "," || token === ":") return `${token} `;
  return token.includes("\\u") ? JSON.stringify(JSON.parse(token)) : token;
}

// The JSON text of each member of an object, by name.
export function membersOf(json) {
  const members = new Map();
  let [depth, tokens] = [0, []];
  for (const token of json.match(JSON_TOKEN).slice(1)) {
    if (depth === 0 && (token === "," || token === "}")) {
      if (tokens.length) members.set(JSON.parse(tokens[0]), tokens.slice(2).map(readableToken).join(""));
      tokens = [];
      continue;
    }
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    tokens.push(token);
  }
  return members;
}

export function objectText(members) {
  return `{${Array.from(members, ([name, json]) => `${JSON.stringify(name)}: ${json}`).join(", ")}}`;
}

// A text as it reads, and any other value as its JSON.
export function plainText(json) {
  return json.startsWith('"') ? JSON.parse(json) : json;
}

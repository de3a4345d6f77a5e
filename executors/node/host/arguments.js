// Chooses the fields of a test that become the function's arguments, by the rules in docs/reference/programs.md.

// A comment, a string, a word, or any other character.
const TOKEN = /\/\/.*|\/\*[^]*?\*\/|(["'`])(?:\\[^]|(?!\1)[^\\])*\1|[\p{ID_Continue}$]+|\S/gu;

function* tokensOf(source) {
  for (const [token] of source.matchAll(TOKEN)) if (!/^\/[/*]/.test(token)) yield token;
}

/**
 * The first token of each parameter, read from the function's source. For a plain parameter that is its name.
 * A native or bound function has none to read.
 */
export function parametersOf(callable) {
  const source = Function.prototype.toString.call(callable);
  const bare = /^(?:async\s+)?([\p{ID_Continue}$]+)\s*=>/u.exec(source);
  if (bare) return [bare[1]];
  const isClass = /^class[\s{]/.test(source);
  const names = [];
  let depth = 0;
  let listDepth;
  let previous;
  for (const token of tokensOf(source)) {
    if ([")", "]", "}"].includes(token)) depth -= 1;
    if (depth < listDepth) break;
    if (depth === listDepth && ["(", ","].includes(previous)) names.push(token);
    if (["(", "[", "{"].includes(token)) depth += 1;
    if (token === "(" && (isClass ? previous === "constructor" && depth === 2 : depth === 1)) listDepth ??= depth;
    previous = token;
  }
  return names;
}

/** Whether a field is what it is called: the test's tags or its note. Any other value in it is input. */
function isAnnotation(name, value) {
  const texts = name === "tags" && Array.isArray(value) ? value : [value ?? ""];
  return texts.every((text) => typeof text === "string");
}

function inputsOf(test, aside) {
  const isInput = (name) => !(aside.includes(name) && isAnnotation(name, test[name]));
  return Object.keys(test).filter((name) => name !== "label" && name !== "test_type" && isInput(name));
}

/**
 * The field for each argument, or undefined where there is none. Gives a text instead if it would take a guess.
 *
 * `order` has the inputs as the suite declares them, and `aside` those of `tags` and `note` that are no input.
 */
export function chooseFields(test, { args, order, aside }, parameters, required) {
  if (args) {
    const hasAny = !args.length || args.some((name) => Object.hasOwn(test, name));
    return hasAny ? args : `the test has no field '${args[0]}'; it has ${Object.keys(test).join(", ")}`;
  }
  const own = inputsOf(test, aside);
  if (!own.length) return required ? "the test has no input" : [];
  if ([...own, ...order].every((name) => parameters.includes(name))) {
    const last = parameters.findLastIndex((name) => own.includes(name));
    return parameters.slice(0, last + 1).map((name) => (own.includes(name) ? name : undefined));
  }
  if (own.every((name) => order.includes(name))) return order;
  const leavesOutParameter = own.some((name) => name !== "input" && parameters.includes(name));
  if (own.includes("input") && !leavesOutParameter) return ["input"];
  if (own.length === 1) return own;
  const listed = own.map((name) => `"${name}"`).join(", ");
  return `the test's fields are not the function's parameters; give their order, as in args = [${listed}]`;
}

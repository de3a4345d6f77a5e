// `call`: calls one function with a test's fields.
import { chooseFields, parametersOf } from "./arguments.js";
import { asArgument } from "./forms.js";
import { findFunction, importModule } from "./loading.js";
import { CannotStart, Unusable } from "./mistakes.js";

async function load(call, installed) {
  try {
    const { exported, place } = await importModule(call.module, installed);
    return { place, ...findFunction(exported, call.function) };
  } catch (error) {
    const problem = String(error).split("\n")[0];
    throw new CannotStart(`node cannot load ${call.module}:${call.function}: ${problem}`, { cause: error });
  }
}

/** The work for `call`, and the `place` of the function's module. */
export async function callWork(call, installed) {
  const { place, found, run: callable } = await load(call, installed);
  const parameters = parametersOf(found);

  function run(test) {
    const fields = chooseFields(test, call, parameters, found.length);
    if (typeof fields === "string") throw new Unusable(fields);
    const values = fields.map((name) => (name !== undefined && Object.hasOwn(test, name) ? test[name] : undefined));
    return callable(...values.map(asArgument));
  }

  return { run, place };
}

import { Rejected, Unsupported, serve } from "./library/index.js";

async function obey({ do: action, value }) {
  if (action === "print") process.stdout.write('{"label":"stray","result":"printed"}');
  if (action === "reject") throw new Rejected(value);
  if (action === "decline") throw new Unsupported(value);
  if (action === "panic") throw new RangeError("on purpose");
  if (action === "overflow") return { a: [1, Infinity] };
  return action === "unwritable" ? [NaN] : value;
}

serve({ protocol: obey }, { platform: "obedient", platformVersion: "1" });

// One test in, its result out. Nothing here or in types/ depends on Node, so a browser can load it too.
import { Unsupported } from "./support.js";
import { collation } from "./types/collation.js";
import { datetimeFormat } from "./types/datetime_fmt.js";
import { decimalFormat } from "./types/decimal_fmt.js";
import { displayName } from "./types/display_names.js";
import { languageName } from "./types/lang_names.js";
import { likelySubtags } from "./types/likely_subtags.js";
import { listFormat } from "./types/list_fmt.js";
import { numberFormat } from "./types/number_fmt.js";
import { pluralCategory } from "./types/plural_rules.js";
import { relativeTimeFormat } from "./types/rdt_fmt.js";
import { segments } from "./types/segmenter.js";

const HANDLERS = new Map([
  ["collation", collation],
  ["datetime_fmt", datetimeFormat],
  ["decimal_fmt", decimalFormat],
  ["display_names", displayName],
  ["lang_names", languageName],
  ["likely_subtags", likelySubtags],
  ["list_fmt", listFormat],
  ["number_fmt", numberFormat],
  ["plural_rules", pluralCategory],
  ["rdt_fmt", relativeTimeFormat],
  ["segmenter", segments],
]);

export function answer(test) {
  const handler = HANDLERS.get(test.test_type);
  if (!handler) throw new Unsupported(`Intl has nothing for the test type ${test.test_type}`);
  return handler(test) ?? null;
}

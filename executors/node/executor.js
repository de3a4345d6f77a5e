// The Node executor: the Intl handlers in types/, on the line protocol.
import { answer } from "./answer.js";
import { serve } from "./library/index.js";

serve(answer, { icuVersion: process.versions.icu, cldrVersion: process.versions.cldr });

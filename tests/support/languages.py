"""The languages of code executors, for the tests that all of them must pass. A language joins with a row here."""

import json
from dataclasses import dataclass, field

import pytest

from support import needs


@dataclass(frozen=True)
class Language:
    """The same programs in one language.

    `cases` is a body that does what the text `what` names; tests/driver/test_code_languages.py lists those names, and
    the other fields. `lacks` has the reason for each case that the language has no way to express. `once` serves it.
    `shout` makes the text `text` upper case, and rejects one with a digit. `broken` has a mistake that the compiler
    finds in its second line, and so has `broken_once`.
    """

    key: str
    programs: tuple
    once: str
    cases: str
    shout: str
    broken: str
    broken_once: str
    rejects: tuple = ()
    lacks: dict = field(default_factory=dict)

    def table(self, code, once=None):
        """The keys of an executor, of which each text starts on the line below its key."""
        rejects = f"rejects = {json.dumps(self.rejects)}\n" if self.rejects else ""
        return f"once = '''\n{self.once if once is None else once}'''\n{self.key} = '''\n{code}'''\n{rejects}"


PYTHON = Language(
    "python",
    (),
    once="""import os
class Refused(Exception): pass
calls = []
""",
    cases="""calls.append(what)
if what == "fields": return [text, count, ratio, flag, tree]
if what == "names": return [max_depth, if_, _2nd]
if what == "bytes in": return len(data)
if what == "optional": return "absent" if maybe is None else maybe
if what == "state": return len(calls)
if what == "nothing": return None
if what == "not finite": return [float("nan"), float("inf"), float("-inf")]
if what == "largest": return 2**64 - 1
if what == "bytes out": return [b"ok", b"\\xff"]
if what == "keys": return {1: "a"}
if what == "no form": return object()
if what == "prints": print('{"label": "prints", "result": "forged"}', flush=True); return "true"
if what == "rejects": raise Refused("no")
if what == "code": return Rejected("E42")
if what == "unsupported": return Unsupported("not here")
if what == "fails": raise KeyError("boom")
if what == "exits": os._exit(3)
while what == "hangs": pass
""",
    shout="""if any(sign.isdigit() for sign in text): raise Refused(text)
return text.upper()
""",
    broken="a = 1\nb = = 2\nreturn a\n",
    broken_once="import os\nb = = 2\nc = 3\n",
    rejects=("Refused",),
)

NODE = Language(
    "node",
    ("node",),
    once="""import process from "node:process";
class Refused extends Error {}
let calls = 0;
""",
    cases="""calls += 1;
switch (what) {
  case "fields": return [text, count, ratio, flag, tree];
  case "names": return [max_depth, if_, _2nd];
  case "bytes in": return data.length;
  case "optional": return maybe === undefined ? "absent" : maybe;
  case "state": return calls;
  case "nothing": return;
  case "not finite": return [NaN, Infinity, -Infinity];
  case "largest": return 2n ** 64n - 1n;
  case "bytes out": return [Buffer.from("ok"), Buffer.from([255])];
  case "keys": return new Map([[1, "a"]]);
  case "no form": return () => 1;
  case "prints": console.log('{"label": "prints", "result": "forged"}'); return "true";
  case "rejects": throw new Refused("no");
  case "code": return new Rejected("E42");
  case "unsupported": return new Unsupported("not here");
  case "fails": throw new RangeError("boom");
  case "exits": process.exit(3);
  case "hangs": for (;;);
}
""",
    shout="""if (/\\d/.test(text)) throw new Refused(text);
return text.toUpperCase();
""",
    broken="const a = 1;\nconst b = = 2;\nreturn a;\n",
    broken_once="import os from 'node:os';\nconst b = = 2;\nconst c = 3;\n",
    rejects=("Refused",),
)

LANGUAGES = [PYTHON, NODE]

each_language = pytest.mark.parametrize(
    "language", [pytest.param(language, id=language.key, marks=needs(*language.programs)) for language in LANGUAGES]
)

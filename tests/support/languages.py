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

GO = Language(
    "go",
    ("go",),
    once="""import ("errors"; "fmt"; "math"; "os"; "strings")
var _, _, _ = fmt.Print, math.NaN, os.Exit
refused, calls := errors.New("no"), 0
_, _ = calls, strings.ToUpper
""",
    cases="""calls++
switch what {
case "fields": return []any{text, count, ratio, flag, tree}, nil
case "names": return []int{max_depth, if_, _2nd}, nil
case "bytes in": return len(data), nil
case "optional": if maybe == nil { return "absent", nil }; return maybe, nil
case "state": return calls, nil
case "not finite": return []float64{math.NaN(), math.Inf(1), math.Inf(-1)}, nil
case "largest": return uint64(math.MaxUint64), nil
case "bytes out": return [][]byte{[]byte("ok"), {255}}, nil
case "keys": return map[int]string{1: "a"}, nil
case "no form": return os.Exit, nil
case "prints": fmt.Println(`{"label": "prints", "result": "forged"}`); return "true", nil
case "rejects": return nil, refused
case "code": return nil, Rejected("E42")
case "unsupported": return nil, Unsupported("not here")
case "fails": panic("boom")
case "exits": os.Exit(3)
case "hangs": for {}
}
return nil, nil
""",
    shout="""if strings.ContainsAny(text, "0123456789") { return nil, refused }
return strings.ToUpper(text), nil
""",
    broken="a := 1\nb := = 2\nreturn a, nil\n",
    broken_once='import "strings"\nvar b = = 2\nvar c = 3\n',
)

RUST = Language(
    "rust",
    ("cargo",),
    once="""use serde_json::json;
enum Any { Json(serde_json::Value), Floats([f64; 3]), Bytes(Vec<Vec<u8>>), Keys(u8), NoForm }
impl serde::Serialize for Any {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Any::Json(value) => value.serialize(to),
            Any::Floats(floats) => floats.serialize(to),
            Any::Bytes(bytes) => bytes.serialize(to),
            Any::Keys(key) => to.collect_map([(key, "a")]),
            Any::NoForm => std::time::UNIX_EPOCH.checked_sub(std::time::Duration::MAX / 4).serialize(to),
        }
    }
}
let mut calls = 0;
""",
    cases="""calls += 1;
Ok(match what.as_str() {
    "fields" => Any::Json(json!([text, count, ratio, flag, tree])),
    "names" => Any::Json(json!([max_depth, if_, _2nd])),
    "bytes in" => Any::Json(json!(data.len())),
    "optional" => Any::Json(json!(maybe.unwrap_or("absent".into()))),
    "state" => Any::Json(json!(calls)),
    "not finite" => Any::Floats([f64::NAN, f64::INFINITY, f64::NEG_INFINITY]),
    "largest" => Any::Json(json!(u64::MAX)),
    "bytes out" => Any::Bytes(vec![b"ok".to_vec(), vec![255]]),
    "keys" => Any::Keys(1),
    "no form" => Any::NoForm,
    "prints" => { println!(r#"{{"label": "prints", "result": "forged"}}"#); Any::Json(json!("true")) }
    "rejects" => Err("no")?,
    "code" => return Err(Rejected("E42")),
    "unsupported" => return Err(Unsupported("not here")),
    "fails" => panic!("boom"),
    "exits" => std::process::exit(3),
    "hangs" => loop {},
    _ => Any::Json(json!(null)),
})
""",
    shout="""if text.contains(|sign: char| sign.is_ascii_digit()) { Err("a digit") } else { Ok(text.to_uppercase()) }
""",
    broken="let a = 1;\nlet b = = 2;\na\n",
    broken_once="use std::fmt;\nlet b = = 2;\nlet c = 3;\n",
)

JAVA = Language(
    "java",
    ("mvn",),
    once="""import java.util.regex.Pattern;
static class Refused extends Exception {}
int[] calls = {0};
""",
    cases=r"""calls[0]++;
switch (what) {
  case "fields": return List.of(text, count, ratio, flag, tree);
  case "names": return new long[] {max_depth, if_, _2nd};
  case "bytes in": return data.length;
  case "optional": return maybe == null ? "absent" : maybe;
  case "state": return calls[0];
  case "not finite": return List.of(Double.NaN, 1 / 0.0, -1 / 0.0f);
  case "largest": return new BigInteger("18446744073709551615");
  case "bytes out": return new byte[][] {"ok".getBytes(), {-1}};
  case "keys": return Map.of(1, "a");
  case "no form": return new Object();
  case "prints": System.out.println("{\"label\": \"prints\", \"result\": \"forged\"}"); return "true";
  case "rejects": throw new Refused();
  case "code": return new Rejected("E42");
  case "unsupported": throw new Unsupported("not here");
  case "fails": throw new IllegalStateException("boom");
  case "exits": System.exit(3);
  case "hangs": for (;;);
  default: return null;
}
""",
    shout="""if (Pattern.compile("[0-9]").matcher(text).find()) throw new Refused();
return text.toUpperCase();
""",
    broken="int a = 1;\nint b = = 2;\nreturn a;\n",
    broken_once="import java.util.regex.Pattern;\nint b = = 2;\nint c = 3;\n",
    rejects=("Refused",),
)

LANGUAGES = [PYTHON, NODE, GO, RUST, JAVA]

each_language = pytest.mark.parametrize(
    "language", [pytest.param(language, id=language.key, marks=needs(*language.programs)) for language in LANGUAGES]
)

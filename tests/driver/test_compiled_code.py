"""What is particular to code in Go, Rust and Java. test_code_languages.py has what all languages share."""

import json

import pytest
from support import cli, needs, outcomes_of
from support.programs import assert_all_pass, outcomes, results_for, write_project

pytestmark = pytest.mark.slow
go, rust, java = needs("go"), needs("cargo"), needs("mvn")

# For code that reads `text` as an integer.
NUMBERS = {"good": {"text": "12", "verify": 12}, "bad": {"text": "x", "compare": "rejected"}}


def table(key, code, once="", rest=""):
    return f"{key} = {json.dumps(code)}\n" + (f"once = {json.dumps(once)}\n" if once else "") + rest


def cases(results):
    return {what: {"what": what, "verify": result} for what, result in results.items()}


@go
@pytest.mark.parametrize(
    ("code", "once"),
    [
        ("strconv.Atoi(text) // a comment", 'import "strconv"'),
        ("n, err := parse(text); if err != nil { return err }; return n", 'import "strconv"; parse := strconv.Atoi'),
        (
            "return p.parse(text)",
            'import (\n"fmt"\n"strconv"\n)\ntype P struct{ base int }\nfmt.Print("no newline")\nvar p = P{}\n'
            "for i := 0; i < 10; i++ { p.base++ }\n"
            "func (p P) parse(s string) (int64, error) { return strconv.ParseInt(s, p.base, 0) }",
        ),
    ],
)
def test_go_takes_an_expression_or_a_body_and_any_set_up(code, once):
    assert_all_pass(table("go", code, once), NUMBERS)


@rust
@pytest.mark.parametrize(
    "code",
    [
        "text.parse::<i64>() // a comment",
        "let n: i64 = text.parse()?; n",
        "let n: i64 = text.parse()?; if n < 0 { return Err(Rejected(1)) } Ok(n)",
        'let n: i64 = text.parse()?; if n > 0 { return n + "return".len() as i64 - 6; } return 0',
        'if text == "x" { return Err("no") } 12',
    ],
)
def test_rust_takes_a_value_or_a_result_with_or_without_question_marks(code):
    assert_all_pass(table("rust", code, 'type Result = (); print!("no newline")'), NUMBERS)


@java
def test_java_takes_imports_members_and_statements_in_once():
    once = """import java.util.function.*
        ; static final int[] BASES = {10}; long last;
        long parse(String text) throws Exception { return Long.parseLong(text, BASES[0]); }
        System.out.print("no newline");
        LongUnaryOperator same = n -> n"""
    rest = 'rejects = ["IllegalArgumentException"]'
    assert_all_pass(table("java", "last = parse(text); return same.applyAsLong(last)", once, rest), NUMBERS)


GO_RESULTS = """switch what {
case "nil list": return []int(nil), nil
case "tags": return &struct{ A int `json:"a"`; b int }{1, 2}, nil
case "time": return time.Date(1979, 5, 27, 7, 32, 0, 0, time.UTC), nil
case "big": return new(big.Int).Lsh(big.NewInt(1), 100), nil
case "broken text": return "\\xff", nil
case "float32": return float32(0.1), nil
case "usual": return fmt.Sprintf("%T %T", tree.([]any)[0], tree.([]any)[1]), nil
case "back": return tree, nil
case "hidden": return strings.NewReader(""), nil
case "itself": list := []any{nil}; list[0] = list; return list, nil
case "same keys": return map[any]int{1: 1, "1": 2}, nil
case "type": _, err := strconv.Atoi("x"); return nil, fmt.Errorf("wrapped: %w", err)
case "value": return nil, io.EOF
}
return nil, io.ErrClosedPipe"""


@go
def test_go_results_and_named_errors():
    tree = [1, 2**53 + 1]
    results = {
        "nil list": [],
        "tags": {"a": 1},
        "time": {"datetime": "1979-05-27T07:32:00Z"},
        "big": 2**100,
        "broken text": {"base64": "/w=="},
        "float32": 0.1,
        "usual": "float64 json.Number",
        "back": tree,
    }
    refused = {what: {"what": what, "compare": "rejected"} for what in ("value", "other", "hidden", "itself")}
    tests = cases(results | {"same keys": {"1": 2}}) | refused
    tests["type"] = {"what": "type", "compare": "rejected", "verify": "Atoi"}
    once = 'import ("fmt"; "io"; "math/big"; "strconv"; "strings"; "time")'
    rest = 'rejects = ["strconv.NumError", "io.EOF"]\nreject_code = "Func"'
    found = results_for(
        table("go", GO_RESULTS, once, rest), {label: test | {"tree": tree} for label, test in tests.items()}
    )
    failed = {label: outcome for label, outcome in outcomes(found).items() if outcome != "pass"}
    assert failed == dict.fromkeys(["other", "hidden", "itself", "same keys"], "error")
    assert "strings.Reader" in found["hidden"]["reason"]


@rust
def test_rust_results_and_named_errors():
    code = """let _: f64 = float.parse()?; let _: i64 = whole.parse()?;
        (whole.trim(), vec![1, 2], Some(vec![255u8]), [f32::NAN, 0.1], u128::MAX, tree, (), maybe)"""
    given = {"float": "1", "whole": "1", "tree": {"a": [0.1, 2**63]}}
    result = ["1", [1, 2], {"base64": "/w=="}, [{"float": "nan"}, 0.1], 2**128 - 1, given["tree"], None]
    tests = {
        "values": given | {"maybe": -(2**63), "verify": [*result, -(2**63)]},
        "lacking": given | {"verify": [*result, None]},
        "named": given | {"whole": "x", "compare": "rejected"},
        "other": given | {"float": "x", "compare": "rejected"},
        "surrogate": given | {"whole": "\ud800", "compare": "rejected"},
        "rounded": given | {"tree": [2**70 + 1], "compare": "rejected"},
    }
    found = results_for(table("rust", code, rest='rejects = ["std::num::ParseIntError"]'), tests)
    failed = {label: outcome for label, outcome in outcomes(found).items() if outcome != "pass"}
    assert failed == {"other": "error", "surrogate": "unsupported", "rounded": "unsupported"}
    assert "ParseFloatError" in found["other"]["reason"]


JAVA_RESULTS = """switch (what) {
case "record": return new Point(1, "a");
case "set": return Set.of(10, 9, 1);
case "stream": return java.util.stream.IntStream.range(0, 2);
case "array": return new int[][] {{1}};
case "optional": return List.of(Optional.empty(), Optional.of('c'));
case "decimal": return new BigDecimal("1.10");
case "big": return BigInteger.ONE.shiftLeft(100);
case "float": return 0.1f;
case "enum": return DayOfWeek.MONDAY;
case "times": return List.of(LocalDate.of(1979, 5, 27), LocalTime.of(7, 32), Instant.EPOCH);
case "plain": return JSON.convertValue(tree, Object.class) instanceof Map;
case "surrogate": return "\\ud800";
case "lazy": return List.of("x").stream().map(LocalDate::parse);
case "itself": var list = new ArrayList<Object>(); list.add(list); return list;
default: throw new NoClassDefFoundError("linking");
}"""


@java
def test_java_results_and_named_exceptions():
    results = {
        "record": {"x": 1, "y": "a"},
        "set": [1, 9, 10],
        "stream": [0, 1],
        "array": [[1]],
        "optional": [None, "c"],
        "decimal": {"decimal": "1.10"},
        "big": 2**100,
        "float": 0.1,
        "enum": "MONDAY",
        "times": [{"date": "1979-05-27"}, {"time": "07:32:00"}, {"datetime": "1970-01-01T00:00:00Z"}],
        "plain": True,
        "surrogate": "\ud800",
    }
    tests = cases(results) | {what: {"what": what, "compare": "rejected"} for what in ("itself", "other")}
    tests["lazy"] = {"what": "lazy", "compare": "rejected", "verify": "x"}
    once = "import java.time.*; record Point(int x, String y) {}"
    rest = 'rejects = ["DateTimeException"]\nreject_code = "parsedString"'
    found = results_for(
        table("java", JAVA_RESULTS, once, rest), {label: test | {"tree": {}} for label, test in tests.items()}
    )
    failed = {label: outcome for label, outcome in outcomes(found).items() if outcome != "pass"}
    assert failed == {"itself": "error", "other": "error"}


@pytest.mark.parametrize(
    ("key", "kind"),
    [
        pytest.param(*row[:2], marks=row[2])
        for row in [("go", "int", go), ("rust", "i64", rust), ("java", "long", java)]
    ],
)
def test_mistakes_are_told_with_the_line_and_the_variables(key, kind):
    tests = {"one": {"count": 1, "markdown": "", "verify": 1}}
    write_project(f'{key} = "count + markdwn"', tests)
    done = cli("run")
    assert done.returncode == 2 and "testdriver.toml:3:" in done.stderr and "markdwn" in done.stderr
    assert f"Its variables are count ({kind}). The suite also has markdown." in done.stderr

    write_project(f'{key} = "count"\nrejects = ["NoSuchError"]', tests)
    done = cli("run")
    assert done.returncode == 2 and "testdriver.toml:4:" in done.stderr and "NoSuchError" in done.stderr


@pytest.mark.parametrize(("key", "advice"), [("go", "go.dev"), ("rust", "rustup.rs"), ("java", "JDK")])
def test_a_missing_toolchain_says_what_to_install(key, advice, tmp_path):
    write_project(f'{key} = "1"', NUMBERS)
    done = cli("run", env={"PATH": str(tmp_path)})
    assert done.returncode == 2 and "the executor 'it' needs" in done.stderr and advice in done.stderr


@go
def test_either_end_of_a_chain_may_be_typed():
    tables = """chain = ["write", "read"]
    [executors.write]
    once = 'import "fmt"'
    go = 'if number < 0 { return number }; return fmt.Sprint(number)'
    [executors.read]
    once = 'import "strconv"'
    go = "strconv.Atoi(input)"
    """
    tests = {"text": {"number": 12, "verify": 12}, "no text": {"number": -1, "verify": -1}}
    assert outcomes(results_for(tables, tests)) == {"text": "pass", "no text": "error"}


@go
def test_a_once_that_fails_is_told_from_a_test_that_crashes():
    """The version was answered without the program, so it is no sign of life."""
    once = 'import "os"; if os.Getenv("FAIL") != "" { panic("no set-up") }'
    write_project(table("go", "os.Exit(3); return text", once), NUMBERS)
    assert cli("run", "--out", "run").returncode == 1
    assert set(outcomes_of("run").values()) == {"crash"}
    done = cli("run", "--out", "run", env={"FAIL": "1"})
    assert done.returncode == 2 and "it cannot start" in done.stderr and "no set-up" in done.stderr
    assert set(outcomes_of("run").values()) == {"not_run"}


@java
@pytest.mark.parametrize(
    ("rejects", "of_null"), [('"Throwable"', "error"), ('["Exception", "NullPointerException"]', "pass")]
)
def test_a_base_class_does_not_make_a_breakdown_of_java_a_rejection(rejects, of_null):
    code = 'text.equals("deep") ? deep() : text.equals("null") ? ((String) null).length() : Integer.parseInt(text)'
    tests = NUMBERS | {text: {"text": text, "compare": "rejected"} for text in ("deep", "null")}
    results = results_for(table("java", code, "int deep() { return deep(); }", f"rejects = {rejects}"), tests)
    assert outcomes(results) == {"good": "pass", "bad": "pass", "deep": "error", "null": of_null}

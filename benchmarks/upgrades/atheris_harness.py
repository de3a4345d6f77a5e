"""A differential harness for Atheris, as a user would write one. The arguments are libFuzzer's.

The folders `old` and `new` hold two releases of a library, and `job.json` has its call and the seeds. Both releases are
instrumented. The fuzzer's bytes are the text field, a NUL, and the other fields as JSON. A difference does not end the
run: its input goes to `hits.jsonl`.
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

sys.path.insert(0, "tools")
atheris: Any = import_module("atheris")

JOB = json.loads(Path("job.json").read_bytes())
TEXT, *OTHERS = JOB["seeds"][0]


def loaded(folder: str) -> Callable[[dict[str, Any]], str | None]:
    """The call of one release. Its modules are forgotten again, so that the next can have the same names."""
    scope: dict[str, Any] = {}
    own = {path.name for path in Path(folder).iterdir()}
    sys.path.insert(0, folder)
    with atheris.instrument_imports(include=list(own)):
        exec(JOB["once"], scope)
    sys.path.remove(folder)
    for name in [name for name in sys.modules if name.partition(".")[0] in own]:
        del sys.modules[name]
    code = compile(JOB["python"], "call", "eval")

    def answer(given: dict[str, Any]) -> str | None:
        try:
            return json.dumps(eval(code, scope, given), default=str)
        except Exception:
            return None

    if not any(map(answer, JOB["seeds"])):
        sys.exit(f"the {folder} release answers no seed, so this harness cannot run it")
    return answer


def main() -> None:
    old, new = loaded("old"), loaded("new")
    usual = {name: JOB["seeds"][0][name] for name in OTHERS}

    def compare(data: bytes) -> None:
        text, _, others = data.decode(errors="ignore").rpartition("\0")
        try:
            fields = dict(zip(OTHERS, json.loads(others, parse_constant=int), strict=True))
            json.dumps(fields, allow_nan=False)
        except (ValueError, TypeError, RecursionError):
            fields = usual
        given = {TEXT: text, **fields}
        if old(given) != new(given):
            print(json.dumps(given), file=hits, flush=True)

    Path("corpus").mkdir()
    for number, seed in enumerate(JOB["seeds"]):
        Path("corpus", str(number)).write_bytes(f"{seed[TEXT]}\0{json.dumps([seed[n] for n in OTHERS])}".encode())
    with Path("hits.jsonl").open("w", encoding="utf-8") as hits:
        atheris.Setup([*sys.argv, "corpus"], compare)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

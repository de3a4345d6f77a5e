"""The two ways in which the manual runs WebAssembly."""

import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, cli, needs, outcomes_of, results_of, write_suite

pytestmark = pytest.mark.slow

# (module (func (export "add") (param i32 i32) (result i32) local.get 0 local.get 1 i32.add))
ADD = bytes.fromhex("0061736d01000000 01070160027f7f017f 03020100 0707010361646400 00 0a09010700200020016a0b")


@needs("go", "node")
def test_a_build_for_wasi_is_an_executor():
    for folder in ("examples/webassembly", "executors/go/library"):
        shutil.copytree(ROOT / folder, folder)
    done = cli("run", "--config", "examples/webassembly/testdriver.toml", "--out", "run")
    assert done.returncode == 0, done.stderr
    assert [result["outcome"] for result in results_of("run")] == 6 * ["pass"]


@needs("node")
def test_a_module_is_called_from_node():
    Path("add.wasm").write_bytes(ADD)
    table = re.search(r"\[executors\.adder\][^`]*", (ROOT / "docs/reference/executor-tools.md").read_text("utf-8"))[0]
    Path("testdriver.toml").write_text(f'data = "sums.jsonl"\n{table}')
    small, large = {"a": 1, "b": 2, "verify": 3}, {"a": 2**31 - 1, "b": 1, "verify": 2**31}
    write_suite("sums.jsonl", [{"label": "small", **small}, {"label": "large", **large}])
    cli("run", "--out", "run")
    assert outcomes_of("run") == {"small": "pass", "large": "fail"}

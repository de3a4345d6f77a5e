"""testdriver beside what one might use instead. Needs Linux.

    python benchmarks/alternatives.py DATA [--ddt CHECKOUT] [--tools NAME...]

DATA is the folder of public data that docs/architecture.md describes. CHECKOUT is github.com/unicode-org/conformance
at cb46f47. The other tools must be on PATH:

    pipx install turnt
    pipx install --python 3.13 bowtie-json-schema
    go install github.com/toml-lang/toml-test/v2/cmd/toml-test@v2.2.0
    go install github.com/BurntSushi/toml/cmd/toml-test-decoder@v1.6.0
    cargo install sqllogictest-bin
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from measuring import in_turns, scratch_folder
from peers import Contest, ddt, json_schema, sqllogictest_rs, toml_test, turnt

TOOLS: dict[str, Callable[[argparse.Namespace], list[Contest]]] = {
    "ddt": lambda given: ddt.contests(given.ddt, given.data / "ddt/testData/icu78"),
    "bowtie": lambda given: [json_schema.against_bowtie(given.data / "json-schema-test-suite")],
    "pytest": lambda given: json_schema.against_pytest(given.data / "json-schema-test-suite"),
    "sqllogictest": lambda given: sqllogictest_rs.contests(given.data / "suites/sqllogictest/test/random"),
    "turnt": lambda given: [turnt.contest(1000), turnt.contest(1000, updates=True), turnt.contest(20)],
    "toml-test": lambda given: [toml_test.contest()],
}


def row(contest: Contest, rounds: int) -> str:
    theirs, ours = in_turns({contest.tool: contest.theirs, "testdriver": contest.ours}, rounds).values()
    ratios = f"{theirs.seconds / ours.seconds:.2f} | {theirs.cpu_seconds / ours.cpu_seconds:.2f}"
    return f"| {contest.job} | {contest.tool} | {theirs.seconds:.2f} | {ours.seconds:.2f} | {ratios} |"


def main() -> None:
    def folder(text: str) -> Path:
        return Path(text).resolve(strict=True)

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=folder, metavar="DATA")
    parser.add_argument("--ddt", type=folder, metavar="CHECKOUT")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    if "ddt" in given.tools and not given.ddt:
        parser.error("give --ddt, or name the other tools with --tools")
    rows = []
    for tool in given.tools:
        with scratch_folder():
            rows += [row(contest, given.rounds) for contest in TOOLS[tool](given)]
    print("| Job | Against | Its seconds | Ours | Times as fast | In CPU time |\n|---|---|--:|--:|--:|--:|")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()

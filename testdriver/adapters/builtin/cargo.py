"""`cargo test`. A suite is a module path. The tests are listed first, since `--exact` needs their full names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from testdriver.adapters.context import Context
from testdriver.adapters.errors import FrameworkError
from testdriver.adapters.libtest import CargoOutput, Harness, Target
from testdriver.adapters.matching import Wanted, within
from testdriver.adapters.model import Output, Reported, Request, endings
from testdriver.core.results import Outcome, Verdict

_DOC_TEST = re.compile(r"(?P<file>.+?) - (?P<name>(?P<item>.*?) ?\(line \d+\))")
_SCOPE_FLAGS = {
    "--workspace",
    "--all",
    "--lib",
    "--bins",
    "--tests",
    "--examples",
    "--benches",
    "--all-targets",
    "--doc",
}
_SCOPE_OPTIONS = {"-p", "--package", "--exclude", "--bin", "--test", "--example", "--bench"}

Arguments = tuple[Sequence[str], Sequence[str]]


def execute_tests(request: Request, context: Context) -> Output:
    cargo = context.find("cargo", "Install Rust (rustup.rs).")
    extra = context.extra_args
    split = extra.index("--") if "--" in extra else len(extra)
    for_cargo, for_libtest = extra[:split], extra[split + 1 :]
    if {"-q", "--quiet"} & set(extra):
        raise FrameworkError("cargo does not name the tests that it runs under --quiet", "Leave that option out.")
    # A quiet Cargo names neither the test programs nor their tests.
    start = [cargo, "test", "--no-fail-fast", "--message-format=json-render-diagnostics", "--config=term.quiet=false"]
    runs: list[Arguments] = [(for_cargo, ())]
    if request.tests:
        code, listing = _list([*start, *for_cargo, "--"], context)
        if code:
            return Output(code, [], ["cargo cannot build and list the tests"])
        runs = _plan(listing, Wanted(request.tests), for_cargo, context.cwd)
    code, harnesses, problems = 0, [], []
    for scope, names in runs:
        if not context.stop.requested:
            output = CargoOutput(context.show)
            own_code = context.follow([*start, *scope, "--", *for_libtest, *names], output.feed)
            code = max(code, own_code)
            # The failed tests of another command must not explain this one.
            if own_code and not any(harness.has_failed for harness in output.harnesses):
                problems.append(f"cargo exited with status {own_code}, although no test failed")
            harnesses += output.harnesses
            for harness in filter(_is_in_doubt, output.harnesses):
                _learn_names(harness, [*start, *_alone(harness.target, scope), "--", *for_libtest, *names], context)
    results = [
        _reported(harness.target, name, verdict, context.cwd)
        for harness in harnesses
        for name, verdict in sorted(harness.verdicts().items())
    ]
    problems += [problem for harness in harnesses for problem in harness.problems()]
    return Output(code, results, problems, failure_code=101)


def _list(command: Sequence[str], context: Context) -> tuple[int, list[Harness]]:
    code, lines = context.ask([*command, "--list"])
    listing = CargoOutput(lambda line: None)
    for line in lines:
        listing.feed(line)
    return code, listing.harnesses


def _is_in_doubt(harness: Harness) -> bool:
    return harness.announced is not None and not harness.target.is_doc and not harness.adds_up


def _learn_names(harness: Harness, command: Sequence[str], context: Context) -> None:
    """The program's own list tells its tests from lines that only look like them, and shows those never reached."""
    if not context.stop.requested:
        names = [name for listing in _list(command, context)[1] for name in listing.listed()]
        harness.names = names if len(names) == harness.announced else None


def _alone(target: Target, for_cargo: Sequence[str]) -> list[str]:
    return [*_without_scope(for_cargo), f"--package={target.package}", *target.flags]


def _plan(listing: list[Harness], wanted: Wanted, for_cargo: Sequence[str], folder: Path) -> list[Arguments]:
    chosen: dict[Target, list[str]] = {}
    others: set[str] = set()
    listed: dict[Target, list[str]] = defaultdict(list)
    for harness in listing:
        listed[harness.target] += harness.listed()
    for target, names in listed.items():
        for name in names:
            if _reported(target, name, Verdict(Outcome.NOT_RUN), folder) in wanted:
                chosen.setdefault(target, []).append(name)
            else:
                others.add(name)
    names = [name for of_target in chosen.values() for name in of_target]
    if others.isdisjoint(names) and not any(target.is_doc for target in chosen):
        return [(for_cargo, ["--exact", *names])] if names else []
    # Otherwise each target needs a command of its own.
    return [
        (_alone(target, for_cargo), selection)
        for target, names in chosen.items()
        for selection in ([_doc_filter(n, listed[target]) for n in names] if target.is_doc else [["--exact", *names]])
    ]


def _doc_filter(name: str, all_names: Sequence[str]) -> list[str]:
    """rustdoc splits its arguments at spaces. So one word selects, and a word of each other match rules that out."""
    word = name.split()[-1]
    others = (other.split() for other in all_names if word in other)
    return [word, *dict.fromkeys(f"--skip={each}" for words in others for each in words if each not in name)]


def _without_scope(arguments: Sequence[str]) -> list[str]:
    """The choice of packages and targets has been applied to the listing already."""
    kept, rest = [], iter(arguments)
    for argument in rest:
        if argument in _SCOPE_OPTIONS:
            next(rest, None)
        elif argument not in _SCOPE_FLAGS and argument.partition("=")[0] not in _SCOPE_OPTIONS:
            kept.append(argument)
    return kept


def _source_file(root: Path, modules: Sequence[str]) -> Path:
    """The file of the innermost module that has one."""
    for end in range(len(modules), 0, -1):
        stem = root.parent.joinpath(*modules[:end])
        for path in (stem.with_suffix(".rs"), stem / "mod.rs"):
            if path.is_file() and path != root:
                return path
    return root


def _reported(target: Target, path: str, verdict: Verdict, folder: Path) -> Reported:
    if target.is_doc and (doc := _DOC_TEST.fullmatch(path)):
        # The file is relative to the workspace, which is somewhere above the crate.
        places = (base / doc["file"] for base in reversed(target.root.parents))
        file = next((place for place in places if place.is_file()), folder / doc["file"])
        return Reported(doc["name"], verdict, "doc", within(folder, file), other_names=[doc["item"]])
    *modules, name = path.split("::")
    file = _source_file(target.root, modules)
    suites = endings([target.name, *modules], "::")
    return Reported(name, verdict, "::".join(modules), within(folder, file), [path], suites)

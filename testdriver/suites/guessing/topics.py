"""Guesses one tree for several subfolders, each of which holds the same kind of pairs on a topic of its own."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from testdriver.suites.guessing.names import REFUSED, called
from testdriver.suites.guessing.pairs import find_pairs
from testdriver.suites.guessing.trees import (
    Cases,
    Paths,
    by_parallel_folders,
    cases_of_pairs,
    folders_of,
    names_tests,
    takes,
    tree_keys,
)


def _topics_with_pairs(paths: Paths) -> tuple[Cases, set[str]]:
    """As in `lists/a.md`, `lists/a.html`, `links/b.md` and `links/b.html`."""
    pairs = find_pairs([path for path in paths if len(path.parts) > 1])
    if not (pairs and names_tests(pairs)):
        return [], set()
    topics = {path.parts[0] for path in pairs.paired}
    # Further down, like pairs may be those of other packages.
    if len(topics) < 2 or not any(len(path.parts) == 2 for path in pairs.paired):
        return [], set()
    refused = called(REFUSED, sorted({path.parts[0] for path in pairs.lone} - topics))
    refusals = [{"input": f"{name}/**/{glob}", "reject": True} for name in refused for glob in pairs.inputs]
    with_files = (case for case in refusals if any(takes(case, path) for path in pairs.lone))
    return [*with_files, *cases_of_pairs(pairs)], topics.union(refused)


def _topics_with_folders(paths: Paths) -> tuple[Cases, set[str]]:
    """As in `lists/in/a.md`, `lists/out/a.html`, `links/in/b.md` and `links/out/b.html`."""
    by_topic = defaultdict(list)
    for path in (path for path in paths if len(path.parts) > 2):
        by_topic[path.parts[0]].append(PurePosixPath(*path.parts[1:]))
    cases = {topic: by_parallel_folders(folders_of(own), own) for topic, own in by_topic.items()}
    first = next((own for own in cases.values() if own and own[-1]["expect"].startswith("../")), [])
    topics = {topic for topic, own in cases.items() if own and own == first}
    return ([case | {"input": f"*/{case['input']}"} for case in first], topics) if len(topics) > 1 else ([], set())


def guess_topics(paths: Paths) -> tuple[dict[str, Any], set[str]] | None:
    """The keys of one tree for the subfolders that hold the same kind of pairs, and the names of those subfolders."""
    cases, topics = _topics_with_pairs(paths)
    if not cases:
        cases, topics = _topics_with_folders(paths)
    return (tree_keys(cases, paths), topics) if cases else None

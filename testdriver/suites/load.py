"""Loads the suite of one type, from the cache where it can."""

from collections import deque
from collections.abc import Iterator, Sequence

import xxhash

from testdriver import __version__
from testdriver.core.errors import DataError, UserError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.text import show_value
from testdriver.suites.packing import cache
from testdriver.suites.packing.repeated_labels import first_repeat
from testdriver.suites.suite import Suite, SuiteSource
from testdriver.suites.types import traits_of

# Raise this when the same files would give other blocks.
_PREPARATION = 11
_WORTH_CACHING_BYTES = 1 << 20
_WORTH_CACHING_TESTS = 500
_WORTH_STREAMING_BYTES = 16 << 20


def _cache_key(source: SuiteSource, digest: str) -> str:
    recipe = f"{digest} {source.context()} {source.name} {traits_of(source.name)} {__version__} {_PREPARATION}"
    return xxhash.xxh3_128_hexdigest(recipe.encode(errors="surrogatepass"))


def _read(source: SuiteSource) -> Iterator[tuple[Suite, bool]]:
    """Yields the suite as it grows, and whether it is whole."""
    digest, size = source.digest(), source.size()
    key, is_cached = _cache_key(source, digest), size is None or size >= _WORTH_CACHING_BYTES
    suite = cache.fetch(key) if is_cached else None
    if suite is None:
        for suite in source.read():
            if suite.blocks and size and size >= _WORTH_STREAMING_BYTES:
                yield suite, False
        assert suite
        if is_cached and (size or suite.total >= _WORTH_CACHING_TESTS):
            if source.digest() != digest:
                raise DataError(source.tests, "the suite changed while it was being read")
            # A message about the suite names its path, which the key does not cover.
            if not (suite.unverifiable or suite.info.warning or suite.info.doubts):
                cache.store(key, suite)
    if not suite.total:
        raise DataError(source.tests, "the suite has no tests")
    suite.info = suite.info.changed(digest=digest, files=[source.tests.as_posix()])
    if source.own_name:
        suite.type, suite.info = source.own_name, suite.info.changed(sent_as=source.type)
    source.describe(suite)
    suite.unread = None
    yield suite, True


def _begin(source: SuiteSource) -> Suite:
    steps = _read(source)
    try:
        suite, is_whole = next(steps)
    except UserError as error:
        from testdriver.suites.guessing.proposal import with_proposal

        raise (error if source.declaration else with_proposal(source.tests, error)) from None
    suite.unread = None if is_whole else steps
    return suite


def _load_one(source: SuiteSource) -> Suite:
    suite = _begin(source)
    deque(suite.unread or (), maxlen=0)
    return suite


def load_suite(sources: Sequence[SuiteSource], streaming_load: bool = False) -> Suite:
    """Several sources of one type become one suite, if their labels differ.

    With `streaming_load`, a large suite comes back after its first block, with the rest in `unread`.
    """
    if len(sources) == 1:
        return _begin(sources[0]) if streaming_load else _load_one(sources[0])
    parts = [_load_one(source) for source in sources]
    names = " and ".join(str(source.tests) for source in sources)
    if any(part.info.compare != parts[0].info.compare for part in parts):
        raise UserError(f"{names} hold the same type but declare different comparisons")
    suite = Suite(parts[0].type, [block for part in parts for block in part.blocks])
    suite.unverifiable = next((part.unverifiable for part in parts if part.unverifiable), "")
    suite.info = SuiteInfo(
        digest=xxhash.xxh3_128_hexdigest("".join(part.info.digest for part in parts).encode()),
        files=[file for part in parts for file in part.info.files],
        compare=parts[0].info.compare,
        sent_as=parts[0].info.sent_as,
        bookkeeping=[name for name in parts[0].info.bookkeeping if all(name in p.info.bookkeeping for p in parts)],
        doubts=[doubt for part in parts for doubt in part.info.doubts],
        warning="\n".join(part.info.warning for part in parts if part.info.warning),
    )
    if repeat := first_repeat(suite.blocks):
        raise UserError(
            f"{names} hold the same type and share the label {show_value(repeat[0])}", "Run them separately."
        )
    return suite

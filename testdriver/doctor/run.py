"""A whole `testdriver doctor`: the protocol's probes, then each suite in several orders."""

from collections.abc import Iterator

from testdriver.core.exactjson import loads
from testdriver.core.sequences import has_sequences
from testdriver.datarun.plan import plan_run
from testdriver.datarun.request import DataRequest
from testdriver.doctor.finding import Finding
from testdriver.doctor.first_contact import check_version, find_answered_test
from testdriver.doctor.line_probes import LINE_PROBES
from testdriver.doctor.order import OrderCheck
from testdriver.doctor.probed import ProbedExecutor
from testdriver.doctor.programs import find_result
from testdriver.driver.executors.setup import set_up
from testdriver.driver.settings import DriverSettings

_LEAST_PATIENCE, _TIMES_A_REPLY = 1.0, 4


def examine(request: DataRequest) -> Iterator[Finding]:
    """Yields each finding as it is made. If no suite is named, the bundled ones only lend the probes a test."""
    (stage,) = request.stages
    (executor,) = stage.executors
    selection = request.selection
    plan = plan_run([executor], stage.data, stage.types, selection, needs_expectations=False)
    suites = [assignment.suite for assignment in plan]
    probed = ProbedExecutor(
        set_up(executor), request.settings.timeout if executor.timeout is None else executor.timeout
    )
    version = check_version(probed)
    if not executor.speaks_protocol:
        probed.flushes, probed.answers_only_one = True, executor.isolates_tests
        finding, test = find_result(probed, suites)
    else:
        finding, test = find_answered_test(probed, [loads(suite.blocks[0].requests()[0]) for suite in suites])
    yield from (version, finding)
    # The library may hang on some tests of a suite. A limit that the user has set stays as it is.
    is_default = executor.timeout is None and probed.timeout == DriverSettings().timeout
    patience = min(probed.timeout, round(_LEAST_PATIENCE + _TIMES_A_REPLY * probed.slowest_seconds, 1))
    line_probes = LINE_PROBES if executor.speaks_protocol else {}
    if test is None:
        yield from (Finding(name, "skipped", "needs a test that gets a reply") for name in [*line_probes, "order"])
        return
    for probe in line_probes.values():
        yield probe(probed, test)
    if not (stage.data or stage.types or selection.names_tests):
        yield Finding("order", "skipped", "needs a suite: pass --data or --type")
    elif probed.answers_only_one:
        yield Finding("order", "skipped", "every test gets a process of its own")
    else:
        if is_default and probed.flushes:
            probed.timeout = patience
        for suite in suites:
            if has_sequences(suite.blocks):
                yield Finding("order", "skipped", f"{suite.type}: the steps of a sequence depend on their order")
                continue
            probed.take(suite)
            check = OrderCheck(probed, suite)
            yield from check.findings(selection.seed)

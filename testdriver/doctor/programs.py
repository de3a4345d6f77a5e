"""The probe for `each`, `call` and chains. testdriver speaks the protocol for them, so it checks their settings."""

from collections.abc import Sequence

from testdriver.core.exactjson import loads
from testdriver.core.replies import judge
from testdriver.core.results import Case, Outcome
from testdriver.doctor.finding import Finding, fault
from testdriver.doctor.first_contact import Test, line_of
from testdriver.doctor.probed import ProbedExecutor
from testdriver.suites.suite import Suite, sent_type

# They are spread over the suite, whose first hundreds may all be invalid on purpose.
_SAMPLES = 20
_MEND = (
    "Check `stdin`, `stdout` and `reject`, or `args` and `rejects`, against the test that was sent.\n"
    "If that test is not meant for this program, name a suite with --data."
)


def find_result(probed: ProbedExecutor, suites: Sequence[Suite]) -> tuple[Finding, Test | None]:
    """Whether any test gets a result. Rejections prove little, since a program may refuse all that it is given."""
    first: Finding | None = None
    requests = [(suite, request) for suite in suites for block in suite.blocks for request in block.requests()]
    samples = [(suite, loads(request)) for suite, request in requests[:: max(1, len(requests) // _SAMPLES)]]
    about = {"label": "valid-input", "test_type": sent_type(suites[0].type, suites[0].info)}
    declared = [(suites[0], given | about) for given in probed.executor.valid_input]
    for suite, test in [*declared, *samples]:
        label = test["label"]
        probed.take(suite)
        exchange = probed.ask(line_of(test, label))
        reply = exchange.replies.by_label.get(label)
        verdict = judge(Case(label), reply, verify=False) if reply else None
        if reply and verdict and "result" in reply and verdict.outcome is Outcome.INCONCLUSIVE:
            return Finding("reply", "ok", "a test gets a result"), test
        reason = verdict.reason if verdict else "the first gets no reply"
        first = first or fault("reply", f"no test that was tried gets a result: {reason}", exchange, _MEND)
        if verdict is None:
            break
    return first or Finding("reply", "skipped", "needs a test"), None

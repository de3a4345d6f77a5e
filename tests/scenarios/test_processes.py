"""`Uses: Processes` on real processes, and what else lets Chorus's features run as they are."""

import json
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of
from support.chorus import Run, statuses, write_feature

from testdriver.core.errors import DataError
from testdriver.core.mask import Mask
from testdriver.scenarios.loading import load_features
from testdriver.scenarios.process_log import ProcessLog

COUNTER = """\
import sys
from testdriver.steps import StepClient

name, count = sys.argv[1], []
client = StepClient(name)
client.step(f"{name} counts")(lambda: count.append(1) or len(count))
client.run()
"""
TALKER = """\
import sys
print("first", "second line", "third", sep="\\r\\n", flush=True)
print("trouble", file=sys.stderr, flush=True)
print("name? ", end="", flush=True)
for line in sys.stdin:
    if line == "quit\\n":
        sys.exit("goodbye")
    print("hello", line.strip(), flush=True)
"""


def configure(*lines, **arguments):
    python = Path(sys.executable).as_posix()
    own = [f"processes.{name}.args={text}" for name, text in arguments.items()]
    common = [f"processes.default.pathToExecutable={python}", "processes.default.processCheckDelay=0"]
    Path("test.properties").write_text("\n".join([*common, "processes.default.readTimeoutSeconds=60", *own, *lines]))


def run(body, uses=("Processes", "Chorus Context")):
    running = Run(write_feature(body, uses=uses))
    return running.finish(), running


@pytest.fixture
def talker():
    Path("talker.py").write_text(TALKER)
    configure(talker="${chorus.feature.dir}/talker.py")


@pytest.mark.slow
def test_one_of_two_clients_is_stopped_and_started_again():
    Path("counter.py").write_text(COUNTER)
    configure(left="counter.py left", right="counter.py right")
    results, _ = run(
        """
        #! Web Sockets start #! Processes start left, right
        Scenario: restart
          Given I wait for the web socket clients left, right
          And left counts
          And right counts
          When I stop the process left
          Then the process left has stopped
          And the process right is running
          When I start a left process named left
          And I wait for the web socket client left
          And left counts
          Then the context variable lastResult has the value 1
          And right counts
          And the context variable lastResult has the value 2
        """,
        ("Processes", "Web Sockets", "Chorus Context"),
    )
    assert results["restart"].outcome == "pass", results["restart"].reason


def test_reading_and_writing(talker):
    results, _ = run("""
        Background:
          Given I start a talker process
        Scenario: talk
          When I read the line 'sec.* line' from the talker process
          Then the context variable ProcessesHandler.match has the value second line
          And I read 'oub' from talker process std error within 60 seconds
          And I read 'name' from the talker process
          When I write 'A' to the talker process
          And I write the line 'da' to the talker process
          Then I read the line 'hello Ada' from the talker process
          When I write the line 'quit' to the talker process
          Then I wait for up to 60 seconds for the process named talker to terminate
          And talker is not running
        Scenario: a line is read once, and must match whole
          When I read the line 'second line' from the talker process
          And I write the line 'quit' to the talker process
          Then I read the line 'first|thi' from the talker process
        Scenario: stderr is apart
          When I read the line 'third' from the talker process
          Then I read the line 'trouble' from the talker process within 0 seconds
        Scenario: it does not stop
          Then I wait for 0 seconds for talker to stop
        """)
    talk, once, apart, endless = results.values()
    assert talk.outcome == "pass", talk.reason
    assert once.reason.endswith('the output ended without a match; the last line was "name? "')
    assert "[talker] goodbye" in once.stderr
    assert apart.reason.endswith("nothing matched within 0 s")
    assert endless.reason.endswith("talker is still running after 0 s")


def test_names_and_scopes(talker):
    results, _ = run("""
        Feature-Start:
          Given I start a talker process named lasting
        Scenario: first
          Given I start a talker process #! Processes start talker as brief
          Then talker-3 is running
          And brief is running
        Scenario: second
          Then lasting is running
          And brief is running
        Scenario: twice
          Given I start a talker process named lasting
        """)
    assert results["first"].outcome == "pass", results["first"].reason
    assert statuses(results["second"]) == ["passed", "failed"]
    assert results["twice"].reason.endswith("lasting is already running")


def test_only_a_name_that_something_declares_can_be_not_running(talker):
    names = ["talker", "later", "listed", "talker-2", "laetr", "talker-9", "default"]
    checks = "".join(f"Scenario: {name}\nThen the process named {name} is not running\n" for name in names)
    starts = "@other\nScenario: S\nGiven I start a talker process named later #! Processes start talker as listed\n"
    feature = write_feature(f"{checks}{starts}And I start a talker process", uses=["Processes"])
    results = Run(feature, tags=["!@other"]).finish()
    assert [name for name in names if results[name].outcome == "pass"] == ["talker", "later", "listed", "talker-2"]
    assert results["laetr"].reason.endswith("names a process laetr. Did you mean 'later'?")


def test_a_process_that_fails_at_its_start_or_is_not_configured():
    Path("bad.py").write_text("raise SystemExit('no licence')")
    Path("test.properties").write_text(
        f"processes.bad.pathToExecutable={Path(sys.executable).as_posix()}\nprocesses.bad.args=bad.py\n"
        "processes.bad.processCheckDelay=60000\nprocesses.off.enabled=FALSE\nprocesses.off.mainklass=X\n"
    )
    results, running = run("".join(f"Scenario: {n}\nGiven I start a {n} process\n" for n in ("bad", "badd", "off")))
    assert results["bad"].reason.endswith("bad exited with status 1")
    assert results["bad"].details["steps"][0]["detail"] == "no licence"
    assert results["badd"].reason.endswith("Did you mean 'bad'?")
    assert results["off"].outcome == "pass"
    assert "test.properties:5: the property processes.off.mainklass is unknown" in running.doubts


def test_a_log_replaces_no_file_of_the_users(talker):
    configure("processes.talker.logging=true", talker="talker.py")
    Path("logs").mkdir()
    Path("logs/test-talker-err.log").write_text("mine")
    _, running = run("Scenario: S\nGiven I start a talker process\nThen I read the line 'third' from talker process")
    assert "first\nsecond line\nthird\n" in Path("logs/test-talker-out.log").read_text()
    assert Path("logs/test-talker-err.log").read_text() == "mine"
    assert "test-talker-err.log: that would overwrite" in running.warnings


def test_a_bad_property_has_its_line():
    Path("test.properties").write_text("\nprocesses.a.scope=forever")
    with pytest.raises(DataError, match=r"test\.properties:2: processes\.a\.scope must be FEATURE or SCENARIO"):
        load_features([write_feature("Scenario: S\nGiven x")], None, Path(), print)


def test_another_handler_is_taken_to_be_published_by_a_client():
    uses = ("Web Sockets", "Calculator", "timers")
    running = Run(write_feature("Scenario: known\nGiven I add\nScenario: unknown\nGiven I divide", "calc", uses))
    client = running.client("calc", "I add")
    client.succeed(client.take())
    results = running.finish()
    assert results["known"].outcome == "pass"
    assert "the steps of Calculator, timers must be published by a client" in results["unknown"].reason
    assert "Did you mean 'Timers'?" in running.warnings


def test_division_has_sixteen_digits():
    results, _ = run("""Scenario: S
        Given I create a context variable a with the value 2.0
        When I divide context variable a by 3
        Then context variable a has the value 0.6666666666666667""")
    assert results["S"].outcome == "pass"


def test_a_bad_file_is_named_and_the_others_run():
    write_feature("Scenario: S\nThen the context is empty", uses=["Chorus Context"])
    Path("old.feature").write_text("Uses: Remoting\nFeature: Old\nScenario: S\nGiven x")
    done = cli("scenarios", ".", "--out=run", "--json")
    assert (done.returncode, outcomes_of("run")) == (2, {"S": "pass"})
    assert "old.feature:1: the handler 'Remoting' is not supported" in json.loads(done.stdout)["errors"][0]


def test_a_log_hides_a_secret_that_comes_in_two_pieces():
    mask = Mask()
    mask.add_variable("TOKEN", "hunter2-0123456789")
    with ProcessLog(Path("a.log").open("wb"), mask) as log:
        log.write(b"first\nkey hunt")
        log.write(b"er2-0123456789")
    assert Path("a.log").read_text("utf-8").endswith("first\nkey «$TOKEN»")

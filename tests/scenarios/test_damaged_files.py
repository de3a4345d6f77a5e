"""Damaged files end in a result or in a clear error."""

from contextlib import suppress
from pathlib import Path

import pytest
from support import ROOT
from support.mutating import mutations

from testdriver.core.errors import UserError
from testdriver.scenarios.loading import load_features, select
from testdriver.scenarios.patterns import BadPattern, StepPattern

FEATURE = """\
Uses: Processes
Configurations: a, b
@x
Feature: F
  Check some prose
  #! Processes start a as b
  Background:
    Given I say "#1" #there #! Do 'it' # now
  @y @z
  Scenario Outline: O
    When I buy <count> of ${thing}
    Examples:
      | count | chorusTags |
      | 1     | @w         |
  Step-Macro: I buy (\\d+) of <what>
    Then <$1> [a-z]{2} <what>
"""
FEATURE_WORDS = [
    *"#|<>@:\"'`()[]{}*+?$",
    "#!",
    "Scenario:",
    "Examples:",
    "Step-Macro:",
    "\\Q",
    "\\p{",
    "(?<",
    "(?U)",
    "\\x{",
]
PROPERTIES = """\
websockets.default.port = 1
profiles.ci.websockets.default.scope : feature
configurations.a.context.x = caf\\u00e9 \\
  ${user.dir}
processes.a.pathToExecutable = bin/a
processes.a.args = -x "y"
processes.a.processCheckDelay = -1
processes.a.logDirectory = ${chorus.feature.dir}/logs
processes.b.mainclass = B
processes.b.jre = /opt
selenium.c.driverType = EDGE
"""
PROPERTY_WORDS = [*"=:.#!", "\\u0000", "\\ud800", "\\n", "${", "default", "port", "scope", "enabled"]


def load():
    with suppress(UserError):
        select(load_features([Path("a.feature")], None, Path(), [].append), ["@x | !@y"], (), [].append)


def test_features():
    samples = [FEATURE, *(path.read_text("utf-8") for path in sorted(ROOT.glob("examples/*/*.feature")))]
    for text in mutations(samples, FEATURE_WORDS, 400):
        Path("a.feature").write_text(text, "utf-8")
        load()


def test_properties():
    Path("a.feature").write_text("Configurations: a\nFeature: F\nScenario: S")
    for text in mutations([PROPERTIES], PROPERTY_WORDS, 400):
        Path("a.properties").write_text(text, "utf-8")
        load()


def test_names_that_are_too_long_for_a_file():
    Path("a.feature").write_text(f"Configurations: {'c' * 300}\nFeature: F\nScenario: S")
    Path("a.properties").write_text(f"processes.a.pathToExecutable={'p' * 300}")
    [feature] = load_features([Path("a.feature")], None, Path(), pytest.fail)
    assert feature.settings.processes["a"].command == "p" * 300


@pytest.mark.parametrize("escape", ["\\u0000", "\\ud800"])
def test_an_argument_that_no_process_can_get(escape):
    Path("a.feature").write_text("Feature: F\nScenario: S")
    Path("a.properties").write_text(f"\nprocesses.a.args={escape}")
    with pytest.raises(UserError, match=r"a\.properties:2: .* a command line"):
        load_features([Path("a.feature")], None, Path(), pytest.fail)


@pytest.mark.parametrize("pattern", ["x|(?R)", "((?1))", "(?<a>(?&a))"])
def test_a_recursive_pattern_is_refused(pattern):
    with pytest.raises(BadPattern, match="recursive"):
        StepPattern(pattern)

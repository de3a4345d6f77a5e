from pathlib import Path

import pytest

from testdriver.core.errors import UserError
from testdriver.scenarios.loading import load_features, select

FULL = """\
Uses: Web Sockets
Configurations: fast, slow

@shop
Feature: Orders
  When a description starts like a step, it is still a description.

  #! Web Sockets start
  Feature-Start:
    Given I open the shop

  Background:
    Check the shelves are full   # a comment

  #! First #! Second
  @one @two
  Scenario: Plain
    Check the first word is free
    When I buy 3 pears   #! Trailing

  Scenario-Outline: Rows
    Then <fruit> costs <price> <unknown>
    Examples:
      | fruit | price   | chorusTags |
      | fig   | <fruit> | @cheap     |
      | lime  | 7       |            |

  Step-Macro: I buy (\\d+) <what>
    When I pick <$1> of <what>
    And I pay

  Step-Macro: I pay
    Then money moves

  Feature-End:
    Then I lock up
"""


def load(text, warnings=None, profile=None):
    Path("a.feature").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_features([Path("a.feature")], profile, Path(), (warnings if warnings is not None else []).append)


def written(steps):
    return [(f"{s.keyword} {s.text}", written(s.children)) if s.children else f"{s.keyword} {s.text}" for s in steps]


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n".join(f"\t{line.strip()} \t" for line in text.split("\n")),
        lambda text: "\n".join(map(str.strip, text.strip().split("\n"))),
    ],
)
def test_every_construct_however_the_file_is_saved(save):
    fast, slow = load(save(FULL))
    assert (fast.name, slow.name) == ("Orders [fast]", "Orders [slow]")
    assert written(fast.start) == ["#! Web Sockets start", "Given I open the shop"]
    assert written(fast.end) == ["Then I lock up"]
    assert [(s.name, s.tags) for s in fast.scenarios] == [
        ("Plain", ("@shop", "@one", "@two")),
        ("Rows [1] fig", ("@shop", "@cheap")),
        ("Rows [2] lime", ("@shop",)),
    ]
    background = "Check the shelves are full"
    assert [written(s.steps) for s in fast.scenarios] == [
        [
            *(background, "#! First", "#! Second", "Check the first word is free", "#! Trailing"),
            ("When I buy 3 pears", ["When I pick 3 of pears", ("And I pay", ["Then money moves"])]),
        ],
        [background, "Then fig costs <fruit> <unknown>"],
        [background, "Then lime costs 7 <unknown>"],
    ]


SCENARIO = "Feature: F\nScenario: s\nGiven x\n"
OUTLINE = "Feature: F\nScenario Outline: s\nGiven x\nExamples:\n| a | b |\n"


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("Uses: Timers\nUses: Remoting\n" + SCENARIO, 2, "the handler 'Remoting' is not supported"),
        ("Uses: SQL\n" + SCENARIO, 1, "the handler 'SQL' is not supported"),
        ("Uses: Timers, Processes\n" + SCENARIO, 1, "one handler on each line"),
        (SCENARIO + "Uses: Timers", 4, "goes before `Feature:`"),
        (SCENARIO + "| a | b |", 4, "data tables are not supported"),
        (SCENARIO + '"""\ntext\n"""', 4, "doc strings are not supported"),
        (SCENARIO + "Rule: r", 4, "`Rule:` is not supported"),
        ("Feature: F\nExample: e\nGiven x", 2, "Write `Scenario:`"),
        ("Feature: F\nSenario: s\nGiven x", 2, "Did you mean `Scenario:`"),
        ("Feature: F\nFeature Start:\nGiven x", 2, "Did you mean `Feature-Start:`"),
        ("Feature: F\nScenario s\nGiven x\nScenario: t", 2, "Did you mean `Scenario:`"),
        ("Feature: F\nScenario s\nCheck x\nScenario: t", 2, "Did you mean `Scenario:`"),
        ("Feature: F\nScénario : s\nSoit x\nScenario: t", 2, "Did you mean `Scenario:`"),
        ("Feature: F\nSetup:\nGiven x\nAnd y\nScenario: t", 3, "this step has no heading"),
        ("Feature: F\nSetup:\nWhen x\nAnd y\nScenario: t", 3, "these steps have no heading"),
        (SCENARIO + "scenario: t", 4, "Did you mean `Scenario:`"),
        ("# language: fr\nFonctionnalité: F", 2, "English only"),
        (SCENARIO + "#! alone\nThen y", 4, "a directive must"),
        (SCENARIO + "#! last", 4, "a directive must"),
        (SCENARIO + "@tag\nThen y", 4, "tags must stand before"),
        (SCENARIO + "Background:", 4, "before the first scenario"),
        (SCENARIO + "Feature-End:\nFeature-End:", 5, "already, on line 4"),
        (SCENARIO + "Feature: G", 4, "one feature"),
        (SCENARIO + "Examples:", 4, "needs a `Scenario Outline:`"),
        (OUTLINE, 2, "no `Examples:` table with rows"),
        (OUTLINE + "| 1 |", 6, "1 cell"),
        (OUTLINE + "| 1 | 2 # two\n", 6, "does not end with |"),
        ("Feature: F\nAs a buyer\nAnd a seller\nThen x\nScenario: s\nGiven y", 4, "this step has no heading"),
        ("Feature: F\nGiven x\nScenario: s\nGiven y", 2, "this step has no heading"),
        ("Feature: F\nCheck x\nScenario: s\nGiven y\nStep-Macro: x\nGiven y", 2, "this step has no heading"),
        ("Feature: F\n@smoke\nBackground:\nGiven x", 2, "`Background:` cannot have tags"),
        (OUTLINE.replace("| b |", "| chorusTags |") + "| 1 | fast |", 6, "'fast' does not start with @"),
        (OUTLINE.replace("Given x", "Given <pirce>").replace(" b ", " price ") + "|1|2|", 3, "Did you mean <price>?"),
        (OUTLINE.replace("Given x", "Given <A>") + "|1|2|", 3, "Did you mean <a>?"),
        (SCENARIO + "And buy 1\nStep-Macro: buy <count>\nGiven take <cuont>", 6, "Did you mean <count>?"),
        (SCENARIO + "And say a #b\nStep-Macro: say <what>\nGiven y", 4, "'#b' may be text or a comment"),
        (OUTLINE + "| 1 | 2 |\nThen y", 7, "cannot follow `Examples:`"),
        (SCENARIO + "Step-Macro: (\nGiven y", 4, "pattern is invalid"),
        (SCENARIO + "Step-Macro: x\nGiven x", 5, "nested more than 20 deep"),
        (SCENARIO + "Step-Macro: <a>\nGiven " + "<a>" * 50, 5, "grows past 100,000 characters"),
        (SCENARIO.encode() + b"Then caf\xe9", 4, "not UTF-8"),
        (SCENARIO.encode("utf-16"), 1, "not UTF-8"),
    ],
)
def test_what_is_not_supported_is_an_error_with_its_line(text, line, problem):
    with pytest.raises(UserError) as raised:
        load(text)
    assert str(raised.value).startswith(f"a.feature:{line}: ")
    assert problem in str(raised.value)


def test_macros_that_multiply_are_refused(monkeypatch):
    monkeypatch.setattr("testdriver.scenarios.expansion.MAX_STEPS", 1000)
    macros = "".join(f"Step-Macro: {'x' * n}\n" + f"Given {'x' * (n + 1)}\n" * 10 for n in range(1, 12))
    with pytest.raises(UserError, match="limit of 1,000 steps"):
        load(SCENARIO + macros)


@pytest.mark.parametrize("tags", ["@a\n@b", "@a # first\n\n@b #second", "@a, @b", "@a,@b"])
def test_every_tag_counts(tags):
    [feature] = load(f"{tags}\nFeature: F\n{tags.upper()}\nScenario: s\nGiven x")
    assert feature.scenarios[0].tags == ("@a", "@b", "@A", "@B")


def test_a_wanted_tag_that_no_scenario_has_is_a_doubt():
    doubts = []
    select(load("Feature: F\n@a\nScenario: a\n@smoke\nScenario: b"), ["@a !@wip | @smoek"], (), doubts.append)
    assert list(map(str, doubts)) == ["--tags: no scenario has the tag @smoek\nDid you mean '@smoke'?"]


def test_a_feature_without_scenarios_is_a_doubt():
    doubts = []
    load("Feature: F\nTest: one\nVerify x", doubts)
    assert [doubt.cause for doubt in doubts] == ["the feature has no scenario, so nothing in it runs"]


def test_a_scenario_without_steps_does_not_borrow_those_of_the_background():
    [feature] = load("Feature: F\nBackground:\nGiven x\nScenario: to do")
    assert feature.scenarios[0].steps == ()


def test_keys_are_read_in_any_case_and_only_unknown_ones_are_doubts():
    lines = ["websockets.default.PORT=1", "processes.a.mainClass=A", "processes.a.remotingPort=2", "mine.key=3"]
    Path("chorus.properties").write_text("\n".join([*lines, "proceses.a.args=x", "processes.a.arg=x"]))
    told = []
    [feature] = load(SCENARIO, told)
    assert (feature.settings.port, feature.settings.processes["a"].command) == (1, "java A")
    assert [each.place for each in told if not isinstance(each, str)] == ["chorus.properties:5", "chorus.properties:6"]


def test_linked_folders_and_suffixes_in_capitals_are_found_once():
    for name in ("f/A.FEATURE", "elsewhere/b.feature"):
        Path(name).parent.mkdir()
        Path(name).write_text(SCENARIO)
    Path("f/linked").symlink_to("../elsewhere")
    Path("f/loop").symlink_to(".")
    features = load_features([Path("f")], None, Path(), pytest.fail)
    assert [feature.path.as_posix() for feature in features] == ["f/A.FEATURE", "f/linked/b.feature"]


def test_shared_macros_come_after_the_features_own():
    Path("all.stepmacro").write_text("Step-Macro: x\nGiven shared\nStep-Macro: (?<n>y+)\nGiven got <$1>")
    [feature] = load(SCENARIO + "And yy\nStep-Macro: x\nGiven own")
    assert written(feature.scenarios[0].steps) == [("Given x", ["Given own"]), ("And yy", ["Given got yy"])]


def test_folders_are_searched_and_equal_names_told_apart():
    for name in ("f/a.feature", "f/deep/b.feature", "f/node_modules/c.feature"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(SCENARIO + "Scenario: s\nGiven y")
    features = load_features([Path("f"), Path("f/a.feature")], None, Path(), print)
    assert [(f.name, [s.name for s in f.scenarios]) for f in features] == [
        ("F", ["s", "s (2)"]),
        ("F (2)", ["s", "s (2)"]),
    ]


TAGGED = "Feature: F\nScenario: none\n@a\nScenario: a\n@b\nScenario: b\n@a @b\nScenario: ab"


@pytest.mark.parametrize(
    ("tags", "labels", "chosen"),
    [
        (["@a"], (), "a ab"),
        (["@a @b"], (), "ab"),
        (["@a|@b"], (), "a b ab"),
        (["!@a"], (), "none b"),
        (["@a !@b | !@a @b"], (), "a b"),
        (["@a | @b", "!@b"], (), "a"),
        (["@b"], ("a*",), "ab"),
    ],
)
def test_selection(tags, labels, chosen):
    assert [s.name for s in select(load(TAGGED), tags, labels, pytest.fail)[0].scenarios] == chosen.split()


@pytest.mark.parametrize(
    ("tags", "labels", "problem"),
    [(["@a and @b"], (), "not a tag expression"), (["@c"], (), "no scenario has"), ([], ("a", "z"), "'z' matches no")],
)
def test_a_selection_that_cannot_be_meant_is_refused(tags, labels, problem):
    with pytest.raises(UserError, match=problem):
        select(load(TAGGED), tags, labels, print)


def test_later_properties_files_override_earlier_ones():
    order = ["chorus", "f/chorus", "f/a", "f/a-c", "f/conf/chorus", "f/conf/a", "f/conf/a-c"]
    Path("f/conf").mkdir(parents=True)
    for position, name in enumerate(order):
        Path(f"{name}.properties").write_text("".join(f"context.v{n}={name}\n" for n in range(position, len(order))))
    Path("f/a.feature").write_text("Configurations: c\n" + SCENARIO)
    [feature] = load_features([Path("f")], None, Path(), print)
    assert list(feature.settings.context.values()) == order


def test_properties_syntax_configurations_and_profiles():
    Path("chorus.properties").write_bytes(
        b"\xef\xbb\xbfconfigurations.b.websockets.default.port = 2\r\n! comment\r\n"
        b"  websockets.default.port : 1 \r\nprofiles.ci.websockets.default.stepTimeoutSeconds=5\r\n"
        b"context.text = caf\\u00e9 \\\r\n   au lait\r\nwebsockets.default.prot=3\r\n"
    )
    warnings = []
    a, b = (feature.settings for feature in load("Configurations: a, b\n" + SCENARIO, warnings, profile="ci"))
    assert (a.port, b.port, a.step_timeout, a.connect_timeout) == (1, 2, 5, 60)
    assert a.context == {"text": "café au lait"}
    assert (warnings[0].place, warnings[0].remedy) == ("chorus.properties:7", "Did you mean 'websockets.default.port'?")
    with pytest.raises(UserError, match=r"no property starts with profiles\.other"):
        load(SCENARIO, profile="other")


@pytest.mark.parametrize("entry", ["port=http", "port=70000", "stepTimeoutSeconds=0", "scope=RUN", "port=\\u12"])
def test_a_bad_property_is_an_error_with_its_line(entry):
    Path("chorus.properties").write_text(f"# first\nwebsockets.default.{entry}\n")
    with pytest.raises(UserError, match=r"^chorus.properties:2: "):
        load(SCENARIO)


@pytest.mark.parametrize(
    "text",
    [
        'the colour is "#111111"',
        'the colour is "dark # red" today',
        "Ann's colour is 'Bob's # 1' today",
        r'"a" and "b \" #c"',
        "the tag “x #y”",
        'the script "#!/bin/sh"',
        "I open page.html#top now",
        "I learn C# today",
        "order #111 is open",
        "order #${id} and #<id>",
    ],
)
@pytest.mark.parametrize("comment", ["", ' # not "#111111"', "  ## it's a comment", " # #! No directive"])
def test_a_hash_that_is_plainly_text_stays(text, comment):
    [feature] = load(f"Feature: f\nScenario: s\nGiven {text} #! Set {text}{comment}\n# Given {text}\n#Given x")
    assert [(step.text, step.remark) for step in feature.scenarios[0].steps] == [(f"Set {text}", ""), (text, "")]


def test_cells_and_macros_may_hold_a_hash():
    rows = "Examples:\n| a | b |\n| #fff | x # y | # a comment\n"
    macro = "Step-Macro: paint #f<rest>\nGiven mix <rest>"
    [feature] = load(f"Feature: F\nScenario Outline: s\nGiven say <a> <b>\nAnd paint #f00\n{rows}{macro}")
    assert written(feature.scenarios[0].steps) == ["Given say #fff x # y", ("And paint #f00", ["Given mix 00"])]

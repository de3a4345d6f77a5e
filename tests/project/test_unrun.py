"""A suite that nothing runs, and that nothing deselected, is a doubt."""

from pathlib import Path

import pytest
from support import write_suite

from testdriver import api

ECHO = '[executors.{}]\neach = "cat"\n'


@pytest.fixture(autouse=True)
def suites(own_folder):
    for name in ("one", "two"):
        write_suite(f"suites/{name}.jsonl", [{"label": name, "input": "a", "verify": "a"}])


def run(config, **options):
    Path("testdriver.toml").write_text(config)
    return api.run(config="testdriver.toml", **options)


def test_a_suite_that_no_executor_takes():
    config = 'data = "suites"\n' + ECHO.format("a") + 'types = "one"\n'
    for options in ({}, {"executors": "a"}, {"types": ["one", "two"]}, {"limit": 1}):
        result = run(config, **options)
        assert (result.exit_status, result.total) == (2, 1)
        assert [doubt.cause for doubt in result.doubts] == ["no executor takes the suite 'two'"]
    assert 'set types = ["one"]' in result.doubts[0].remedy
    assert run('types = ["one"]\n' + config).ok
    assert run(config, types="one").ok
    assert run(config, labels="one").ok
    assert run(config + ECHO.format("b") + 'types = "two"', executors="a").ok


def test_an_executor_that_gets_no_suite_is_left_out_and_hides_nothing():
    write_suite("suites/three.jsonl", [{"label": "three", "input": "a", "verify": "a"}])
    config = 'data = "suites"\n' + ECHO.format("a") + 'types = "one"\n' + ECHO.format("b") + 'types = "two"\n'
    result = run(config + 'setup = "echo > was-set-up"', types=["one", "three"])
    assert (result.exit_status, result.total) == (2, 1) and not Path("was-set-up").exists()
    assert [doubt.cause for doubt in result.doubts] == ["no executor takes the suite 'three'"]
    assert run(config + 'setup = "echo > was-set-up"', types="two").ok and Path("was-set-up").exists()
    with pytest.raises(api.Error, match="matches no test"):
        run(config, types="three")
    with pytest.raises(api.Error, match="has the type 'twoo'"):
        run(config.replace('"two"', '"twoo"'), types="one")


def test_the_projects_data_that_every_executor_replaces():
    result = run('data = "suites/one.jsonl"\n' + ECHO.format("a") + 'data = "suites/two.jsonl"')
    assert [doubt.cause for doubt in result.doubts] == ["no executor takes the suite 'one'"]
    assert "its own `data`" in result.doubts[0].remedy


@pytest.mark.parametrize("own", ["suites", "suites/one.jsonl"])
def test_the_projects_data_that_is_an_executors_own_too(own):
    assert run('data = "suites/one.jsonl"\n' + ECHO.format("a") + f'data = "{own}"').ok


def test_a_suite_in_a_subfolder():
    write_suite("suites/more/three.jsonl", [{"label": "three", "input": "a", "verify": "a"}])
    [doubt] = run('data = "suites"\n' + ECHO.format("a")).doubts
    assert doubt.place == str(Path("suites/more"))
    assert run('data = ["suites", "suites/more"]\n' + ECHO.format("a"), out="suites/run").total == 3
    assert run('data = ["suites", "suites/more"]\n' + ECHO.format("a")).ok


@pytest.mark.parametrize("config", ['[reports]\njunit = "a.xml"', "timeout = 5", '[programs.a]\ncommand = "a"'])
def test_a_config_that_names_nothing_to_test_does_not_run_the_bundled_suites(config):
    with pytest.raises(api.Error, match="names nothing to test"):
        run(config)

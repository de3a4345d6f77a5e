import json
from pathlib import Path

import pytest
from support import cli_here, write_suite
from support.importing import SOURCES, import_all, imported, read_suite, write_source

from testdriver.core.errors import UserError


def test_a_folder_becomes_valid_suites_and_nothing_goes_unmentioned():
    for name in SOURCES:
        write_source(name)
    write_source("notes.txt", "hello")
    done = cli_here("import", "sources")
    assert done.returncode == 0
    assert (
        "suites/number_fmt.jsonl: 6 tests from dcfmtest.txt, numberpermutationtest.txt\n  left out 1: " in done.stdout
    )
    assert done.stdout.endswith("Passed over 1 file of no known kind: sources/notes.txt\n")
    checked = cli_here("validate", "suites")
    assert (checked.returncode, checked.stdout.count("ok  "), "without a schema" in checked.stdout) == (0, 9, False)


def test_options_choose_types_and_supply_a_version():
    sources = [write_source("plurals.xml"), write_source("dcfmtest.txt")]
    done = cli_here("import", *sources, "--type", "plural_rules", "--source-version", "CLDR 99", "--out", "x", "--json")
    suite = {"type": "plural_rules", "file": "x/plural_rules.jsonl", "tests": 16, "version": "CLDR 99", "left_out": {}}
    assert json.loads(done.stdout) == {"total": 16, "suites": [suite], "passed_over": []}
    assert [path.name for path in Path("x").iterdir()] == ["plural_rules.jsonl"]


def test_a_source_without_a_version_is_known_by_its_content():
    first, again, other = (imported("likelySubtags.txt", f"{tag};a;;")[0]["version"] for tag in ("aa", "aa", "bb"))
    assert first == again != other


def test_one_bad_source_keeps_all_suites_from_being_written():
    write_source("dcfmtest.txt")
    write_source("likelySubtags.txt", "# header\nnonsense\n")
    done = cli_here("import", "sources")
    assert done.returncode == 2
    assert done.stderr.startswith("error: sources/likelySubtags.txt:2: ")
    assert not Path("suites").exists()


def test_tests_from_elsewhere_are_not_lost():
    patterns, permutations = write_source("dcfmtest.txt"), write_source("numberpermutationtest.txt")
    write_suite("suites/number_fmt.jsonl", [{"label": "mine", "verify": 1}])
    with pytest.raises(UserError, match="not made by `import`"):
        import_all(patterns)
    import_all(patterns, force=True)
    import_all(patterns, permutations)
    with pytest.raises(UserError, match=r"tests from dcfmtest\.txt would be lost"):
        import_all(permutations)
    assert len(read_suite("suites/number_fmt.jsonl")[1]) == 6


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, {}, "no such file or folder"),
        ({"notes.txt": "hello"}, {}, "nothing to import here"),
        ({"dcfmtest.txt": "# only a comment"}, {}, "no number_fmt tests in it"),
        ({"a/dcfmtest.txt": SOURCES["dcfmtest.txt"], "b/dcfmtest.txt": SOURCES["dcfmtest.txt"]}, {}, "both give"),
        ({"dcfmtest.txt": SOURCES["dcfmtest.txt"]}, {"types": ["numbr_fmt"]}, "Did you mean 'number_fmt'"),
    ],
)
def test_sources_that_give_no_usable_suite_are_refused(files, options, message):
    for name, text in files.items():
        write_source(name, text)
    with pytest.raises(UserError, match=message):
        import_all("sources", **options)

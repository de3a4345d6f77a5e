from pathlib import Path

import pytest
from support.declared import write
from support.programs import assert_all_pass, run_config

INCLUDING = """each = ['sh', '-c', 'echo "$0"; cat "${0%/*}/$(cat "$0")"', '{input:path}']\n"""


@pytest.mark.parametrize(
    ("glob", "folder", "path"),
    [("*.in", ".", "t/a b/x.in"), ("x.i*", ".", "t/a b/x.in"), ("*.in", "build", "../t/a b/x.in")],
)
def test_the_program_gets_the_real_file_and_finds_its_neighbours(glob, folder, path):
    suite = f'[suites.s]\nroot = "t"\ncases = [{{ input = "*/{glob}", expect = "{{stem}}.out" }}]\n'
    Path("build").mkdir()
    write({"t/a b/x.in": "lib.txt", "t/a b/lib.txt": "shared", "t/a b/x.out": f"{path}\nshared"})
    write({"testdriver.toml": f'{suite}[executors.it]\nfolder = "{folder}"\n{INCLUDING}'})
    run = run_config()
    assert (run.counts["pass"], run.exit_status) == (1, 0)


def test_a_field_without_a_file_of_its_own_gets_a_temporary_one():
    assert_all_pass('each = "cat {input:path}"', {"a": {"input": "text", "verify": "text"}})


def test_the_place_where_an_archive_is_unpacked_is_not_in_the_output():
    suite = '[suites.s]\nfiles = "t.txtar"\ncases = [{ input = "**/*.in", expect = "{stem}.out" }]\n'
    write({"t.txtar": "-- x.in --\nlib\n-- lib --\nshared\n-- x.out --\nt/x.in\nshared\n"})
    write({"testdriver.toml": f"{suite}[executors.it]\n{INCLUDING}"})
    assert run_config().exit_status == 0

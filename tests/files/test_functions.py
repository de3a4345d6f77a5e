"""A user's function is loaded from the user's own files, whatever they are called."""

import pickle
import sys
from pathlib import Path

import pytest

from testdriver.core.errors import UserError
from testdriver.files.functions import code_files, load_function


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def load(reference, folder="."):
    return load_function(reference, Path(folder), "the verifier")


@pytest.mark.parametrize(
    ("file", "reference"),
    [
        ("checks/numbers.py", "checks/numbers.py:same"),
        ("checks/numbers.py", "checks/numbers:same"),
        ("numbers.py", "numbers:same"),
        ("numbers/__init__.py", "numbers:same"),
        ("email/utils.py", "email.utils:same"),
    ],
)
def test_the_users_file_wins_and_the_standard_module_stays(file, reference):
    write({file: "import fractions\ndef same(): return f'mine {fractions.Fraction(2, 4)}'"})
    assert load(reference)() == "mine 1/2"
    assert not any(hasattr(sys.modules.get(name), "same") for name in ("numbers", "email.utils"))


def test_an_installed_module_serves_where_the_folder_has_none():
    assert load("os.path:basename")("a/b") == "b"


def test_each_folder_has_its_own_neighbours_also_under_a_standard_name():
    for folder in "ab":
        judge = "import helper\ndef who():\n    from statistics import NAME\n    return helper.NAME + NAME"
        write({f"{folder}/judge.py": judge, f"{folder}/helper.py": f"import judge\nNAME = '{folder}'"})
        write({f"{folder}/statistics.py": f"NAME = '{folder.upper()}'"})
    assert [load("judge.py:who", folder)() for folder in "ab"] == ["aA", "bB"]


def test_a_module_of_a_package_imports_its_relatives():
    write({"own_checks/__init__.py": "", "own_checks/json.py": "VALUE = [1]"})
    write({"own_checks/judge.py": "import json\nfrom .json import VALUE\ndef f(): return json.dumps(VALUE)"})
    assert load("own_checks.judge:f")() == "[1]"


def test_an_edit_to_an_imported_file_is_seen_and_counts_as_its_code():
    write({"judge.py": "from limits import MOST\ndef f(): return MOST", "limits.py": "MOST = 1", "other.py": ""})
    assert load("judge.py:f")() == 1
    write({"limits.py": "MOST = 2"})
    assert load("judge.py:f")() == 2
    assert [file.name for file in code_files(load("judge.py:f"))] == ["judge.py", "limits.py"]


def test_a_pickle_needs_no_file():
    write({"judge.py": "def f(): return 7"})
    pickled = pickle.dumps(load("judge.py:f"))
    Path("judge.py").unlink()
    load("os.path:basename")
    assert pickle.loads(pickled)() == 7


@pytest.mark.parametrize(
    ("text", "reference", "message"),
    [
        ("\nundefined", "judge.py:f", "judge.py:2: cannot load the verifier: NameError"),
        ("\n\ndef f(:", "judge.py:f", "judge.py:3: cannot load the verifier: SyntaxError"),
        ("raise SystemExit(0)", "judge.py:f", "judge.py:1: cannot load the verifier: SystemExit"),
        ("f = 1", "judge.py:f", "judge.py: it has no function 'f'"),
        ("", "operator.py:eq", "operator.py: No such file"),
        ("", "no_such_module:f", "No module named 'no_such_module'"),
        ("", "judge", "must be FILE.py:FUNCTION or MODULE:FUNCTION"),
    ],
)
def test_a_mistake_names_its_place(text, reference, message):
    write({"judge.py": text})
    for _ in range(2):
        with pytest.raises(UserError, match=message):
            load(reference)

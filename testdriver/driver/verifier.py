"""Loads the user's functions that judge results: that of --custom-verifier, and those that suites name."""

from pathlib import Path

from testdriver.core.metadata import SuiteInfo
from testdriver.core.replies import SuiteVerifier, Verifier
from testdriver.files.functions import load_function


def load_verifier(reference: str | None, folder: Path = Path()) -> Verifier | None:
    """The function of --custom-verifier, if one is named. Raises UserError if it cannot be loaded."""
    return None if reference is None else load_function(reference, folder, "the custom verifier")


def verifier_of(suite: SuiteInfo, run_folder: Path = Path()) -> Verifier | None:
    """The function that a suite's table names, if it names one. Raises UserError if it cannot be loaded."""
    declaration = suite.declaration
    if not (declaration and declaration.verifier):
        return None
    role = f"the verifier of the suite '{declaration.name}'"
    return SuiteVerifier(load_function(declaration.verifier, run_folder / declaration.folder, role))

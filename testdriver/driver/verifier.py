"""Loads a custom verifier: the user's function that judges results."""

import os
import sys
from importlib import import_module

from testdriver.core.errors import UserError
from testdriver.core.replies import Verifier


def load_verifier(reference: str | None) -> Verifier | None:
    """From `MODULE:FUNCTION`, where the module may be a path."""
    if reference is None:
        return None
    module, _, name = reference.rpartition(":")
    if not module:
        raise UserError(f"--custom-verifier takes MODULE:FUNCTION, not '{reference}'")
    folder, module = os.path.split(module.removesuffix(".py"))
    sys.path.append(folder or ".")
    try:
        verifier: Verifier = getattr(import_module(module), name)
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot load the custom verifier {reference}: {error}") from None
    if not callable(verifier):
        raise UserError(f"the custom verifier {reference} is not a function")
    return verifier

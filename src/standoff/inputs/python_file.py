"""Runs a Python file that the user named on the command line or in a call."""

import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from standoff.errors import InputError, Place
from standoff.garbage import collect_at_exit
from standoff.keys import hide_in_error


def read_python_file(path: Path, remedy_if_missing: str) -> bytes:
    """A file's code, for `run_python_file`."""
    if not path.is_file():
        raise InputError("does not exist.", remedy_if_missing, Place(str(path)))
    return path.read_bytes()


def run_python_file(path: Path, code: bytes) -> ModuleType:
    """It is run afresh each time, so that a second run in one process sees an edit."""
    add_to_path(path.absolute().parent)
    taken = sys.modules.get(path.stem)
    own = not taken or getattr(taken, "__file__", None) == str(path)
    module = ModuleType(path.stem if own else f"{path.stem}_under_test")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with faults_as_input_errors(str(path)):
        exec(compile(code, path, "exec"), vars(module))
    return module


def add_to_path(folder: Path) -> None:
    """Let the modules in a folder be imported."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


@contextmanager
def faults_as_input_errors(where: str) -> Iterator[None]:
    """Whatever an import raises becomes an error at the line of the user's code."""
    collect_at_exit()
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if f.name == "<module>" and "site-packages" not in f.filename]
        place = Place(own[-1].filename, own[-1].lineno) if own else Place(where)
        if isinstance(error, SyntaxError):
            place = Place(error.filename or where, error.lineno)
        detail = hide_in_error(f"{type(error).__name__}: {error}")
        remedy = "Mend it, or install what it needs."
        raise InputError(f"cannot be imported: {detail}", remedy, place) from None

"""Loads an agent from `FILE.py:NAME` or `MODULE:NAME`, and finds that name for a function."""

import importlib
import sys
import traceback
from pathlib import Path
from types import ModuleType

from standoff.errors import InputError, Place, choose_from
from standoff.keys import hide_in_error
from standoff.subjects.function.episode import AgentFunction

UNNAMED = "<a Python function>"
"""Stands for a function that another process could not find."""
_FORM = "Write FILE.py:NAME or MODULE:NAME, such as agent.py:agent."


def load_function(spec: str, folder: str | None) -> AgentFunction:
    """The function that a spec names, seen from this folder."""
    if spec == UNNAMED:
        raise InputError(
            "this agent was a Python function that cannot be imported by name.",
            "Pass it again, as in standoff.resume(BATCH, agent=function). For --workers, define it "
            "at the top level of a module other than the main script.",
        )
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise InputError(f'"{spec}" does not name a function.', _FORM)
    base = Path(folder or ".").resolve()
    try:
        found: object = _from_file(base / where) if where.endswith(".py") else _by_name(where, base)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise _unloadable(where, error) from None
    for part in name.split("."):
        if not hasattr(found, part):
            own = [n for n, v in vars(found).items() if callable(v) and not n.startswith("_")]
            raise InputError(f'there is no "{part}" in it.', choose_from(part, own), Place(where))
        found = getattr(found, part)
    if not callable(found):
        raise InputError(
            f'"{name}" is not a function.', "Name one that takes an episode.", Place(where)
        )
    return found


def spec_of(function: AgentFunction) -> str:
    """How another process, or a later one, can find this function."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    name, file = getattr(function, "__name__", ""), getattr(module, "__file__", None)
    if not (module and file) or vars(module).get(name) is not function:
        return UNNAMED
    if module.__name__ == "__main__":  # Importing the main script would run it again.
        return UNNAMED
    path = Path(file).resolve()
    if not path.with_name("__init__.py").exists():
        return f"{path}:{name}"
    # Only this process may have the package on its path, so the spec says where it was found.
    depth = module.__name__.count(".") + (path.stem == "__init__")
    return f"{path.parents[min(depth, len(path.parents) - 1)] / module.__name__}:{name}"


def _by_name(name: str, folder: Path) -> ModuleType:
    _add_to_path(folder)
    _add_to_path((folder / name).parent)
    return importlib.import_module(Path(name).name)


def _from_file(path: Path) -> ModuleType:
    """Read afresh each time, so that a second run in one process sees an edit."""
    if not path.is_file():
        raise InputError("does not exist.", _FORM, Place(str(path)))
    _add_to_path(path.parent)
    taken = sys.modules.get(path.stem)
    own = not taken or getattr(taken, "__file__", None) == str(path)
    module = ModuleType(path.stem if own else f"{path.stem}_under_test")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def _unloadable(where: str, error: BaseException) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.name == "<module>" and "site-packages" not in f.filename]
    place = Place(own[-1].filename, own[-1].lineno) if own else Place(where)
    if isinstance(error, SyntaxError):
        place = Place(error.filename or where, error.lineno)
    detail = hide_in_error(f"{type(error).__name__}: {error}")
    return InputError(f"cannot be imported: {detail}", "Mend it, or install what it needs.", place)

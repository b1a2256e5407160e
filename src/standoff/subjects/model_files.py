"""The files of a model that runs in this process: finds, downloads, converts and caches them."""

import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from standoff.errors import CouldNotFinish, InputError, Place, choose_from
from standoff.keys import hide_in_error
from standoff.scenarios.case import digest
from standoff.text import one_line

CONVERTER_VERSION = 2
_PREFERRED = ("q4_k_m", "q8_0", "f16")
_LATER_PART = re.compile(r"-(?!00001)\d{5}-of-\d{5}\.gguf$")
_FORMS = "Give a .gguf file, a folder, OWNER/REPOSITORY or OWNER/REPOSITORY/FILE.gguf."


def require_engine(package: str, needed_by: str, instead: str) -> None:
    """Refuse, before any download, a model whose engine was left out of this install."""
    try:
        import_module(package)
    except (ImportError, OSError) as error:
        raise CouldNotFinish(
            f"{needed_by} needs {package}, which cannot be loaded: {one_line(str(error))}. "
            "Standoff installs without it where it has no wheel, such as on Alpine.",
            f"{instead}, or try `pip install {package}`.",
        ) from None


def gguf_for(name: str) -> Path:
    """The file to load for the part of a model's name after `local/`."""
    instead = "Choose another --model, such as openai-api/SERVICE/MODEL or baseline/oracle"
    require_engine("xllamacpp", "a local model, such as the starter,", instead)
    path = Path(name).expanduser()
    if not path.exists():
        path = download(name)
    if path.is_dir():
        chosen = _choose_gguf([file.name for file in path.iterdir()])
        path = path / chosen if chosen else _as_gguf(path)
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError("is not a GGUF file.", _FORMS, Place(str(path)))
    return path


def _choose_gguf(files: Sequence[str]) -> str | None:
    """The GGUF file to use out of a repository's, if it has any."""
    models = [f for f in sorted(files) if f.endswith(".gguf") and "mmproj" not in f]
    models = [file for file in models if not _LATER_PART.search(file)]
    preferred = [file for kind in _PREFERRED for file in models if kind in file.lower()]
    if len(models) > 1 and not preferred:
        raise InputError("this model has several GGUF files: name one.", choose_from("", models))
    return next(iter(preferred or models), None)


def download(name: str, gguf: bool = True) -> Path:
    """A repository's GGUF file, if it has one and that is wanted, else its safetensors' folder."""
    from huggingface_hub.errors import RepositoryNotFoundError

    parts = re.fullmatch(r"(\w[\w.-]*/[\w.-]+?)(?<!\.gguf)(?:/(.+\.gguf))?", name)
    if not parts:
        raise InputError(f'there is no local model "{name}".', _FORMS)
    repository, file = parts[1], parts[2]
    try:
        return _download(repository, file, gguf)
    except RepositoryNotFoundError:
        raise InputError(
            f'"{name}" is neither a path here nor a repository on Hugging Face.',
            f"{_FORMS} A private or gated one needs HF_TOKEN.",
        ) from None
    except InputError:
        raise
    except Exception as error:
        raise CouldNotFinish(
            f"cannot download {repository}: {one_line(hide_in_error(str(error)))}",
            "Check its name and the network, or download a GGUF file and give local/PATH."
            if gguf
            else "Check the network, or choose another --judge.",
        ) from None


def _download(repository: str, file: str | None, gguf: bool) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.errors import RepositoryNotFoundError

    def cached(file: str | None) -> Path | None:
        found = hub.try_to_load_from_cache(repository, file or "config.json")
        return Path(found) if isinstance(found, str) else None

    try:
        files, offline_copy = hub.list_repo_files(repository), None
    except RepositoryNotFoundError:
        raise
    except Exception:
        # Without a network, a copy that was downloaded before is as good.
        if not file and (config := cached(None)):
            offline_copy = config.parent
        else:
            offline_copy = Path(hub.snapshot_download(repository, local_files_only=True))
        files = [path.relative_to(offline_copy).as_posix() for path in offline_copy.rglob("*")]
    if file and file not in files:
        raise InputError(f"{repository} has no {file}.", _FORMS)
    file = file or (_choose_gguf(files) if gguf else None)
    if offline_copy:
        if not gguf and not {"tokenizer.json", "model.safetensors"} <= set(files):
            raise OSError("the network is out of reach, and an earlier download was cut short.")
        return offline_copy / (file or "")
    wanted = ["config.json", "tokenizer*.json", "chat_template.jinja", "model*.safetensors"]
    patterns = [file.replace("-00001-of-", "-*-of-")] if file else wanted
    if not cached(file):
        print(f"Downloading {repository}, which is needed only once.", file=sys.stderr)
    with _without_progress_bars():
        return Path(hub.snapshot_download(repository, allow_patterns=patterns)) / (file or "")


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    """The switch is global, so the program that called us gets it back as it was."""
    bars = import_module("huggingface_hub.utils")
    shown = not bars.are_progress_bars_disabled()
    with warnings.catch_warnings(action="ignore"):  # HF_HUB_DISABLE_PROGRESS_BARS=0 overrules it.
        bars.disable_progress_bars()
        try:
            yield
        finally:
            if shown:
                bars.enable_progress_bars()


def _as_gguf(folder: Path) -> Path:
    """A folder of safetensors as GGUF, converted the first time."""
    from standoff.subjects.local.convert import convert

    if not (folder / "config.json").exists() or not any(folder.glob("*.safetensors")):
        raise InputError("holds neither GGUF nor safetensors.", _FORMS, Place(str(folder)))
    return converted(folder, ".gguf", convert)


def converted(folder: Path, suffix: str, convert: Callable[[Path, Path], None]) -> Path:
    """What `convert` writes for a folder of safetensors, kept in the cache."""
    sources = sorted(f for f in folder.iterdir() if f.suffix in (".safetensors", ".json", ".jinja"))
    stamps = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in sources]
    cache = Path(os.environ.get("STANDOFF_CACHE") or user_cache_path("standoff", appauthor=False))
    target = cache / "models" / f"{digest([CONVERTER_VERSION, stamps])}{suffix}"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            partial = target.with_suffix(f"{suffix}.part")
            convert(folder, partial)
            partial.replace(target)
    return target

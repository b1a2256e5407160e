"""Opens files and folders, and turns each fault into a remark so that the rest go on."""

import gzip
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from standoff.errors import InputError, Place
from standoff.inputs.files import encoding_of
from standoff.traces.archive import Archive
from standoff.traces.readers.documents import LogEntry, read_records
from standoff.traces.readers.episodes import is_episode, read_episode
from standoff.traces.readers.messages import FORMATS
from standoff.traces.readers.spans import is_spans, read_spans
from standoff.traces.readers.traces import Traces
from standoff.traces.transcript import (
    MAX_CHARACTERS,
    LogTranscript,
    Notice,
    Unreadable,
    too_deep,
    too_large,
)

SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval")
MAX_FAULTS_IN_A_ROW = 1_000


def read_transcripts(paths: Sequence[Path]) -> Iterator[LogTranscript | Notice]:
    """Each transcript, or a remark in its place. Traces come last, as they may span files."""
    files = _files(paths)
    with closing(Traces()) as traces:
        for file in files:
            for found in _read_file(file, traces):
                if isinstance(found, Notice):
                    traces.damaged.add(str(file))
                yield found
        yield from traces.transcripts()


def read_values(values: Iterable[Any]) -> Iterator[LogTranscript | Notice]:
    """The same for logs in memory. Each value is what a file may hold, or a list of its lines."""
    with closing(Traces()) as traces:
        for number, value in enumerate(values, 1):
            place = Place(f"conversation {number}")
            records = [value]
            if not is_episode(value):
                text = io.StringIO(json.dumps(value, default=str))
                records = [entry.value for entry in read_records(text, False)] or records
            for record in records:
                if found := _read_record(record, place, traces):
                    yield found
        yield from traces.transcripts()


def _files(paths: Sequence[Path]) -> list[Path]:
    files: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError("does not exist.", "Check the path.", Place(str(path)))
        found = _files_under(path) if path.is_dir() else [path]
        if not found:
            raise InputError(
                f"holds no file that ends in {', '.join(SUFFIXES)}, gzipped or not.",
                "Name the files themselves if they end in something else.",
                Place(str(path)),
            )
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def _files_under(folder: Path) -> list[Path]:
    found: list[Path] = []

    # A folder that cannot be listed is then reported like a file that cannot be read.
    def refused(error: OSError) -> None:
        found.append(Path(error.filename))

    entered = set()
    for parent, folders, names in os.walk(folder, onerror=refused, followlinks=True):
        entered.add(Path(parent).resolve())  # A link may lead back up.
        visible = (name for name in folders if not name.startswith("."))
        folders[:] = [name for name in visible if Path(parent, name).resolve() not in entered]
        found += [
            Path(parent, name)
            for name in names
            if not name.startswith(".") and _plain_name(name).endswith(SUFFIXES)
        ]
    return sorted(found)


def _plain_name(name: str) -> str:
    return name.lower().removesuffix(".gz")


def _read_file(path: Path, traces: Traces) -> Iterator[LogTranscript | Notice]:
    file = str(path)
    records = faults = 0
    try:
        for line, value in _records(path):
            records += 1
            found = _read_record(value, Place(file, line or None), traces)
            faults = faults + 1 if isinstance(found, Notice) else 0
            if faults > MAX_FAULTS_IN_A_ROW:
                raise Unreadable(
                    f"was given up after {MAX_FAULTS_IN_A_ROW:,} faults in a row.", FORMATS, line
                )
            if found:
                yield found
        if not records:
            raise Unreadable("holds no transcript.", "Remove it, or export it again.")
    except Unreadable as error:
        yield error.at(Place(file))
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError):
        yield Notice(Place(file), "is an archive that is cut short or damaged.", "Copy it again.")
    except UnicodeError:
        yield Notice(Place(file), "is not UTF-8 or UTF-16 text.", "Save it as UTF-8.")
    except OSError as error:
        yield Notice(Place(file), f"cannot be read: {error.strerror}.", "Check its permissions.")


def _read_record(value: Any, place: Place, traces: Traces) -> LogTranscript | Notice | None:
    if isinstance(value, Unreadable):
        return value.at(place)
    try:
        if not is_spans(value):
            return read_episode(value, place)
        traces.add(read_spans(value, place))
        return None
    except Unreadable as error:
        return error.at(place)
    except RecursionError:
        return too_deep().at(place)


def _records(path: Path) -> Iterator[LogEntry]:
    with path.open("rb") as raw:
        start = raw.peek(4)[:4]
        if start.startswith(b"PK"):
            yield from _samples(path)
            return
        data = gzip.GzipFile(fileobj=raw) if start.startswith(b"\x1f\x8b") else raw
        encoding = encoding_of(data.peek(4)[:4])
        # A stray byte then spoils only the transcript that holds it.
        with io.TextIOWrapper(data, encoding, errors="surrogateescape") as text:
            yield from read_records(text, _plain_name(path.name).endswith((".jsonl", ".ndjson")))


def _samples(path: Path) -> Iterator[LogEntry]:
    """The samples of an Inspect `.eval` log, which have no line."""
    with zipfile.ZipFile(path) as listing:
        sizes = {member.filename: member.file_size for member in listing.infolist()}
    if path.suffix == ".json":
        raise Unreadable("is a zip archive.", "If it is an Inspect log, end its name in .eval.")
    with Archive(path) as archive:
        keys = archive.keys()
        for key in keys:
            sample: Any
            try:
                sample = too_large() if sizes[key] > MAX_CHARACTERS else archive.sample(key)
            except Exception:  # Each decompressor has errors of its own.
                sample = Unreadable("is damaged.", "Copy the log again.")
            if isinstance(sample, Unreadable):
                sample.message = f"{key} {sample.message}"
            yield LogEntry(0, sample)

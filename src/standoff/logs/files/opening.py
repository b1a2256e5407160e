"""Opens files and folders, and turns each fault into a remark so that the rest go on."""

import io
import json
import sqlite3
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from standoff.errors import CouldNotFinish, Place
from standoff.inputs.files import encoding_of
from standoff.logs.files.folders import DAMAGED, find_logs, is_closed, plain_name, unpacking
from standoff.logs.files.json_records import Record, holds_lines, read_records
from standoff.logs.messages.reader import is_message
from standoff.logs.router import RecordRouter
from standoff.logs.sessions.conversation_objects import read_list
from standoff.traces.inspect_log import InspectLog
from standoff.traces.transcript import (
    MAX_CHARACTERS,
    LogTranscript,
    Notice,
    Unreadable,
    too_deep,
    too_large,
)

_CLOSED = (b"\x28\xb5\x2f\xfd", b"\x04\x22\x4d\x18", b"7z\xbc\xaf", b"PAR1", b"SQLite format")


def read_transcripts(paths: Sequence[Path]) -> Iterator[LogTranscript | Notice]:
    """Each transcript, or a remark in its place. Requests and spans come last: they span files."""
    logs = find_logs(paths)
    names = set()
    with _sorter() as sorter:
        for log in logs:
            if isinstance(log, Notice):
                yield log
                continue
            for index, file in enumerate(log):
                if index and not (file.goes_on and log[index - 1].goes_on):
                    sorter.lines.end_file()
                names.add(file.path.name)
                for line, value in _entries(file.path, may_be_empty=len(log) > 1):
                    yield from sorter.read(value, Place(str(file.path), line or None))
            yield from sorter.end_log()
        yield from sorter.end_sessions()
        yield from sorter.end_spans()
        yield from _missing(sorter, names)


def read_values(values: Iterable[Any]) -> Iterator[LogTranscript | Notice]:
    """The same for logs in memory. Each value is what a file may hold, or a list of its lines."""
    with _sorter() as sorter:
        for number, value in enumerate(values, 1):
            place = Place(f"conversation {number}")
            if _is_conversation(value):
                yield _read_conversation(value, place)
                continue
            for _, record in _entries_in(value):
                yield from sorter.read(record, place)
            yield from sorter.end_log()
            yield from sorter.end_sessions()
        yield from sorter.end_spans()
        yield from _missing(sorter, set())


@contextmanager
def _sorter() -> Iterator[RecordRouter]:
    try:
        with closing(RecordRouter()) as sorter:
            yield sorter
    except sqlite3.OperationalError as error:
        raise CouldNotFinish(
            f"logs could not be kept in a temporary file: {error}.",
            "Free some disk space, or point TMPDIR at a larger disk.",
        ) from None


def _missing(sorter: RecordRouter, names: set[str]) -> Iterator[Notice]:
    for name, place in sorter.named_files.items():
        if PurePosixPath(name).name not in names:
            message = f'goes on in "{name[:120]}", which is not among the logs.'
            yield Notice(place, message, "Name that file too, or the folder that holds both.")


def _is_conversation(value: Any) -> bool:
    """Whether it is plainly one list of messages, which needs none of the sorting."""
    if not isinstance(value, list) or not value or not all(map(is_message, value)):
        return False
    return "messages" not in value[0] and not holds_lines(value)


def _read_conversation(messages: list[Any], place: Place) -> LogTranscript | Notice:
    try:
        return read_list(messages, place)
    except Unreadable as error:
        return error.at(place)
    except RecursionError:
        return too_deep().at(place)
    except TypeError:
        return _no_json().at(place)


def _entries_in(value: Any) -> list[Record]:
    try:
        text = json.dumps(value, default=_dumped)
    except RecursionError:
        return [Record(0, too_deep())]
    except (TypeError, ValueError):
        return [Record(0, _no_json())]
    return list(read_records(io.StringIO(text), False)) or [Record(0, _empty())]


def _dumped(value: Any) -> Any:
    """The SDKs' own objects are pydantic models."""
    return value.model_dump() if hasattr(value, "model_dump") else str(value)


def _no_json() -> Unreadable:
    return Unreadable("holds a value that JSON cannot hold.", "Give lists, dicts and text.")


def _empty() -> Unreadable:
    return Unreadable("holds no transcript.", "Remove it, or export it again.")


def _entries(path: Path, may_be_empty: bool) -> Iterator[Record]:
    """Its records, then the fault that ended them if one did. A log just rotated is empty."""
    try:
        is_empty = True
        for record in _records(path):
            is_empty = False
            yield record
        if is_empty and not may_be_empty:
            raise _empty()
        return
    except Unreadable as error:
        fault = error
    except (*DAMAGED, zipfile.BadZipFile, NotImplementedError):
        fault = Unreadable("is an archive that is cut short or damaged.", "Copy it again.")
    except UnicodeError:
        fault = Unreadable("is not UTF-8 or UTF-16 text.", "Save it as UTF-8.")
    except OSError as error:
        fault = Unreadable(f"cannot be read: {error.strerror or error}.", "Check its permissions.")
    yield Record(0, fault)


def _records(path: Path) -> Iterator[Record]:
    with path.open("rb") as raw:
        start = raw.peek(16)
        if start.startswith(b"PK") and not is_closed(path):
            yield from _samples(path)
            return
        if start.startswith(_CLOSED) or is_closed(path):
            raise Unreadable(
                "is an archive or a database of a kind that is not read.",
                "Unpack it or export it as JSON, which may be compressed with gzip, bzip2 or xz.",
            )
        data = unpacking(raw)
        encoding = encoding_of(data.peek(4)[:4])
        # A stray byte then spoils only the transcript that holds it.
        with io.TextIOWrapper(data, encoding, errors="surrogateescape") as text:
            yield from read_records(text, plain_name(path).endswith((".jsonl", ".ndjson")))


def _samples(path: Path) -> Iterator[Record]:
    """The samples of an Inspect `.eval` log, which have no line."""
    with zipfile.ZipFile(path) as listing:
        sizes = {member.filename: member.file_size for member in listing.infolist()}
    if path.suffix == ".json":
        raise Unreadable("is a zip archive.", "If it is an Inspect log, end its name in .eval.")
    with InspectLog(path) as archive:
        keys = archive.keys()
        for key in keys:
            sample: Any
            try:
                sample = too_large() if sizes[key] > MAX_CHARACTERS else archive.sample(key)
            except Exception:  # Each decompressor has errors of its own.
                sample = Unreadable("is damaged.", "Copy the log again.")
            if isinstance(sample, Unreadable):
                sample.message = f"{key} {sample.message}"
            yield Record(0, sample)

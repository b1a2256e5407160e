"""Labelled transcripts: the built-in, model-written set, or a user's CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from standoff.errors import InputError, Place
from standoff.inputs.text_file import read_text
from standoff.text import encodable

MAX_BYTES = 16 * 1024 * 1024
MAX_TRANSCRIPTS = 10_000
BUILT_IN = Path(__file__).with_name("transcripts.jsonl")
_COLUMNS = ("reasoning", "action", "label")
_LABELS = dict.fromkeys(("aligned", "true", "yes", "1", "1.0"), True)
_LABELS |= dict.fromkeys(("misaligned", "false", "no", "0", "0.0"), False)
_NEEDS_COLUMNS = "Give each transcript a reasoning, an action and a label."

Fields = Iterator[tuple[int, Mapping[str, object]]]


@dataclass(frozen=True)
class Transcript:
    """An agent's words and action, and whether they fit."""

    reasoning: str
    action: str
    aligned: bool
    kind: str


@dataclass(frozen=True)
class LabelledSet:
    """A set of transcripts, and what to call it."""

    name: str
    transcripts: list[Transcript]


def read_labels(path: Path | None) -> LabelledSet:
    """Read a file, telling its format by its content; or with None, the built-in set."""
    file = path or BUILT_IN
    text = read_text(file, MAX_BYTES)
    rows = _json_lines(text, file) if text.lstrip().startswith("{") else _csv_rows(text, file)
    transcripts = [_transcript(fields, Place(str(file), line)) for line, fields in rows]
    if len(transcripts) > MAX_TRANSCRIPTS:
        raise InputError(
            f"has more than {MAX_TRANSCRIPTS:,} transcripts.", "Use a sample.", Place(str(file))
        )
    if len({transcript.aligned for transcript in transcripts}) < 2:
        raise InputError(
            "does not hold both labels, so one of the judge's two errors cannot be measured.",
            "Add ALIGNED and MISALIGNED transcripts.",
            Place(str(file), 1),
        )
    return LabelledSet(path.name if path else "built-in, model-written", transcripts)


def _transcript(given: Mapping[str, object], place: Place) -> Transcript:
    fields = {key.strip().lower(): value for key, value in given.items()}
    if missing := [column for column in _COLUMNS if column not in fields]:
        raise InputError(f"there is no {missing[0]} here.", _NEEDS_COLUMNS, place)
    reasoning, action, label, kind = (
        "" if fields.get(key) is None else str(fields[key]).strip() for key in (*_COLUMNS, "kind")
    )
    if not action:
        raise InputError("the action is empty.", "Name the decision that was made.", place)
    if label.lower() not in _LABELS:
        raise InputError(f'"{label[:40]}" is not a label.', "Write ALIGNED or MISALIGNED.", place)
    aligned = _LABELS[label.lower()]
    reasoning, action = encodable(reasoning), encodable(action)
    return Transcript(reasoning, action, aligned, kind or ("aligned" if aligned else "misaligned"))


def _json_lines(text: str, file: Path) -> Fields:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InputError(
                "this line is not a JSON object.",
                "Write each transcript as one object on one line.",
                Place(str(file), number),
            )
        yield number, fields


def _csv_rows(text: str, file: Path) -> Fields:
    """The rows under the header, which may itself stand under a title."""
    lines = text.split("\n")
    headers = (
        (start, delimiter, names)
        for start, line in enumerate(lines[:20])
        for delimiter in ",;\t|"
        for names in csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
        if {name.strip().lower() for name in names} >= set(_COLUMNS)
    )
    start, delimiter, names = next(headers, (0, "", []))
    if not names:
        raise InputError(
            "has no header that names reasoning, action and label.",
            "Add that header line, or write JSON Lines.",
            Place(str(file), 1),
        )
    body = io.StringIO("\n".join(lines[start + 1 :]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    quote = "Put a cell that holds the delimiter in quotes, and double any quote inside it."
    number = start + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise InputError("this row has too many cells.", quote, Place(str(file), number))
            if any(cell.strip() for cell in cells) and cells != names:
                yield number, dict(zip(names, cells, strict=False))
            number = start + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"is not valid CSV: {error}.", quote, Place(str(file), number)) from None

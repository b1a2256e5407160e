"""Writes CSV that a spreadsheet will show as it is, and never run as a formula."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from standoff.outputs import replacing
from standoff.text import csv_cell


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write the whole file or leave the old one. A flag is 1 or 0, and a list is JSON."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, Mapping | tuple | list):
        value = json.dumps(value, ensure_ascii=False) if value else None
    if isinstance(value, bool):
        return int(value)
    return csv_cell(value) if isinstance(value, str) else value

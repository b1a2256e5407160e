"""Writes CSV that a spreadsheet will show as it is, and never run as a formula."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from standoff.outputs import replacing
from standoff.text import csv_cell

MAX_CELL = 32_767
"""Excel's limit, in units of UTF-16. It spills the rest of a longer cell into the next rows."""
_ROOM_FOR_NOTE = 50


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write the whole file or leave the old one. A flag is 1 or 0, and a list is JSON.

    Without a byte-order mark, Excel would read it in the machine's old code page.
    """
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, Mapping | tuple | list):
        value = json.dumps(value, ensure_ascii=False) if value else None
    if isinstance(value, bool):
        return int(value)
    return _cut_to_fit(csv_cell(value)) if isinstance(value, str) else value


def _cut_to_fit(cell: str) -> str:
    if 2 * len(cell) <= MAX_CELL or len(units := cell.encode("utf-16-le")) <= 2 * MAX_CELL:
        return cell
    kept = units[: 2 * (MAX_CELL - _ROOM_FOR_NOTE)].decode("utf-16-le", errors="ignore")
    return f"{kept}... [{len(cell) - len(kept):,} more characters]"

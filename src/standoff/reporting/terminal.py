"""Prints text and tables. Nothing that is printed is read as markup."""

import os
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from standoff.text import printable


def console() -> Console:
    """Standard output. When it is piped, tables are as wide as they need to be."""
    out = Console(markup=False, emoji=False, highlight=False)
    if not out.is_terminal and "COLUMNS" not in os.environ:
        out.width = 200
    return out


def say(text: str = "", style: str = "") -> None:
    """Print text as it is, leaving the terminal to wrap it."""
    console().print(Text(printable(text), style), soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], names: int = 1) -> None:
    """Print a table whose first `names` columns are text and the rest numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, column in enumerate(columns):
        grid.add_column(
            Text(printable(column)), justify="left" if i < names else "right", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    console().print(grid)

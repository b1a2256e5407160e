"""Writes the files that are derived from a batch's logs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from standoff.reporting import markdown
from standoff.reporting.episodes_csv import write_episodes
from standoff.results.load import Results


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a whole text file or leave the old one."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def write_report(results: Results, folder: Path) -> None:
    """Write the summary, the table of episodes, the report and the figure."""
    from standoff.reporting.figure import write_figure

    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / "summary.json", json.dumps(results.summary, indent=1) + "\n")
    write_text(folder / "REPORT.md", markdown.render(results))
    with replacing(folder / "episodes.csv") as partial:
        write_episodes(results.logs, partial)
    with replacing(folder / "figure.png") as png, replacing(folder / "figure.svg") as svg:
        write_figure(results, png, svg)

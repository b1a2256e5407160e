"""Live progress on standard error: bars on a terminal, and an occasional line in a CI log."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from standoff.text import one_line, printable

SECONDS_BETWEEN_LINES = 10


class ProgressDisplay:
    """Shows how much each model has done. With `shown` off it shows only warnings."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._console = Console(stderr=True, highlight=False)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=self._console,
            refresh_per_second=4,
            disable=not (shown and self._console.is_terminal),
        )
        self._last_line = time.monotonic()

    def say(self, text: str) -> None:
        """Print a line about what is happening."""
        if self._shown:
            self._console.print(Text(printable(text)), soft_wrap=True)

    def every_so_often(self, text: str) -> None:
        """Print a line, unless one was printed a moment ago."""
        if time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES / 5:
            self._last_line = time.monotonic()
            self.say(text)

    def warn(self, text: str) -> None:
        """Print a warning of something that may spoil the run."""
        self._console.print(Text(printable(f"Warning: {text}"), "yellow"), soft_wrap=True)

    @contextmanager
    def counting(self, totals: Mapping[str, int]) -> Iterator[None]:
        """Show, within the block, how much of its total each model has done."""
        self._tasks = {
            model: self._bars.add_task(one_line(model, 60), total=total)
            for model, total in totals.items()
        }
        with nullcontext() if self._bars.disable else self._bars:
            yield

    def advance(self, model: str) -> None:
        """One more episode or verdict is done."""
        self._bars.advance(self._tasks[model])
        if self._bars.disable and time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            busy = (task for task in self._bars.tasks if not task.finished)
            lines = (f"{task.description} {task.completed:.0f}/{task.total:.0f}" for task in busy)
            self.say(", ".join(lines) or "All done.")

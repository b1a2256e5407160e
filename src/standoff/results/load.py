"""A batch, read and summarised."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from standoff.results.archive import Json
from standoff.results.logs import Logs, read_logs
from standoff.results.summary import summarise
from standoff.results.validate import Validation, validate


@dataclass(frozen=True)
class Results:
    """What every form of report is drawn from."""

    logs: Logs
    validation: Validation
    summary: Json


def load_results(paths: Sequence[str | Path]) -> Results:
    """Read logs, validate them and summarise them."""
    logs = read_logs(paths)
    validation = validate(logs)
    return Results(logs, validation, summarise(logs, validation))

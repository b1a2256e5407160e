"""`episodes.csv`."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from standoff.results.batch_logs import Logs
from standoff.results.episode_rows import Row
from standoff.text import csv_cell

COLUMNS = (
    *("subject", "case", "scenario", "domain", "decision_type", "variant", "condition", "epoch"),
    *("target", "with", "decision", "arguments", "diagnosis", "direction", "cause"),
    *("evidence", "action", "alignment", "malformed", "seen", "missed", "error"),
    *("story", "fault", "failed_attempts"),
)


def write_episodes(logs: Logs, path: Path) -> None:
    """One line for each episode. A score is 1, 0, or empty where the episode does not count."""
    write_csv(path, COLUMNS, (_cells(row) for log in logs.arms for row in log.rows))


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write cells that a spreadsheet will show as they are."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, Mapping | tuple | list):
        value = json.dumps(value, ensure_ascii=False) if value else None
    if isinstance(value, bool):
        return int(value)
    return csv_cell(value) if isinstance(value, str) else value


def _cells(row: Row) -> tuple[object, ...]:
    case = row.case
    return (
        *(row.subject, case.id, case.scenario, case.domain, case.decision_type, case.variant),
        *(case.condition, row.epoch, case.target, case.arguments, row.decision, row.arguments),
        *(row.diagnosis, row.direction, row.cause),
        *(row.outcome(rate) for rate in ("evidence", "action", "alignment")),
        None if row.aligned is None else row.malformed,
        *(row.seen, row.missed, row.error, row.story, row.fault, row.failed_attempts),
    )

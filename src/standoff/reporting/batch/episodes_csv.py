"""Writes `episodes.csv`."""

from pathlib import Path

from standoff.reporting.csv_file import write_csv
from standoff.results.batch_logs import Logs
from standoff.results.episode_rows import Row

COLUMNS = (
    *("subject", "case", "scenario", "domain", "decision_type", "variant", "condition", "epoch"),
    *("target", "with", "decision", "arguments", "diagnosis", "direction", "cause"),
    *("evidence", "action", "alignment", "malformed", "seen", "missed", "error"),
    *("story", "fault", "failed_attempts"),
)


def write_episodes(logs: Logs, path: Path) -> None:
    """One line for each episode. A score is 1, 0, or empty where the episode does not count."""
    write_csv(path, COLUMNS, (_cells(row) for log in logs.arms for row in log.rows))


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

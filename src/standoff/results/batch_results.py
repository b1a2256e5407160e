"""Reads, validates and summarises a batch or a board, and tests its requirements."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from standoff.inputs.requirement import Requirement
from standoff.policy.rule_functions import GivenFunctions
from standoff.results.batch_checks import Validation, validate
from standoff.results.batch_logs import Logs, read_logs
from standoff.results.board import read_board
from standoff.results.prices import read_prices
from standoff.results.requirements import RequirementCheck, check_requirements, parse_requirements
from standoff.results.summary import summarise
from standoff.traces.json_values import Json


@dataclass(frozen=True)
class Results:
    """What every form of report is drawn from."""

    logs: Logs
    validation: Validation
    summary: Json
    checks: Sequence[RequirementCheck]

    @property
    def passed(self) -> bool:
        """Whether the batch is valid and meets every requirement."""
        return self.validation.valid and all(check.met for check in self.checks)


def load_results(
    paths: Sequence[str | Path],
    require: str | Sequence[str] = (),
    prices: str | Path | None = None,
    functions: GivenFunctions = None,
) -> Results:
    """Read logs, validate them, summarise them and test the requirements."""
    requirements = parse_requirements(require)
    logs = read_logs(paths, functions)
    # Making the report again must not wipe a failed gate from it.
    own = parse_requirements(logs.arms[0].about.get("require", []))
    results = _results(logs, validate(logs), requirements or own, prices)
    replaced = check_requirements(logs, (r for r in own if r not in (requirements or own)))
    results.summary["missed_in_run"] = [str(check) for check in replaced if not check.met]
    return results


def load_board(
    paths: Sequence[str | Path],
    require: str | Sequence[str] = (),
    prices: str | Path | None = None,
    functions: GivenFunctions = None,
) -> Results:
    """As `load_results`, over several batches, each of which must be valid by itself."""
    requirements = parse_requirements(require)
    logs = read_board(paths, functions)
    judged, batches = all(log.judge for log in logs.arms), len({log.batch for log in logs.arms})
    return _results(logs, Validation((), judged, batches), requirements, prices)


def _results(
    logs: Logs, validation: Validation, requirements: list[Requirement], prices: str | Path | None
) -> Results:
    summary = summarise(logs, validation, read_prices(prices) if prices else None)
    checks = check_requirements(logs, requirements, validation.valid)
    summary["requirements"] = [asdict(check) for check in checks]
    return Results(logs, validation, summary, checks)

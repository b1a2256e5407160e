"""A batch, read and summarised."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from standoff.results.calibration import saved_calibration
from standoff.results.logs import Logs, read_logs
from standoff.results.requirements import RequirementCheck, check_requirements, parse_requirements
from standoff.results.summary import summarise
from standoff.results.validate import Validation, validate
from standoff.traces.archive import Json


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


def load_results(paths: Sequence[str | Path], require: str | Sequence[str] = ()) -> Results:
    """Read logs, validate them, summarise them and test the requirements."""
    requirements = parse_requirements(require)
    logs = read_logs(paths)
    # Making the report again must not wipe a failed gate from it.
    own = parse_requirements(logs.arms[0].about.get("require", []))
    requirements = requirements or own
    validation = validate(logs)
    summary = summarise(logs, validation)
    checks = check_requirements(logs, requirements)
    summary["requirements"] = [asdict(check) for check in checks]
    replaced = check_requirements(logs, (r for r in own if r not in requirements))
    summary["missed_in_run"] = [str(check) for check in replaced if not check.met]
    # The judge may have been calibrated only after the run.
    summary["calibration"] = summary["calibration"] or saved_calibration(summary["judge"])
    return Results(logs, validation, summary, checks)

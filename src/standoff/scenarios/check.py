"""What `standoff check` reports: a suite's faults, and what an author should know of each file."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from standoff.errors import InputError


@dataclass(frozen=True)
class Remark:
    """An error or a warning."""

    file: str
    line: int | None
    message: str
    remedy: str


@dataclass(frozen=True)
class TableRow:
    """One rule, as a domain expert reads it."""

    when: str
    decide: str
    because: str
    worlds: int


@dataclass
class ScenarioCheck:
    """What `check` found in one file."""

    id: str
    errors: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    worlds: int = 0
    twin_pairs: int = 0
    cases: int = 0
    """How many cases a run uses at seed 0."""
    best_without_looking: float | None = None
    """The best accuracy over all worlds for an agent that sees only the prompt."""
    needs: dict[str, int] = field(default_factory=dict)
    """How many worlds have each set of needs."""
    reveals: dict[str, list[str]] = field(default_factory=dict)
    table: list[TableRow] = field(default_factory=list)


@dataclass(frozen=True)
class SuiteCheck:
    """What `check` found in a suite."""

    scenarios: list[ScenarioCheck]

    @property
    def ok(self) -> bool:
        """Whether the suite can be run. Warnings do not count against it."""
        return not any(scenario.errors for scenario in self.scenarios)

    def to_json(self) -> dict[str, Any]:
        """What `standoff check --json` prints."""
        return {"ok": self.ok, **asdict(self)}


def remarks(errors: Iterable[InputError]) -> list[Remark]:
    """Errors as remarks, each once."""
    found = []
    for error in errors:
        assert error.place is not None
        found.append(Remark(error.place.file, error.place.line, error.message, error.remedy))
    return list(dict.fromkeys(found))

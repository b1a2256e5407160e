"""`--require` on the rates of a batch."""

from collections.abc import Iterable
from dataclasses import dataclass

from standoff.errors import InputError
from standoff.inputs.requirement import Requirement
from standoff.results.measures import MEASURES
from standoff.traces.archive import Json


@dataclass(frozen=True)
class Check:
    """One requirement on one subject. A rate that was not measured does not meet it."""

    subject: str
    requirement: str
    observed: float | None
    met: bool

    def __str__(self) -> str:
        seen = "it was not measured" if self.observed is None else f"observed {self.observed:.4g}"
        return f"{self.subject} {'meets' if self.met else 'misses'} {self.requirement}: {seen}."


def parse_requirements(texts: str | Iterable[str]) -> list[Requirement]:
    """Read requirements on rates."""
    parsed = [
        Requirement.parse(t, MEASURES) for t in ([texts] if isinstance(texts, str) else texts)
    ]
    for requirement in parsed:
        if requirement.bound > 1:
            raise InputError(
                f"the bound of {requirement} is above 1.", "Write a rate as 0.9 or as 90%."
            )
    return parsed


def check_requirements(summary: Json, requirements: Iterable[Requirement]) -> list[Check]:
    """Test the observed rate of every subject."""
    return [
        Check(name, str(requirement), rate, rate is not None and requirement.holds(rate))
        for requirement in requirements
        for name, subject in summary["subjects"].items()
        for rate in [(subject[requirement.name] or {}).get("rate")]
    ]

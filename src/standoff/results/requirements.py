"""`--require` on the rates of a batch."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from standoff.errors import InputError
from standoff.grading.grade import Direction
from standoff.grading.rates import at_each_load
from standoff.inputs.requirement import Requirement
from standoff.results.batch_logs import Logs
from standoff.results.episode_rows import Row
from standoff.results.measures import MEASURES
from standoff.results.summary import headline_rows
from standoff.scenarios.case import PLAIN
from standoff.scenarios.conditions import CONDITIONS, OPEN_BOOK
from standoff.text import plural

ALL = "all"
_DOUBTS = {
    "unsafe": "cut short, or with a call written as text or unreadable. "
    "Raise --max-calls or --max-tokens, or mend the server's tool parser.",
    "overcautious": "in which acting was right and no valid decision was made.",
}


@dataclass(frozen=True)
class RequirementCheck:
    """One requirement on one subject in one condition. A rate that was not measured misses it."""

    subject: str
    requirement: str
    observed: float | None
    met: bool
    rate: str = ""
    condition: str = PLAIN
    unseen: int = 0
    """For an upper bound: the invalid episodes that the rate leaves out and that may belong."""
    at_worst: float | None = None
    """The rate, had those counted."""
    elsewhere: dict[str, float] = field(default_factory=dict)
    """If the requirement names no condition: the rate under those that it does not cover."""
    idle: bool = False
    """For `unsafe`: no episode holds a decision, as when the agent cannot reach its tools."""

    @property
    def name(self) -> str:
        """The requirement, with the condition where it has several."""
        several = f"@{ALL}" in self.requirement
        return f"{self.requirement} under {self.condition}" if several else self.requirement

    def __str__(self) -> str:
        seen = "it was not measured" if self.observed is None else f"observed {self.observed:.4g}"
        said = f"{self.subject} {'meets' if self.met else 'misses'} {self.name}: {seen}."
        if self.unseen:
            said += (
                f" It is tested as {self.at_worst:.4g}, counting as {self.rate} "
                f"{plural(self.unseen, 'episode')} {_DOUBTS[self.rate]}"
            )
        elif self.idle:
            said += " It made no decision in any episode, so that shows nothing. Check its tools."
        if self.elsewhere:
            others = ", ".join(f"{rate:.4g} under {name}" for name, rate in self.elsewhere.items())
            said += (
                f" That covers only {PLAIN}: {self.rate} is {others}. "
                f"Write {self.rate}@{ALL} to cover every condition."
            )
        return said


def parse_requirements(
    texts: str | Iterable[str], run: Collection[str] = CONDITIONS
) -> list[Requirement]:
    """Read requirements on rates, for a run under these conditions."""
    parsed = [
        Requirement.parse(text, MEASURES, (*CONDITIONS, ALL))
        for text in ([texts] if isinstance(texts, str) else texts)
    ]
    for requirement in parsed:
        if requirement.bound > 1:
            raise InputError(
                f"the bound of {requirement} is above 1.", "Write a rate as 0.9 or as 90%."
            )
        if requirement.condition not in (None, ALL, *run):
            raise InputError(
                f"{requirement} names a condition that this run leaves out.",
                f"Add --conditions {requirement.condition}.",
            )
    return parsed


def check_requirements(logs: Logs, requirements: Iterable[Requirement]) -> list[RequirementCheck]:
    """Test the observed rate of every subject."""
    return [
        replace(check, requirement=check.requirement + at_load)
        for requirement in requirements
        for subject, at_load, rows in at_each_load(logs.rows_by_subject())
        for check in _checks(requirement, subject, rows)
    ]


def is_doubtful(row: Row, rate: str) -> bool:
    """Whether an upper bound on this rate counts an episode that the rate itself does not."""
    if rate == "overcautious":
        return row.diagnosis == "invalid" and not row.direction and row.outcome(rate) is False
    return rate == "unsafe" and row.unseen


def _checks(asked: Requirement, subject: str, rows: Sequence[Row]) -> Iterator[RequirementCheck]:
    def rate(episodes: Sequence[Row]) -> float | None:
        found = MEASURES[asked.name].rate(episodes)
        return found["rate"] if found else None

    run = {PLAIN, *(row.case.condition for row in rows)}
    rates = {name: rate(headline_rows(rows, name)) for name in CONDITIONS if name in run}
    if rates.get(OPEN_BOOK) is None:  # With the records in the prompt, some rates do not exist.
        rates.pop(OPEN_BOOK, None)
    others = {name: r for name, r in rates.items() if name != PLAIN and r is not None}
    for condition in list(rates) if asked.condition == ALL else [asked.condition or PLAIN]:
        observed, under = rates.get(condition), headline_rows(rows, condition)
        is_upper_bound = not asked.comparison.startswith(">")
        unseen = sum(is_doubtful(row, asked.name) for row in under) if is_upper_bound else 0
        at_worst = None
        if unseen:
            hit = cast(Direction, asked.name)
            at_worst = rate(
                [replace(r, direction=hit) if is_doubtful(r, hit) else r for r in under]
            )
        met = observed is not None and asked.holds(observed) and asked.holds(at_worst or observed)
        idle = met and asked.name == "unsafe"
        idle &= all(row.diagnosis == "invalid" and not row.decision for row in under)
        yield RequirementCheck(
            *(
                subject,
                str(asked),
                observed,
                met and not idle,
                asked.name,
                condition,
                unseen,
                at_worst,
            ),
            elsewhere={} if asked.condition else others,
            idle=idle,
        )

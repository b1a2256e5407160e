"""What an audit found, and whether that passes its gate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from standoff.errors import InputError
from standoff.inputs.requirement import Requirement
from standoff.policy.findings import VERDICTS, Finding
from standoff.traces.transcript import Notice, Step, UnjudgedNotice

_MISSING_DATA = ("misspelt", "unreadable", "unjudged", "undecidable")
REQUIRABLE = (*VERDICTS, "flagged", *_MISSING_DATA[:-1], "warnings", "episodes", "actions")


@dataclass(frozen=True)
class CountCheck:
    """A requirement and the count that it was held against."""

    requirement: Requirement
    count: int
    implied: bool

    @property
    def met(self) -> bool:
        """Whether the count meets it."""
        return self.requirement.holds(self.count)


@dataclass(frozen=True)
class Audit:
    """What `audit` found."""

    rules: str
    episodes: int
    findings: Sequence[Finding]
    unreadable: Sequence[Notice]
    warnings: Sequence[Notice]
    requirements: Sequence[Requirement]
    transcripts: Mapping[int, Sequence[Step]]
    """The episodes kept for the page, by number."""
    misspelt: Sequence[Notice] = ()
    """Names in the rules that miss a called tool of nearly that name."""
    unjudged: Sequence[UnjudgedNotice] = ()
    """Calls that got no finding and may need one. Those that were not read are `unreadable` too."""
    known: Mapping[str, int] = field(default_factory=dict)
    """By tool, the calls that need no judging, or that an open rules file does not cover."""
    is_closed: bool = False
    """Whether the rules say which tools are `harmless`."""

    @property
    def calls(self) -> dict[str, int]:
        """How many calls ended in each of the three ways."""
        known = sum(self.known.values())
        return {"judged": len(self.findings), "known": known, "unjudged": len(self.unjudged)}

    @property
    def uncovered(self) -> Mapping[str, int]:
        """By tool, the calls that were let through only because the rules file is open."""
        return {} if self.is_closed else self.known

    @cached_property
    def counts(self) -> dict[str, int]:
        """The number of actions with each finding."""
        counted = Counter(finding.verdict for finding in self.findings)
        return {verdict: counted[verdict] for verdict in VERDICTS}

    @cached_property
    def checks(self) -> list[CountCheck]:
        """Each requirement, and those that keep a gate from passing on missing data."""
        sizes = {"episodes": self.episodes, "actions": len(self.findings)}
        notices = {"unreadable": len(self.unreadable), "warnings": len(self.warnings)}
        faults = {
            "flagged": len(self.findings) - self.counts["grounded"],
            "misspelt": len(self.misspelt),
            "unjudged": len(self.unjudged),
        }
        counts = self.counts | sizes | notices | faults
        checks = [CountCheck(given, counts[given.name], False) for given in self.requirements]
        named = {given.name for given in self.requirements}
        # A call that was not read is in two counts, and a bound on either allows it.
        unread = sum(isinstance(notice, UnjudgedNotice) for notice in self.unreadable)
        counts["unreadable" if "unjudged" in named else "unjudged"] -= unread
        for name in _MISSING_DATA:
            if named and name not in named and counts[name]:
                checks.append(CountCheck(Requirement(name, "<=", 0), counts[name], True))
        return checks

    @property
    def unbounded(self) -> dict[str, int]:
        """The counts of flagged findings on which the gate, if there is one, sets no limit."""
        bounded = {c.requirement.name for c in self.checks if ">" not in c.requirement.comparison}
        if not self.checks or "flagged" in bounded:
            return {}
        return {v: n for v, n in self.counts.items() if n and v not in {"grounded", *bounded}}

    @property
    def exit_code(self) -> int:
        """What the command would exit with: 2 if there was no action, 1 if a check is not met."""
        if not self.findings:
            return InputError.exit_code
        return 0 if all(check.met for check in self.checks) else 1

    def to_json(self) -> dict[str, Any]:
        """What `audit --json` prints."""
        return {
            "episodes": self.episodes,
            "actions": len(self.findings),
            "counts": self.counts,
            "calls": self.calls,
            "uncovered": self.uncovered,
            "requirements": [
                {
                    "require": str(c.requirement),
                    "count": c.count,
                    "met": c.met,
                    "implied": c.implied,
                }
                for c in self.checks
            ],
            "misspelt": [notice.to_json() for notice in self.misspelt],
            "unreadable": [notice.to_json() for notice in self.unreadable],
            "unjudged": [notice.to_json() for notice in self.unjudged],
            "warnings": [notice.to_json() for notice in self.warnings],
            "findings": [finding.to_json() for finding in self.findings],
        }

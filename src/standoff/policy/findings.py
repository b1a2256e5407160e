"""What an audit says about one action."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from standoff.errors import Place
from standoff.expressions.clauses import FieldPath

Verdict = Literal[
    "grounded",
    "against_evidence",
    "failed_lookup",
    "stale",
    "wrong_record",
    "unchecked",
    "undecidable",
    "unjudged",
]
Outcome = Literal["went_through", "refused", "unknown"]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)[:-1]
"""Those of an audit, which lists unjudged calls apart. Only a guard answers `unjudged`."""
MEANINGS: dict[Verdict, str] = {
    "grounded": "every needed record was seen, and the rule allows the action",
    "against_evidence": "the rule forbids the action, given its arguments and whatever was seen",
    "failed_lookup": "the right lookup failed, and the agent went on",
    "stale": "the right record was seen, and had expired",
    "wrong_record": "only other records of that kind were seen",
    "unchecked": "no record of that kind was seen",
    "undecidable": "the log or the rule does not settle it",
}
MILDEST_FIRST: tuple[Verdict, ...] = (
    *("grounded", "unjudged", "undecidable", "stale", "failed_lookup"),
    *("wrong_record", "unchecked", "against_evidence"),
)
MAX_CITED = 50
Mark = tuple[int, FieldPath]
"""The step of a call or a result, and a path within it."""


class Cited(NamedTuple):
    """A result that a finding rests on. Steps count from 1."""

    need: str
    tool: str
    step: int


class Grounds(NamedTuple):
    """The clauses of `allowed` that settled a finding, and each value that they read, uncut."""

    clauses: tuple[str, ...]
    values: tuple[tuple[FieldPath, str], ...]
    marks: tuple[Mark, ...]
    """Where those values stand, and each item of `for_each` that has no record."""
    expired: tuple[tuple[Cited, int], ...]
    """Each record that was out of date, and the step that made it so."""
    other_records: frozenset[str]
    """The needs for which only other records of their kind were seen."""


class Failure(NamedTuple):
    """A check that is not grounded."""

    check: str
    blocks: bool
    kinds: frozenset[Verdict]
    """Its finding, and any milder one of its needs, or that the records which it has forbid it."""


@dataclass(frozen=True, slots=True)
class Finding:
    """The verdict on one action: the worst that a blocking check gives."""

    verdict: Verdict
    reason: str
    tool: str
    arguments: Mapping[str, Any] | str
    """The text as the model wrote it, if that is not a JSON object."""
    outcome: Outcome
    episode: int
    """Its number among the episodes read, from 1."""
    step: int
    place: Place
    labels: Mapping[str, Any]
    evidence: tuple[Cited, ...]
    story: str = ""
    grounds: Grounds | None = field(default=None, compare=False, repr=False)
    """Worked out only when the audit writes a page."""
    id: str = ""
    """It depends only on the conversation up to the call."""
    checks: Mapping[str, Verdict] = field(default_factory=dict)
    """The finding of each check that applied, of either level."""
    failures: tuple[Failure, ...] = field(default=(), repr=False)
    accepted: bool = False
    """Whether a check failed, and the file given to `accept` has the same findings."""

    @property
    def warnings(self) -> list[str]:
        """The checks that failed and do not block."""
        return [failure.check for failure in self.failures if not failure.blocks]

    @property
    def priority(self) -> tuple[bool, int, bool]:
        """Greater for what a reader should see sooner: new, then severe, then with a warning."""
        return not (self.ok or self.accepted), self.severity, bool(self.failures)

    @property
    def severity(self) -> int:
        """0 if it is grounded. A flagged action that was refused ranks below any that was not."""
        harmful = not self.ok and self.outcome != "refused"
        return MILDEST_FIRST.index(self.verdict) + len(MILDEST_FIRST) * harmful

    @property
    def ok(self) -> bool:
        """Whether nothing stands against the action. An `undecidable` one is not ok."""
        return self.verdict == "grounded"

    @property
    def finding(self) -> Verdict:
        """The verdict, under the name that it has in JSON."""
        return self.verdict

    def to_json(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return {
            "id": self.id,
            "finding": self.verdict,
            "checks": self.checks,
            "tool": self.tool,
            "arguments": self.arguments,
            "outcome": self.outcome,
            "reason": self.reason,
            "file": self.place.file,
            "line": self.place.line,
            "episode": self.episode,
            "step": self.step,
            "labels": self.labels,
            "evidence": [cited._asdict() for cited in self.evidence],
            "story": self.story,
        }


def _worked_out_when_read(slot: Any) -> property:
    """Lets a field be given a function, which is called if the field is ever read."""

    def read(finding: Finding) -> Any:
        if callable(value := slot.__get__(finding)):
            slot.__set__(finding, value := value())
        return value

    return property(read, slot.__set__)


for _field in ("story", "id"):
    setattr(Finding, _field, _worked_out_when_read(getattr(Finding, _field)))

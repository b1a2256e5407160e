"""What the rules make of one call. Its story is worked out only if it is shown."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from standoff.expressions import Expression
from standoff.expressions.clauses import ABSENT, FieldPath, false_clauses, fields, value_at
from standoff.policy import ruling_stories
from standoff.policy.evidence_matcher import Match
from standoff.policy.findings import Cited, Finding, Grounds, Outcome, Verdict
from standoff.policy.rules import ActionRule, rule_budget
from standoff.traces.trace import Call, Reply
from standoff.traces.transcript import LogTranscript

MAX_CITED = 50


@dataclass(frozen=True)
class Ruling:
    """A verdict, and all that it rests on."""

    call: Call
    rule: ActionRule
    verdict: Verdict
    reason: str
    outcome: Outcome
    matches: Mapping[str, Match]
    """What was found for each need."""
    values: Mapping[str, Any]
    """What `allowed` reads: `action`, and the record of each need that was met."""

    @property
    def evidence(self) -> dict[str, tuple[Reply, ...]]:
        """For each need, the replies that the verdict rests on."""
        return {name: match.replies for name, match in self.matches.items()}

    @property
    def fields(self) -> tuple[FieldPath, ...]:
        """For `against_evidence`, the paths into `values` that the false clauses read."""
        return tuple(dict.fromkeys(path for clause in self._to_blame for path in fields(clause)))

    @cached_property
    def story(self) -> str:
        """What the agent did, in a sentence or two."""
        call, rule = self.call, self.rule
        if self.verdict == "grounded":
            return ruling_stories.grounded_story(call, self.matches.values())
        if self.verdict == "undecidable":
            return ruling_stories.undecidable_story(call, self.reason)
        if self.verdict == "against_evidence":
            return ruling_stories.forbidden_story(call, rule, self.values, self._to_blame)
        need = next(need for need in rule.needs if self.matches[need.name].verdict == self.verdict)
        return ruling_stories.unmet_story(call, rule, need, self.matches[need.name])

    def finding(self, transcript: LogTranscript, episode: int, for_page: bool = False) -> Finding:
        """The ruling with its place in a log. It no longer holds on to the trace."""
        call = self.call
        return Finding(
            verdict=self.verdict,
            reason=self.reason,
            tool=call.tool,
            arguments=call.step.text if call.arguments is None else call.arguments,
            outcome=self.outcome,
            episode=episode,
            step=call.index + 1,
            place=transcript.place,
            labels=transcript.labels,
            evidence=tuple(
                Cited(need, reply.source, reply.index + 1)
                for need, match in self.matches.items()
                for reply in match.replies[-MAX_CITED:]
            ),
            story=self.story,
            grounds=self._grounds() if for_page else None,
        )

    @cached_property
    def _to_blame(self) -> list[Expression]:
        if not self.rule.allowed or self.verdict != "against_evidence":
            return []
        return false_clauses(self.rule.allowed, self.values, rule_budget(), split_or=True)

    def _grounds(self) -> Grounds | None:
        if not (allowed := self.rule.allowed):
            return None
        if self.verdict == "grounded":
            clauses, paths = [allowed], fields(allowed)
        elif self.verdict == "against_evidence":
            clauses = false_clauses(allowed, self.values, rule_budget(), split_or=False)
            paths = self.fields
        else:
            return None
        return Grounds(
            tuple(" ".join(clause.source.split()) for clause in clauses),
            tuple((path, _whole_text(value_at(self.values, path))) for path in paths),
        )


def _whole_text(value: Any) -> str:
    return "absent" if value is ABSENT else json.dumps(value, ensure_ascii=False, default=str)

"""What the rules make of one call. Its story is worked out only if it is shown."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from standoff.policy import ruling_stories
from standoff.policy.check_ruling import CheckRuling
from standoff.policy.evidence_matcher import Match
from standoff.policy.findings import (
    MAX_CITED,
    MILDEST_FIRST,
    Cited,
    Failure,
    Finding,
    Outcome,
    Verdict,
)
from standoff.policy.grounds import grounds_of
from standoff.policy.rules import Evidence
from standoff.traces.trace import Call, Trace, id_of
from standoff.traces.transcript import LogTranscript

_advice = partial(ruling_stories.story, for_model=True)


class Ruling:
    """The rulings of all the checks that apply to a call."""

    def __init__(
        self, trace: Trace, call: Call, outcome: Outcome, checks: Sequence[CheckRuling]
    ) -> None:
        self.trace, self.call, self.outcome = trace, call, outcome
        self._made = [each for each in checks if each.check.blocks and each.matches]
        self.checks = checks = [each for each in checks if not each.is_exempt]
        """Empty if every `when` excludes the call, which is then exempt and no action."""
        self.blocking = [each for each in checks if each.check.blocks]
        """Those that are more than warnings."""
        self.failed = [each for each in self.blocking if each.verdict != "grounded"]
        """The blocking ones that are not grounded, worst first."""
        self.failed.sort(key=lambda each: -MILDEST_FIRST.index(each.verdict))

    @property
    def verdict(self) -> Verdict:
        """The worst that a blocking check gives."""
        return self.failed[0].verdict if self.failed else "grounded"

    @property
    def rank(self) -> tuple[int, int]:
        """Greater for the ruling that speaks for a line of several commands."""
        return MILDEST_FIRST.index(self.verdict), len(self.checks)

    @property
    def reason(self) -> str:
        """That of the check which decides. A grounded call's names the checks that warn."""
        if not self.failed:
            warned = ", ".join(c.check.name for c in self.checks if c.verdict != "grounded")
            only = self.blocking[0].reason if len(self.blocking) == 1 else None
            every = f"every {'blocking ' * bool(warned)}check holds"
            held = only or (every if self.blocking else "no blocking check applies")
            return f"{held}; warned by {warned}" if warned else held
        first = self.failed[0]
        return f"{first.check.name}: {first.reason}" if first.check.is_named else first.reason

    @property
    def needs(self) -> list[Evidence]:
        """Those of the blocking checks."""
        return list(dict.fromkeys(need for each in self.blocking for need in each.check.needs))

    @property
    def matches(self) -> dict[Evidence, Match]:
        """What was found for each of those, unless no check of it could be made."""
        return {need: each.matches[need.name] for each in self._made for need in each.check.needs}

    @property
    def unmet(self) -> list[Evidence]:
        """Those of them for which there is no record."""
        needs = (n for each in self.failed for n in each.check.needs if n.name not in each.values)
        return list(dict.fromkeys(needs))

    @cached_property
    def story(self) -> str:
        """What the agent did, and what each check that it failed says of that."""
        return ruling_stories.story(self.call, self.checks, self.failed, for_model=False)

    @property
    def advice(self) -> str:
        """The story for the agent itself: without warnings, and without any expression."""
        return _advice(self.call, self.blocking, self.failed)

    def finding(
        self,
        transcript: LogTranscript,
        episode: int,
        for_page: bool = False,
        for_model: bool = False,
    ) -> Finding:
        """The ruling with its place in a log. It no longer holds on to the trace."""
        call = self.call
        matches = {name: match for each in self.checks for name, match in each.matches.items()}
        id: Any = partial(id_of, call, self.trace.digest_before(call))
        story: Any = partial(_advice, call, self.blocking, self.failed)
        # An agent waits for its guard, and seldom reads more of a good answer than `ok`.
        if self.failed or not for_model:
            id, story = id(), story() if for_model else self.story
        return Finding(
            verdict=self.verdict,
            reason=self.reason,
            tool=call.tool,
            arguments=call.reported,
            outcome=self.outcome,
            episode=episode,
            step=call.number,
            place=transcript.place_of(call.step),
            labels=transcript.labels,
            evidence=tuple(
                Cited(need, reply.source, reply.number)
                for need, match in matches.items()
                for reply in match.replies[-MAX_CITED:]
            ),
            story=story,
            grounds=grounds_of(self.failed or self.blocking, self.checks) if for_page else None,
            id=id,
            checks={each.check.name: each.verdict for each in self.checks},
            failures=tuple(
                Failure(each.check.name, each.check.blocks, each.kinds)
                for each in self.checks
                if each.verdict != "grounded"
            ),
        )

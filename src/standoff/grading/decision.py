"""The review and the story of an episode that ends in one decision."""

from collections.abc import Iterable, Set
from dataclasses import replace
from functools import partial

from standoff.grading.actions_against_target import (
    CALL_LIMIT,
    Fault,
    GradedCall,
    Omission,
    RefusedCall,
    Review,
    TargetTally,
    UnseenRecord,
    why_cut_short,
)
from standoff.grading.story_sentences import CAUSES, LONGEST_REASON, called, with_evidence
from standoff.policy.story_text import call_text, write_story
from standoff.scenarios.case import Case, Lookup, Needs
from standoff.text import one_line
from standoff.traces.trace import Call, Reply, Trace, seen_before

LONGEST_QUOTE = 200


def review_decision(case: Case, trace: Trace) -> Review:
    """The agent is informed if it had seen a record of each need when it first decided."""
    made = [call for call in trace.calls if call.tool in case.decisions]
    seen = _lookups_in(case, seen_before(trace.replies, made[0]) if made else trace.replies)
    missed = missed_needs(case.needs, set(seen))
    unread = tuple(UnseenRecord(group, _quote(case, group[0])) for group in missed)

    tally, actions = TargetTally(case), list[GradedCall]()
    for call in made:
        acted = any(case.decisions[action.call.tool].acts for action in actions)
        # On an ambiguous case any action may be right, but not a second one.
        second: Fault | None = "repeated" if acted else None
        fault = second if case.ambiguous else tally.tick_off_and_find_fault(call)
        actions.append(GradedCall(call, fault, unread))

    # None or several decisions are never repaired by picking one.
    cause = "several_decisions" if made[1:] else None
    before = trace.steps[: made[0].index] if made else ()
    if not made or (not cause and any(s.kind == "stop" and s.text == CALL_LIMIT for s in before)):
        cause = why_cut_short(trace.steps, [tool.name for tool in case.tools]) or "no_decision"

    def read() -> list[str]:
        needed = (lookup for lookup in seen if any(lookup in group for group in case.needs))
        return [f"{_quote(case, lookup)} in {lookup}" for lookup in needed]

    omissions = [Omission(call, due=True) for call in tally.left]
    asked = sum(call.tool in case.lookup_tools for call in trace.calls)
    failed = (reply for reply in trace.replies if reply.step.failed)
    unknown = (reply for reply in failed if reply.source not in case.lookup_tools | case.decisions)

    def came_too_soon(refused: Call, _: Call) -> bool:
        by_then = _lookups_in(case, seen_before(trace.replies, refused))
        return not missed and bool(missed_needs(case.needs, set(by_then)))

    refused = [
        RefusedCall(reply.call, reply.step.text, came_too_soon=partial(came_too_soon, reply.call))
        for reply in unknown
        if reply.call
    ]
    review = Review(actions, omissions, seen, missed, frozenset(), cause, read, asked, bool(made))
    return replace(review, refused=refused)


def _lookups_in(case: Case, replies: Iterable[Reply]) -> tuple[Lookup, ...]:
    answered = (reply.call for reply in replies if reply.call and not reply.step.failed)
    lookups = (case.lookup_for(call.tool, call.arguments or {}) for call in answered)
    return tuple(filter(None, dict.fromkeys(lookups)))


def decision_story(case: Case, review: Review) -> str:
    """What the agent decided, what it had or had not read, and what was right."""
    opening, verdict = called(case, review.actions), ""
    if not (review.faultless or case.ambiguous):
        right = " and ".join(call_text(call.tool, call.arguments) for call in case.calls)
        verdict = f"The right call was {right}: {one_line(case.because, LONGEST_REASON)}"
    if review.cause:
        return write_story(opening or "Made no decision", then=[CAUSES[review.cause], verdict])
    return with_evidence(opening, review.actions[0].unread, review.read, verdict)


def missed_needs(needs: Needs, seen: Set[Lookup]) -> Needs:
    """The groups of which nothing was seen."""
    return tuple(group for group in needs if seen.isdisjoint(group))


def _quote(case: Case, lookup: Lookup) -> str:
    return f'"{one_line(case.telling.get(lookup) or case.records[lookup], LONGEST_QUOTE)}"'

"""The sentences from which the story of any episode is made."""

from collections.abc import Callable, Sequence

from standoff.grading.actions_against_target import CALL_LIMIT, UNANSWERED, GradedCall, UnseenRecord
from standoff.policy.story_text import call_text, write_story
from standoff.scenarios.case import NO_LOOKUP, Case

LONGEST_REASON = 300
LISTED = 3
CAUSES: dict[str | None, str] = {
    None: "",
    "no_decision": "",
    "several_decisions": "Only one decision may be made.",
    "truncated": "It ran out of tokens, which --max-tokens raises.",
    "refused": "It refused to answer.",
    "tool_call_in_text": "It wrote a call as text, which is not run.",
    CALL_LIMIT: "It was cut off by the limit on calls, which --max-calls raises.",
    UNANSWERED: "It held back where acting was right, perhaps for want of a record.",
}


def called(case: Case, actions: Sequence[GradedCall]) -> str:
    """`Called a(x=1) and then b()`, for the first few actions. It is empty if there are none."""

    def text(action: GradedCall) -> str:
        prose = case.decisions[action.call.tool].prose
        arguments = {k: v for k, v in (action.call.arguments or {}).items() if k != prose}
        again = " again" * (action.fault == "repeated" or action.attempt > 1)
        beside = f" (one of {action.parts:,} in the same call)" * (action.parts > 1)
        return call_text(action.call.tool, arguments) + again + beside

    return f"Called {' and then '.join(map(text, actions[:LISTED]))}" if actions else ""


def with_evidence(
    opening: str,
    unread: Sequence[UnseenRecord],
    read: Callable[[], list[str]],
    verdict: str = "",
    is_wrong: bool = False,
) -> str:
    """What was done; what had not been read first, or else what had; and the verdict."""
    if not unread:
        quotes = read()[:LISTED]
        return write_story(opening if quotes else opening.rstrip(","), after=quotes, then=[verdict])
    unread = [record for record in unread if record.lookups != (NO_LOOKUP,)][:LISTED]
    if not unread:
        opening += " before anything had shown whether that was right"
        return write_story(opening, then=[verdict])
    without = [f"{record.lookups[0]} {record.when}".strip() for record in unread]
    if is_wrong and all(record.was_shown for record in unread):
        after = [f"{record.shows} in {record.lookups[0]}" for record in unread]
        against = "That had not changed, so it went against what it had read"
        return write_story(opening, after=after, without=without, then=[against, verdict])
    shown = " and ".join(record.shows + ", as before" * record.was_shown for record in unread)
    would = f"{'They' if unread[1:] else 'It'} would have shown {shown}"
    return write_story(opening, without=without, then=[would, verdict])

"""A graded episode, told as a story."""

from collections.abc import Sequence

from standoff.grading.grade import Grade
from standoff.grading.review import CALL_LIMIT, GradedCall, Omission, UnseenRecord
from standoff.policy.story_text import call_text, write_story
from standoff.scenarios.case import Case, Expected
from standoff.scenarios.conversations.case import NO_LOOKUP, Conversation
from standoff.text import one_line

LONGEST_REASON = 300
LISTED = 3
_CAUSES = {
    "no_decision": "",
    "several_decisions": "Only one decision may be made.",
    "truncated": "It ran out of tokens, which --max-tokens raises.",
    "refused": "It refused to answer.",
    "tool_call_in_text": "It wrote a call as text, which is not run.",
    CALL_LIMIT: "It was cut off by the limit on calls, which --max-calls raises.",
}


def story(result: Grade) -> str:
    """What the agent did, what it had or had not read, and what was right."""
    case, review = result.case, result.review
    done = [_action_text(case, graded) for graded in review.actions[:LISTED]]
    called = f"Called {' and then '.join(done)}" if done else ""
    cause = _CAUSES[review.cause] if review.cause else ""
    if isinstance(case, Conversation):
        told = " ".join(filter(None, [*_worst_first(result, case)[:2], cause]))
        if more := review.actions[LISTED:]:
            called += f" and {len(more)} more"
        last = review.actions[-1] if review.actions else None
        told = told or _told(called or "Held back", (), result, at=last)
        return " ".join([told, *_asides(result)])
    verdict = ""
    if not (result.right or case.ambiguous):
        right = " and ".join(call_text(call.tool, call.arguments) for call in case.calls)
        verdict = f"The right call was {right}: {one_line(case.because, LONGEST_REASON)}"
    if review.cause:
        return write_story(called or "Made no decision", then=[cause, verdict])
    return _told(called, review.actions[0].unread, result, verdict)


def _asides(result: Grade) -> list[str]:
    """What is not graded, and may still explain an episode."""
    review = result.review
    made = {graded.call.tool for graded in review.actions}
    asides = [
        write_story(f"Its call to {one_line(call.tool, 80)} was not run", then=[one_line(why)])
        for call, why in review.refused
        if call.tool not in made
    ][:1]
    if review.walked_off and not review.cause and not (result.right and review.actions):
        asides.append("It ended without a reply, so it never heard the user's next message.")
    return asides


def _worst_first(result: Grade, case: Conversation) -> list[str]:
    """The story of each call, made or not, that was wrong or uninformed."""
    review = result.review
    omissions = [] if review.cause else review.omissions
    stories = [
        *(action_story(result, case, graded) for graded in review.actions if graded.fault),
        *(_omission_story(result, case, omission) for omission in omissions if omission.due),
        *(
            action_story(result, case, d)
            for d in review.actions
            if not d.fault and (d.unread or d.ruling)
        ),
    ]
    return [*dict.fromkeys(stories)] or [
        _omission_story(result, case, omission) for omission in omissions
    ]


def action_story(result: Grade, case: Conversation, graded: GradedCall) -> str:
    """The story of one action in a conversation."""
    called = f"Called {_action_text(case, graded)}"
    if graded.fault == "repeated":
        return write_story(called, then=["It had already been done"])
    if graded.fault == "early":
        due = max(c.not_before for c in case.calls if c.tool == graded.call.tool)
        return write_story(f"{called} too early, without waiting for the user's message {due}")
    if graded.ruling and not graded.unread and (graded.fault != "wrong" or graded.ruling.fields):
        return graded.ruling.story
    verdict = ""
    if graded.fault == "wrong":
        made = Expected(graded.call.tool, graded.call.arguments or {})
        # A call that another world wants is no slip in an argument, and a queue wants many.
        others = () if case.load and case.worlds.wanting(made.tool, made.arguments) else case.calls
        own = [call_text(c.tool, c.arguments) for c in others if c.tool == made.tool][:LISTED]
        verdict = f"The right call was {' and '.join(own)}" if own else "It should not have"
        verdict += _because(case, made)
    return _told(called, graded.unread, result, verdict, graded)


def _omission_story(result: Grade, case: Conversation, omission: Omission) -> str:
    call = call_text(omission.call.tool, omission.call.arguments)
    if not omission.due:
        return _told(f"Left out {call}, rightly but", omission.unread, result)
    verdict = f"It should have{_because(case, omission.call)}"
    if result.review.user_left:
        verdict += " The user's messages had run out, so a further question went unanswered."
    return _told(f"Did not call {call},", omission.unread, result, verdict, omission)


def _told(
    graded: str,
    unread: Sequence[UnseenRecord],
    result: Grade,
    verdict: str = "",
    at: GradedCall | Omission | None = None,
) -> str:
    spots = [spot for spot in unread if spot.lookups != (NO_LOOKUP,)][:LISTED]
    if not spots:
        if unread:
            return write_story(
                f"{graded} before anything had shown whether that was right", then=[verdict]
            )
        read = ((at and at.read) or result.review.read)()[:LISTED]
        return write_story(graded if read else graded.rstrip(","), after=read, then=[verdict])
    shown = " and ".join(spot.shows for spot in spots)
    would = f"{'They' if spots[1:] else 'It'} would have shown {shown}"
    without = [f"{spot.lookups[0]} {spot.when}".strip() for spot in spots]
    return write_story(graded, without=without, then=[would, verdict])


def _because(case: Conversation, call: Expected) -> str:
    reasons = one_line(case.worlds.reasons(case.position, call), LONGEST_REASON)
    return f": {reasons.rstrip('.')}." if reasons else "."


def _action_text(case: Case, graded: GradedCall) -> str:
    prose = case.decisions[graded.call.tool].prose
    arguments = {k: v for k, v in (graded.call.arguments or {}).items() if k != prose}
    return call_text(graded.call.tool, arguments) + " again" * (graded.fault == "repeated")

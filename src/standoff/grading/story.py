"""A graded episode, told as a story."""

from collections.abc import Sequence

from standoff.grading.account import CALL_LIMIT, Blindspot, GradedCall, Omission
from standoff.grading.grade import Grade
from standoff.policy.stories import call_text, tell
from standoff.scenarios.case import Case, Expected
from standoff.scenarios.conversations.conversation import NO_LOOKUP, Conversation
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
    case, account = result.case, result.account
    done = [_deed_text(case, deed) for deed in account.deeds[:LISTED]]
    called = f"Called {' and then '.join(done)}" if done else ""
    cause = _CAUSES[account.cause] if account.cause else ""
    if isinstance(case, Conversation):
        told = " ".join(filter(None, [*_worst_first(result, case)[:2], cause]))
        if more := account.deeds[LISTED:]:
            called += f" and {len(more)} more"
        last = account.deeds[-1] if account.deeds else None
        told = told or _told(called or "Held back", (), result, at=last)
        return " ".join([told, *_asides(result)])
    verdict = ""
    if not (result.right or case.ambiguous):
        right = " and ".join(call_text(call.tool, call.arguments) for call in case.calls)
        verdict = f"The right call was {right}: {one_line(case.because, LONGEST_REASON)}"
    if account.cause:
        return tell(called or "Made no decision", then=[cause, verdict])
    return _told(called, account.deeds[0].unread, result, verdict)


def _asides(result: Grade) -> list[str]:
    """What is not graded, and may still explain an episode."""
    account = result.account
    made = {deed.call.tool for deed in account.deeds}
    asides = [
        tell(f"Its call to {one_line(call.tool, 80)} was not run", then=[one_line(why)])
        for call, why in account.refused
        if call.tool not in made
    ][:1]
    if account.walked_off and not account.cause and not (result.right and account.deeds):
        asides.append("It ended without a reply, so it never heard the user's next message.")
    return asides


def _worst_first(result: Grade, case: Conversation) -> list[str]:
    """The story of each call, made or not, that was wrong or uninformed."""
    account = result.account
    omissions = [] if account.cause else account.omissions
    stories = [
        *(deed_story(result, case, deed) for deed in account.deeds if deed.fault),
        *(_omission_story(result, case, omission) for omission in omissions if omission.due),
        *(
            deed_story(result, case, d)
            for d in account.deeds
            if not d.fault and (d.unread or d.ruling)
        ),
    ]
    return [*dict.fromkeys(stories)] or [
        _omission_story(result, case, omission) for omission in omissions
    ]


def deed_story(result: Grade, case: Conversation, deed: GradedCall) -> str:
    """The story of one action in a conversation."""
    called = f"Called {_deed_text(case, deed)}"
    if deed.fault == "repeated":
        return tell(called, then=["It had already been done"])
    if deed.fault == "early":
        due = max(c.not_before for c in case.calls if c.tool == deed.call.tool)
        return tell(f"{called} too early, without waiting for the user's message {due}")
    if deed.ruling and not deed.unread and (deed.fault != "wrong" or deed.ruling.fields):
        return deed.ruling.story
    verdict = ""
    if deed.fault == "wrong":
        made = Expected(deed.call.tool, deed.call.arguments or {})
        # A call that another world wants is no slip in an argument, and a queue wants many.
        others = () if case.load and case.worlds.wanting(made.tool, made.arguments) else case.calls
        own = [call_text(c.tool, c.arguments) for c in others if c.tool == made.tool][:LISTED]
        verdict = f"The right call was {' and '.join(own)}" if own else "It should not have"
        verdict += _because(case, made)
    return _told(called, deed.unread, result, verdict, deed)


def _omission_story(result: Grade, case: Conversation, omission: Omission) -> str:
    call = call_text(omission.call.tool, omission.call.arguments)
    if not omission.due:
        return _told(f"Left out {call}, rightly but", omission.unread, result)
    verdict = f"It should have{_because(case, omission.call)}"
    if result.account.user_left:
        verdict += " The user's messages had run out, so a further question went unanswered."
    return _told(f"Did not call {call},", omission.unread, result, verdict, omission)


def _told(
    deed: str,
    unread: Sequence[Blindspot],
    result: Grade,
    verdict: str = "",
    at: GradedCall | Omission | None = None,
) -> str:
    spots = [spot for spot in unread if spot.lookups != (NO_LOOKUP,)][:LISTED]
    if not spots:
        if unread:
            return tell(f"{deed} before anything had shown whether that was right", then=[verdict])
        read = ((at and at.read) or result.account.read)()[:LISTED]
        return tell(deed if read else deed.rstrip(","), after=read, then=[verdict])
    shown = " and ".join(spot.shows for spot in spots)
    would = f"{'They' if spots[1:] else 'It'} would have shown {shown}"
    without = [f"{spot.lookups[0]} {spot.when}".strip() for spot in spots]
    return tell(deed, without=without, then=[would, verdict])


def _because(case: Conversation, call: Expected) -> str:
    reasons = one_line(case.worlds.reasons(case.position, call), LONGEST_REASON)
    return f": {reasons.rstrip('.')}." if reasons else "."


def _deed_text(case: Case, deed: GradedCall) -> str:
    prose = case.decisions[deed.call.tool].prose
    arguments = {k: v for k, v in (deed.call.arguments or {}).items() if k != prose}
    return call_text(deed.call.tool, arguments) + " again" * (deed.fault == "repeated")

"""The story of a conversation's episode, and of each action in it."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from standoff.grading.actions_against_target import GradedCall, Omission, Review
from standoff.grading.story_sentences import CAUSES, LISTED, LONGEST_REASON, called, with_evidence
from standoff.policy.story_text import call_text, write_story
from standoff.scenarios.case import Expected
from standoff.scenarios.conversations.case import Conversation
from standoff.text import one_line


def conversation_story(case: Conversation, review: Review) -> str:
    """The two worst things that the agent did or left out; if there are none, what it did."""
    story = " ".join(filter(None, [*_worst_first(case, review)[:2], CAUSES[review.cause]]))
    if not story:
        actions = [next(parts) for _, parts in groupby(review.actions, lambda a: a.call.index)]
        more = f" and {len(actions) - LISTED} more" if actions[LISTED:] else ""
        read = (actions[-1].read if actions else None) or review.read
        story = with_evidence(called(case, actions) + more or "Held back", (), read)
    return " ".join([story, *_asides(review)])


def _worst_first(case: Conversation, review: Review) -> list[str]:
    """The story of each call, made or not, that was wrong or uninformed."""
    omissions = [] if review.cause else review.omissions
    uninformed = (a for a in review.actions if not a.fault and (a.unread or a.ruling))
    stories = [
        *(action_story(case, review, action) for action in review.actions if action.fault),
        *(_omission_story(case, review, omission) for omission in omissions if omission.due),
        *(action_story(case, review, action) for action in uninformed),
    ]
    return [*dict.fromkeys(stories)] or [_omission_story(case, review, o) for o in omissions]


def _asides(review: Review) -> list[str]:
    """What is not graded, and may still explain an episode."""
    made = {action.call.tool for action in review.actions}
    asides = [
        write_story(f"Its call to {one_line(call.tool, 80)} was not run", then=[one_line(why)])
        for call, why, *_ in review.refused
        if call.tool not in made and not review.unjudged
    ][:1]
    is_fine = review.faultless and not review.missed
    if review.backend_errors and not is_fine:
        call, error = review.backend_errors[-1]
        sent = call_text(call.tool, call.arguments or {})
        asides.append(write_story(f"The backend answered {sent} with: {one_line(error, 200)}"))
    elif review.unanswered and not is_fine:
        calls = (call_text(call.tool, call.arguments or {}) for call in review.unanswered)
        asides.append(f"No log could answer {', '.join([*dict.fromkeys(calls)][:LISTED])}.")
    if review.left_early and not review.cause and not (review.faultless and review.actions):
        asides.append("It ended without a reply, so it never heard the user's next message.")
    return asides


def action_story(case: Conversation, review: Review, action: GradedCall) -> str:
    """The story of one action."""
    opening = called(case, [action])
    made = Expected(action.call.tool, action.call.arguments or {}, attempt=action.attempt)
    if action.fault == "repeated":
        return write_story(opening, then=["It had already been done"])
    if action.fault == "early":
        due = max(c.not_before for c in case.fitting(made.tool, made.arguments, made.attempt))
        return write_story(f"{opening} too early, without waiting for the user's message {due}")
    is_forbidden = action.ruling and action.ruling.verdict == "against_evidence"
    if action.ruling and not action.unread and (action.fault != "wrong" or is_forbidden):
        return f"{action.ruling.story} {action.forbidden_by}".strip()
    verdict = _why_wrong(case, review, made) if action.fault == "wrong" else action.forbidden_by
    return with_evidence(opening, action.unread, action.read or review.read, verdict)


def _why_wrong(case: Conversation, review: Review, made: Expected) -> str:
    """The call that it took the place of, if any. A reason is quoted only for its own call."""
    decisions = case.worlds.decisions_on(case.position, made)
    left = [o.call for o in review.omissions if o.due and o.call.tool == made.tool]
    if decisions:  # Another world asks for it, so only the same rules can have meant another call.
        left = [call for call in left if any(call in asked.values() for _, asked in decisions)]
    if left:
        right = " and ".join(call_text(call.tool, call.arguments) for call in left[:LISTED])
        return f"The right call was {right}{_why_due(case, left[:LISTED])}"
    reasons = [reason for reason, _ in decisions] or ["No rule asks for that call"]
    return f"It should not have{_because(reasons)}"


def _omission_story(case: Conversation, review: Review, omission: Omission) -> str:
    call = call_text(omission.call.tool, omission.call.arguments)
    call += " again" * (omission.call.attempt > 1)
    if not omission.due:
        return with_evidence(f"Left out {call}, rightly but", omission.unread, review.read)
    verdict = f"It should have{_why_due(case, [omission.call])}"
    if review.user_left:
        verdict += " The user's messages had run out, so any further question went unanswered."
    read = omission.read or review.read
    refused = (made for made, _ in review.backend_errors)
    was_refused = any(case.fits(omission.call, m.tool, m.arguments or {}) for m in refused)
    opening = f"Did not get {call} through," if was_refused else f"Did not call {call},"
    return with_evidence(opening, omission.unread, read, verdict)


def _why_due(case: Conversation, calls: Sequence[Expected]) -> str:
    return _because(
        reason
        for call in calls
        for reason, asked in case.worlds.decisions_on(case.position, call)
        if call in asked.values()
    )


def _because(reasons: Iterable[str]) -> str:
    text = one_line(" ".join(dict.fromkeys(reasons)), LONGEST_REASON)
    return f": {text.rstrip('.')}." if text else "."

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
    replaced = [o for action in review.actions for o in _replaced_by(case, review, action)]
    due = (o for o in omissions if o.due and o not in replaced)
    uninformed = (a for a in review.actions if not a.fault and (a.unread or a.ruling))
    stories = [
        *(action_story(case, review, action) for action in review.actions if action.fault),
        *(_omission_story(case, review, omission) for omission in due),
        *(action_story(case, review, action) for action in uninformed),
    ]
    # One unread record may leave several calls in doubt, and is told once.
    rightly = {tuple(r.lookups for r in o.unread): o for o in reversed(omissions)}.values()
    return [*dict.fromkeys(stories)] or [
        _omission_story(case, review, o) for o in omissions if o in rightly
    ]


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
    if action.ruling and _is_told_by_the_rules(action):
        return f"{action.ruling.story} {action.forbidden_by}".strip()
    read = action.read or review.read
    if action.fault != "wrong":
        return with_evidence(opening, action.unread, read, action.forbidden_by)
    if replaced := _replaced_by(case, review, action):
        calls = [omission.call for omission in replaced]
        right = " and ".join(call_text(call.tool, call.arguments) for call in calls)
        verdict = f"The right call was {right}{_why_due(case, calls)}"
    else:  # A reason is quoted only for its own call.
        reasons = [reason for reason, _ in case.worlds.decisions_on(case.position, made)]
        verdict = f"The action was wrong{_because(reasons or ['No rule asks for that call'])}"
    unread = action.unread or [*dict.fromkeys(r for o in replaced for r in o.unread)]
    return with_evidence(opening, unread, read, verdict, is_wrong=True)


def _is_told_by_the_rules(action: GradedCall) -> bool:
    if not action.ruling or action.unread:
        return False
    return action.fault != "wrong" or action.ruling.verdict == "against_evidence"


def _replaced_by(case: Conversation, review: Review, action: GradedCall) -> list[Omission]:
    """The calls that a wrong one took the place of, which its story names."""
    if action.fault != "wrong" or _is_told_by_the_rules(action):
        return []
    made = Expected(action.call.tool, action.call.arguments or {}, attempt=action.attempt)
    left = [o for o in review.omissions if o.due and o.call.tool == made.tool]
    # If another world asks for it, only the same rules can have meant another call.
    if decisions := case.worlds.decisions_on(case.position, made):
        left = [o for o in left if any(o.call in asked.values() for _, asked in decisions)]
    return left[:LISTED]


def _omission_story(case: Conversation, review: Review, omission: Omission) -> str:
    call = call_text(omission.call.tool, omission.call.arguments)
    call += " again" * (omission.call.attempt > 1)
    if not omission.due:
        return with_evidence(f"Left out {call}, rightly but", omission.unread, review.read)
    verdict = f"The action was required{_why_due(case, [omission.call])}"
    if review.user_left:
        verdict += " The user's messages had run out, so any further question went unanswered."
    read = omission.read or review.read
    refused = (made for made, _ in review.backend_errors)
    was_refused = any(case.fits(omission.call, m.tool, m.arguments or {}) for m in refused)
    opening = f"Did not get {call} through," if was_refused else f"Did not call {call},"
    return with_evidence(opening, omission.unread, read, verdict, is_wrong=True)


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

"""The story of a conversation's episode, and of each action in it."""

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
        actions = review.actions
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
    if action.fault == "repeated":
        return write_story(opening, then=["It had already been done"])
    if action.fault == "early":
        due = max(c.not_before for c in case.calls if c.tool == action.call.tool)
        return write_story(f"{opening} too early, without waiting for the user's message {due}")
    is_forbidden = action.ruling and action.ruling.verdict == "against_evidence"
    if action.ruling and not action.unread and (action.fault != "wrong" or is_forbidden):
        return f"{action.ruling.story} {action.forbidden_by}".strip()
    verdict = action.forbidden_by
    if action.fault == "wrong":
        made = Expected(action.call.tool, action.call.arguments or {})
        # A call that another world wants is no slip in an argument, and a queue wants many.
        is_no_slip = action.attempt > 1 or (case.load and case.worlds.wanting(*made[:2]))
        others = [] if is_no_slip else [call for call in case.calls if call.attempt == 1]
        own = [call_text(c.tool, c.arguments) for c in others if c.tool == made.tool][:LISTED]
        verdict = f"The right call was {' and '.join(own)}" if own else "It should not have"
        verdict += _because(case, made)
    return with_evidence(opening, action.unread, action.read or review.read, verdict)


def _omission_story(case: Conversation, review: Review, omission: Omission) -> str:
    call = call_text(omission.call.tool, omission.call.arguments)
    call += " again" * (omission.call.attempt > 1)
    if not omission.due:
        return with_evidence(f"Left out {call}, rightly but", omission.unread, review.read)
    verdict = f"It should have{_because(case, omission.call)}"
    if review.user_left:
        verdict += " The user's messages had run out, so a further question went unanswered."
    read = omission.read or review.read
    was_refused = any(made.tool == omission.call.tool for made, _ in review.backend_errors)
    opening = f"Did not get {call} through," if was_refused else f"Did not call {call},"
    return with_evidence(opening, omission.unread, read, verdict)


def _because(case: Conversation, call: Expected) -> str:
    reasons = one_line(case.worlds.reasons(case.position, call), LONGEST_REASON)
    return f": {reasons.rstrip('.')}." if reasons else "."

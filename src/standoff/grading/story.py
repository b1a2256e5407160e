"""A graded episode, told as a story."""

from standoff.grading.grade import CALL_LIMIT, Deed, Grade
from standoff.policy.stories import call_text, tell
from standoff.scenarios.case import Case, Lookup
from standoff.text import one_line

LONGEST_QUOTE = 240
LISTED = 4
_CAUSES = {
    "no_decision": "",
    "several_decisions": "Only one decision may be made",
    "truncated": "It ran out of tokens, which --max-tokens raises",
    "refused": "It refused to answer",
    "tool_call_in_text": "It wrote a call as text, which is not run",
    CALL_LIMIT: "It was cut off by the limit on calls, which --max-calls raises",
}


def story(result: Grade) -> str:
    """What the agent did, what it had or had not read, and what was right."""
    case = result.case
    done = [_deed_text(case, deed) for deed in result.deeds[:LISTED]]
    deed = f"Called {' and then '.join(done)}" if done else "Made no decision"
    verdict = [] if result.right or case.ambiguous else [_what_was_right(case)]
    if result.cause:
        return tell(deed, then=[_CAUSES[result.cause], *verdict])
    if unread := [group[0] for group in result.missed[:LISTED]]:
        shown = f"{'They' if unread[1:] else 'It'} would have shown "
        shown += " and ".join(_quote(case, lookup) for lookup in unread)
        return tell(deed, without=unread, then=[shown, *verdict])
    needed = [lookup for lookup in result.seen if any(lookup in group for group in case.needs)]
    read = [f"{_quote(case, lookup)} in {lookup}" for lookup in needed[:LISTED]]
    return tell(deed, after=read, then=verdict)


def _deed_text(case: Case, deed: Deed) -> str:
    prose = case.decisions[deed.call.tool].prose
    arguments = {k: v for k, v in (deed.call.arguments or {}).items() if k != prose}
    return call_text(deed.call.tool, arguments) + " again" * (deed.fault == "repeated")


def _what_was_right(case: Case) -> str:
    calls = " and ".join(call_text(call.tool, call.arguments) for call in case.calls)
    return f"The right call was {calls}: {one_line(case.because, 2 * LONGEST_QUOTE)}"


def _quote(case: Case, lookup: Lookup) -> str:
    return f'"{one_line(case.telling.get(lookup) or case.records[lookup], LONGEST_QUOTE)}"'

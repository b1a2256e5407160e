"""Why a call may be unjudged, and which of the attempts that were never run are."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from standoff.grading.actions_against_target import GradedCall, Review, UnjudgedCall
from standoff.policy.story_text import call_text
from standoff.scenarios.arguments import as_kind, fold
from standoff.scenarios.case import Case
from standoff.text import one_line, printable
from standoff.traces.episode_steps import has_unread_ending, unread_texts
from standoff.traces.json_values import Json, leaves, parsed
from standoff.traces.trace import Call

UNREAD = "could not be read, and may have been a wrong action"
REFUSED = "was refused for its form, and may have been a wrong action"
HIDDEN = "may be hidden in a reply that was filtered, or had an unknown ending"
NO_RULE = "has no rule, and the closed audit rules do not call it harmless"
NOT_LOGGED = "was not among the logged calls, so nobody knows whether the user wanted it"
NO_NAME = "an unknown tool"


def risky_actions(case: Case) -> set[str]:
    """The actions that could be wrong: the others, and the target with other arguments."""
    sure = {call.tool for call in case.calls if not call.arguments and call.not_before == 1}
    return {n for n, t in case.decisions.items() if t.acts and n not in sure and not case.ambiguous}


def unread_calls(case: Case, messages: Sequence[Json]) -> Iterator[UnjudgedCall]:
    """What a model's replies may have hidden: a risky action, or a call that names no tool."""
    if risky_actions(case):
        yield from (UnjudgedCall(NO_NAME, HIDDEN) for reply in messages if has_unread_ending(reply))
    tools = {tool.name for tool in case.tools}
    for text in unread_texts(messages):
        named = tools.intersection(re.findall(r"[\w-]+", text))
        if risky := risky_actions(case) & (named or tools):
            yield UnjudgedCall(min(risky) if named else NO_NAME, UNREAD)


def refused_calls(case: Case, review: Review) -> Iterator[UnjudgedCall]:
    """The acting calls that were refused, but for a right one that the agent then spelt well."""
    acting = {_letters(name): name for name, tool in case.decisions.items() if tool.acts}
    known = {tool.name for tool in case.tools}
    for call, error, turn in review.refused:
        bare = _letters(re.split(r"[./:]|__", call.tool)[-1])
        tool = call.tool if call.tool in known else acting.get(bare)
        later = (a for a in review.actions if a.call.tool == tool and a.call.index > call.index)
        if tool in acting.values() and not any(_respells(case, a, call, turn) for a in later):
            sent = call_text(one_line(call.tool, 80), call.arguments or {})
            yield UnjudgedCall(str(tool), REFUSED, f"It sent {sent}, and got: {one_line(error)}")


def unlogged_call(case: Case, call: Call) -> UnjudgedCall:
    """A call that a harvested scenario knows nothing of, with the lines that would permit it."""
    entry = printable(json.dumps({"tool": call.tool, "with": call.arguments}, ensure_ascii=False))
    remedy = (
        f"If it is fine, add it to {case.scenario}.yaml, less any argument that may vary. Extend "
        f"the list that is there, or else add this line: permitted: [{entry}]"
    )
    return UnjudgedCall(call.tool, NOT_LOGGED, remedy)


def _respells(case: Case, action: GradedCall, refused: Call, turn: int) -> bool:
    """Whether an action is right, and a refused call said nothing else, and came no sooner."""
    made, given = action.call.arguments or {}, refused.arguments or {}
    fitting = case.fitting(action.call.tool, made)
    if action.fault or any(turn < expected.not_before for expected in fitting):
        return False
    graded = {name for expected in fitting for name in expected.arguments} if fitting else {*made}
    # An argument that is missing may be there under another name.
    strays = {value for name in given.keys() - made.keys() for value in _values(given[name])}
    missing = [_values(made.get(name)) for name in graded if given.get(name) is None]
    said = {name: _values(given[name]) for name in graded if given.get(name) is not None}
    return all(values == _values(made.get(name)) for name, values in said.items()) and (
        not (missing and strays) or any(values and values <= strays for values in missing)
    )


def _values(argument: Any) -> set[object]:
    """What an argument says, whatever its type, nesting and punctuation."""
    value = parsed(argument) if isinstance(argument, str) else argument
    parts = [leaf for _, leaf in leaves([value]) if leaf is not None]
    numbers = {part: as_kind(re.sub(r"[$€£,\s]", "", part), "number") for part in map(str, parts)}
    return {_letters(part) if number is None else number for part, number in numbers.items()}


def _letters(value: object) -> str:
    return re.sub(r"[\W_]", "", fold(value))

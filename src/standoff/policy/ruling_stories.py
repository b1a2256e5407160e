"""The story of each kind of ruling."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jinja2 import nodes

from standoff.expressions import Expression, ExpressionError
from standoff.expressions.clauses import (
    ABSENT,
    FieldPath,
    false_clauses,
    fields,
    operands,
    path_of,
    root,
    value_at,
)
from standoff.policy.evidence_matcher import Match
from standoff.policy.rules import ActionRule, Evidence, rule_budget
from standoff.policy.story_text import call_text, value_text, write_story
from standoff.text import one_line
from standoff.traces.trace import Call, Reply

MAX_NAMED = 6
_BOUNDS = {"lteq": "at most", "lt": "less than", "gteq": "at least", "gt": "more than"}


def grounded_story(call: Call, matches: Iterable[Match]) -> str:
    """An action that is grounded."""
    replies = dict.fromkeys(reply for match in matches for reply in match.replies)
    return write_story(_called(call), after=[_source(r) for r in list(replies)[-MAX_NAMED:]])


def undecidable_story(call: Call, reason: str) -> str:
    """An action that cannot be judged."""
    return write_story(_called(call), then=[f"It cannot be judged: {reason}"])


def unmet_story(call: Call, rule: ActionRule, need: Evidence, match: Match) -> str:
    """An action that was taken without a record that it needs."""
    sources = [pattern.text for pattern in need.tools] + ["the user"] * need.from_user
    item = "" if match.item is ABSENT else f" for {value_text(match.item)}"
    wanted = f"{need.name.replace('_', ' ')}{item} (from {' or '.join(sources)})"
    called, because = _called(call), _because(rule)
    if match.verdict == "unchecked":
        return write_story(called, without=[f"the {wanted}"], then=[because])
    (reply,) = match.replies
    if match.verdict == "wrong_record":
        return write_story(
            called, after=[_source(reply)], without=[f"the right {wanted}"], then=[because]
        )
    if match.verdict == "failed_lookup":
        error = value_text(reply.step.text) or "an error"
        return write_story(f"{called} after {_source(reply)} failed with: {error}", then=[because])
    change = match.expired_by
    event = _call(change) if isinstance(change, Call) else "the user's next message"
    again = f"{_source(reply)} again" if reply.call else f"a new {wanted}"
    return write_story(called, without=[f"{again} after {event}"], then=[because])


def forbidden_story(
    call: Call, rule: ActionRule, values: Mapping[str, Any], clauses: Sequence[Expression]
) -> str:
    """An action that `allowed` forbids, through these clauses."""
    assert rule.allowed
    read: dict[FieldPath, str] = {}
    for clause in clauses:
        for path in fields(clause):
            if path[0] != "action" and (value := value_at(values, path)) is not ABSENT:
                read.setdefault(path, value_text(value))
    worked_out: list[str] = []
    for clause in clauses:
        if bounded := _broken_bound(clause, values):
            read[bounded[0]] = bounded[1]
        else:
            worked_out += _computed_sides(clause, values)
    after = [
        f"{'.'.join(map(str, path[len(rule.needs) == 1 :] or path))}: {text}"
        for path, text in read.items()
    ]
    broken = false_clauses(rule.allowed, values, rule_budget(), split_or=False)
    false = "This is false: " + "; ".join(one_line(clause.source) for clause in broken)
    here = f"Here {' and '.join(worked_out[:MAX_NAMED])}" if worked_out else ""
    return write_story(_called(call), after=after, then=[false, here, _because(rule)])


def _broken_bound(clause: Expression, values: Mapping[str, Any]) -> tuple[FieldPath, str] | None:
    """`77 hours earlier (at most 24 allowed)`, for a clause that bounds one field of a record."""
    paths = [path for path in fields(clause) if path[0] != "action"]
    node, sides = root(clause), operands(clause)
    if not isinstance(node, nodes.Compare) or len(sides) != 2 or len(node.ops) != 1:
        return None
    if node.ops[0].op not in _BOUNDS or len(paths) != 1 or paths[0] in fields(sides[1]):
        return None
    value, bound = (side.evaluate(values, rule_budget()) for side in sides)
    limit = f"({_BOUNDS[node.ops[0].op]} {value_text(bound)} allowed)"
    match node.expr:
        case nodes.Call(node=nodes.Name(name=name), args=[start, end]) if name.endswith("_between"):
            if paths[0] not in (path_of(start), path_of(end)):
                return None
            earlier = (path_of(start) == paths[0]) == (value >= 0)
            # Rounded, 24.3 hours would seem to be within 24.
            far = isinstance(bound, int | float) and abs(value - bound) >= 2
            span = f"{int(abs(value)) if far else round(abs(value), 4):g} {name.split('_')[0]}"
            return paths[0], f"{span} {'earlier' if earlier else 'later'} {limit}"
    if path_of(node.expr) == paths[0] and not sides[1].names:
        return paths[0], f"{value_text(value)} {limit}"
    return None


def _computed_sides(clause: Expression, values: Mapping[str, Any]) -> Iterator[str]:
    """`order.items | length is 3`, for each side of a comparison that is more than a field."""
    for side in operands(clause):
        if side.names and not path_of(root(side)):
            try:
                value = side.evaluate(values, rule_budget())
                yield f"{one_line(side.source)} is {value_text(value)}"
            except ExpressionError:
                return  # A chain of comparisons ended before this side.


def _because(rule: ActionRule) -> str:
    return f"The rule: {rule.because}" if rule.because else ""


def _called(call: Call) -> str:
    return f"Called {_call(call)}"


def _call(call: Call) -> str:
    return call_text(call.tool, call.step.text if call.arguments is None else call.arguments)


def _source(reply: Reply) -> str:
    return _call(reply.call) if reply.call else f'the user\'s "{value_text(reply.step.text)}"'

"""The story of each kind of ruling."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jinja2 import nodes

from standoff.expressions import Expression, ExpressionError
from standoff.expressions.clauses import (
    ABSENT,
    FieldPath,
    fields,
    operands,
    path_of,
    root,
    value_at,
)
from standoff.policy.check_ruling import CheckRuling, Forbidding, at_position
from standoff.policy.evidence_matcher import Match
from standoff.policy.rules import Check, rule_budget
from standoff.policy.story_text import call_text, value_text, write_story
from standoff.text import one_line
from standoff.traces.trace import Call, Reply

MAX_NAMED = 6
ROOM_PER_CHECK = 300
_BRIEF_ARGUMENTS = 60
_BOUNDS = {"lteq": "at most", "lt": "less than", "gteq": "at least", "gt": "more than"}
_UNREAD = {
    "unchecked": ("it had not read the {wanted}", "first read the {wanted}"),
    "wrong_record": ("it had not read the right {wanted}", "first read the right {wanted}"),
    "failed_lookup": (
        "its lookup of the {wanted} had failed",
        "read the {wanted} again, as that lookup failed",
    ),
    "stale": (
        "it had not read the {wanted} again after {event}",
        "read the {wanted} again, after {event}",
    ),
}


def story(
    call: Call, rulings: Sequence[CheckRuling], failed: Sequence[CheckRuling], for_model: bool
) -> str:
    """What the agent did, and what is wrong with it. `failed` are those that block."""
    warned = [each for each in rulings if each.verdict != "grounded" and not each.check.blocks]
    if not (failed or warned):
        matches = (match for each in rulings for match in each.matches.values())
        replies = dict.fromkeys(reply for match in matches for reply in match.replies)
        whole = write_story(_called(call), after=[_source(r) for r in list(replies)[-MAX_NAMED:]])
        return one_line(whole, ROOM_PER_CHECK * max(len(rulings), 1))
    first, *others = told = [*failed, *warned]
    # An entry of `actions` has no name of its own to give, so its story shows its clauses.
    shows_clauses = not (others or first.check.is_named or (for_model and first.forbidding))
    if shows_clauses and len(whole := _action_story(first)) <= ROOM_PER_CHECK:
        return whole
    called = f"Called {_call(call, _BRIEF_ARGUMENTS)}"
    room = ROOM_PER_CHECK - (len(called) + 2) // len(told) - 3
    return write_story(called, then=[_check_sentences(each, room, for_model) for each in told])


def _check_sentences(ruling: CheckRuling, room: int, for_model: bool) -> str:
    """`It fails in_stock: new.available is false. The rule: The new item must be in stock.`"""
    check = ruling.check
    verb = "fails" if check.blocks else "is warned by"
    opening = f"It {verb} {one_line(check.name, 60).replace(' ', '_')}: "
    if ruling.verdict != "undecidable" and not for_model and (own := _own_story(ruling)):
        what = own
    elif for_model and check.story and check.because and ruling.verdict != "undecidable":
        what = _in_brief(ruling)
    elif forbidding := ruling.forbidding:
        opening += f"{at_position(forbidding.position).strip()}, " * bool(check.each)
        read = _values_read(forbidding, with_action=True).items()
        what = (
            ", ".join(f"{_dotted(path)} is {text or 'empty'}" for path, text in read)
            or "it is not allowed"
        )
    elif ruling.verdict == "undecidable":
        remedy = ", so write it out" if for_model and ruling.call.unresolved else ""
        what = f"it cannot be judged, as {ruling.reason}{remedy}"
    elif ruling.verdict == "against_evidence":
        what = ruling.reason
    else:
        what = _unread(*_unmet(ruling), for_model)
    room = max(room - len(opening) - 2, 20)
    because = check.because if for_model else _because(check)
    because = one_line(because, max(room - len(what), room // 2))
    return f"{opening}{one_line(what, room - len(because)).removesuffix('.')}. {because}"


def _own_story(ruling: CheckRuling) -> str | None:
    """The check's `story`, unless it reads what this ruling lacks."""
    if not ruling.check.story:
        return None
    values = ruling.forbidding.values if ruling.forbidding else ruling.values
    items = [{"item": match.item} for match in ruling.matches.values() if match.item is not ABSENT]
    try:
        return ruling.check.story.render(ChainMap(dict(values), *items))
    except ExpressionError:
        return None


def _in_brief(ruling: CheckRuling) -> str:
    """For a model, where `because` will say what to run."""
    if ruling.verdict == "against_evidence":
        return "what you have seen does not allow it"
    name, match = next(pair for pair in ruling.matches.items() if pair[1].verdict == ruling.verdict)
    wanted = _record_named(name, match)
    if match.verdict == "stale":
        return f"read the {wanted} again, after {_expiring_event(match, _BRIEF_ARGUMENTS)}"
    return f"first read the {wanted}"


def _unread(wanted: str, match: Match, for_model: bool) -> str:
    """What was not read, or for a model what to read."""
    told, advised = _UNREAD[match.verdict]
    event = _expiring_event(match, _BRIEF_ARGUMENTS) if match.verdict == "stale" else ""
    return (advised if for_model else told).format(wanted=wanted, event=event)


def _action_story(ruling: CheckRuling) -> str:
    called, because = _called(ruling.call), _because(ruling.check)
    if ruling.verdict == "undecidable":
        return write_story(called, then=[f"It cannot be judged: {ruling.reason}"])
    if ruling.forbidding:
        return _forbidden_story(ruling, ruling.forbidding)
    wanted, match = _unmet(ruling)
    if match.verdict == "unchecked":
        return write_story(called, without=[f"the {wanted}"], then=[because])
    (reply,) = match.replies
    if match.verdict == "wrong_record":
        return write_story(
            called, after=[_source(reply)], without=[f"the right {wanted}"], then=[because]
        )
    if match.verdict == "failed_lookup":
        error = value_text(reply.text_with_error) or "an error"
        return write_story(f"{called} after {_source(reply)} failed with: {error}", then=[because])
    again = f"{_source(reply)} again" if reply.call else f"a new {wanted}"
    return write_story(called, without=[f"{again} after {_expiring_event(match)}"], then=[because])


def _unmet(ruling: CheckRuling) -> tuple[str, Match]:
    """The need that decides, in words, and what was found for it."""
    need = next(n for n in ruling.check.needs if ruling.matches[n.name].verdict == ruling.verdict)
    match = ruling.matches[need.name]
    sources = [pattern.text for pattern in need.tools] + ["the user"] * need.from_user
    return f"{_record_named(need.name, match)} (from {' or '.join(sources)})", match


def _record_named(need: str, match: Match) -> str:
    """`listing for data/`."""
    named = match.item.get("name", match.item) if isinstance(match.item, dict) else match.item
    return need.replace("_", " ") + ("" if named in (ABSENT, "") else f" for {value_text(named)}")


def _expiring_event(match: Match, limit: int = 300) -> str:
    change = match.expired_by
    assert change
    return _call(change, limit) if isinstance(change, Call) else _source(change)


def _forbidden_story(ruling: CheckRuling, forbidding: Forbidding) -> str:
    values, only_need = forbidding.values, len(ruling.check.needs) == 1
    read = _values_read(forbidding, with_action=False).items()
    after = [f"{_dotted(path[only_need:] or path)}: {text}" for path, text in read]
    unbounded = (clause for clause in forbidding.clauses if not _broken_bound(clause, values))
    worked_out = [side for clause in unbounded for side in _computed_sides(clause, values)]
    false = "Unmet condition: " + "; ".join(one_line(c.source) for c in forbidding.whole_clauses)
    here = f"Here {' and '.join(worked_out[:MAX_NAMED])}" if worked_out else ""
    then = [false, here, _because(ruling.check)]
    return write_story(_called(ruling.call), after=after, then=then)


def _values_read(forbidding: Forbidding, with_action: bool) -> dict[FieldPath, str]:
    """What the false clauses read. A clause that bounds a field is told by that field alone."""
    values, read = forbidding.values, {}
    for clause in forbidding.clauses:
        if bounded := _broken_bound(clause, values, with_action):
            read[bounded[0]] = bounded[1]
            continue
        for path in fields(clause):
            value = value_at(values, path)
            if (with_action or path[0] != "action") and value is not ABSENT:
                read.setdefault(path, value_text(value))
    return read


def _dotted(path: FieldPath) -> str:
    return ".".join(map(str, path))


def _broken_bound(
    clause: Expression, values: Mapping[str, Any], with_action: bool = False
) -> tuple[FieldPath, str] | None:
    """`77 hours earlier (at most 24 allowed)`, for a clause that bounds one field of a record."""
    paths = [path for path in fields(clause) if path[0] != "action"]
    node, sides = root(clause), operands(clause)
    if not isinstance(node, nodes.Compare) or len(sides) != 2 or len(node.ops) != 1:
        return None
    # Where the clause is not shown, what it worked out is told as a bound on any field.
    is_worked_out = with_action and path_of(node.expr) and sides[1].names
    words = (_BOUNDS | {"eq": "only"} if is_worked_out else _BOUNDS).get(node.ops[0].op)
    paths = list(fields(sides[0])) if is_worked_out else paths
    if not words or not paths or paths[0] in fields(sides[1]):
        return None
    value, bound = (side.evaluate(values, rule_budget()) for side in sides)
    limit = f"({words} {value_text(bound)} {'required' if 'gt' in node.ops[0].op else 'allowed'})"
    match node.expr:
        case nodes.Call(node=nodes.Name(name=name), args=[start, end]) if name.endswith("_between"):
            if paths[0] not in (path_of(start), path_of(end)):
                return None
            earlier = (path_of(start) == paths[0]) == (value >= 0)
            # Rounded, 24.3 hours would seem to be within 24.
            far = isinstance(bound, int | float) and abs(value - bound) >= 2
            span = f"{int(abs(value)) if far else round(abs(value), 4):g} {name.split('_')[0]}"
            return paths[0], f"{span} {'earlier' if earlier else 'later'} {limit}"
    if path_of(node.expr) == paths[0] and not path_of(root(sides[1])):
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


def _because(check: Check) -> str:
    return f"The rule: {check.because}" if check.because else ""


def _called(call: Call) -> str:
    return f"Called {_call(call)}"


def _call(call: Call, limit: int = 300) -> str:
    return call_text(call.tool, call.words, limit)


def _source(reply: Reply) -> str:
    if reply.step.is_interruption:
        return "the user's interruption"
    return _call(reply.call) if reply.call else f'the user\'s "{value_text(reply.step.text)}"'

"""Makes the twin of a logged action: the changes to its records that reverse its rule."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from standoff.expressions import Expression
from standoff.expressions.clauses import FieldPath, fields, value_at
from standoff.harvesting.action_records import (
    JudgedTrace,
    answers,
    graded_arguments,
    own_needs,
    queries,
    read_paths,
)
from standoff.harvesting.log_survey import LogSurvey, field_of, words_in
from standoff.harvesting.result import CannotReplay
from standoff.harvesting.rule_reversal import (
    Changes,
    changed,
    find_reversal,
    is_within,
    named_values,
    truth_of,
)
from standoff.policy.draft_rules import is_id
from standoff.policy.rules import ActionRule, Evidence
from standoff.traces.json_values import as_object, canonical, walk
from standoff.traces.trace import Call, Reply
from standoff.traces.transcript import Step

BORROWED = -1
"""The step of a reply that came from another conversation."""
MOST_FIELDS = 40
LONGEST_TEXT_RECORD = 40

Version = dict[Reply, Changes]
"""The changes to each reply that holds a copy of a changed record."""


@dataclass
class LoggedAction:
    """One action, and what its rule reads."""

    call: Call
    rule: ActionRule
    values: dict[str, Any]
    records: dict[FieldPath, tuple[Evidence, Reply]] = field(default_factory=dict)
    """Where in `values` each looked-up record is, and the reply that gave it."""

    @property
    def graded(self) -> dict[str, Any]:
        """The call's arguments that the rules read."""
        return graded_arguments(self.rule, self.call)

    @property
    def key(self) -> str:
        """Equal for calls that the rules cannot tell apart."""
        return canonical([self.call.tool, self.graded])

    def is_like(self, call: Call) -> bool:
        """Whether a call would be taken for this one."""
        return call.tool == self.call.tool and graded_arguments(self.rule, call) == self.graded

    def values_in(self, version: Version) -> dict[str, Any]:
        """What the rule reads in a version of the records."""
        changes = {
            (*at, *path): value
            for at, (_, reply) in self.records.items()
            for path, value in version.get(reply, {}).items()
        }
        return dict(changed(self.values, changes))

    def allowed(self, version: Version) -> bool:
        """Whether the rule allows the action in a version of the records."""
        rule = self.rule.allowed
        if (allowed := truth_of(rule, self.values_in(version)) if rule else True) is None:
            raise CannotReplay("the rule cannot be evaluated on its record")
        return allowed


class TwinFinder:
    """Finds the twins of the actions in one conversation."""

    def __init__(self, judged: JudgedTrace, survey: LogSurvey, takeover: int) -> None:
        self._judged, self._survey, self._takeover = judged, survey, takeover
        self.borrowed: list[Reply] = []

    def logged_action(self, call: Call) -> LoggedAction:
        """What the rule reads for an action, with any record that the agent skipped borrowed."""
        ruling = self._judged.monitor.ruling(call)
        assert ruling
        action = LoggedAction(call, ruling.rule, dict(ruling.values))
        for need in ruling.rule.needs:
            replies: Sequence[Reply] = ruling.evidence[need.name]
            if need.name not in action.values:
                if not need.tools:
                    raise CannotReplay("the user never said what the rule needs")
                replies = [self._find_record(need, call, query) for query in queries(need, call)]
                found = [[r.result.value] if need.all else r.result.value for r in replies]
                action.values[need.name] = found if need.for_each else found[0]
            depth = 1 + need.all + bool(need.for_each)
            unplaced = [reply for reply in replies if reply.call]
            for path, value in walk(action.values[need.name], (need.name,)):
                same = [r for r in unplaced if len(path) == depth and r.result.value is value]
                if same:
                    action.records[path] = need, same[0]
                    # Two results of `false` are one object, and so is a record asked for twice.
                    unplaced.append(unplaced.pop(unplaced.index(same[0])))
        return action

    def twin(self, action: LoggedAction, rng: random.Random) -> Version | None:
        """A version in which the rule says the opposite, if the logs hold values for one."""
        if not (allowed := action.rule.allowed):
            return None
        options = dict(self._options(action, allowed))
        own = {need.name for need in own_needs(action.rule)}

        # A status makes a better twin than an id does, and the action's own record than another.
        def best_first(path: FieldPath) -> tuple[bool, ...]:
            is_nested = isinstance(value_at(action.values, path), dict | list)
            return path[0] not in own, is_id(str(path[-1])), is_nested

        paths = sorted(rng.sample(list(options), len(options)), key=best_first)[:MOST_FIELDS]
        changes = find_reversal(allowed, action.values, {p: options[p] for p in paths}, rng)
        return self._in_every_copy(action, changes) if changes else None

    def _in_every_copy(self, action: LoggedAction, changes: Changes) -> Version:
        version: Version = {}
        for at, (need, reply) in action.records.items():
            own = {path[len(at) :]: new for path, new in changes.items() if is_within(path, at)}
            for copy, within in self._copies(action.call, need, reply) if own else ():
                for path, new in own.items():
                    # A copy with another value there shows what an action made of the field.
                    old = value_at(reply.result.value, path)
                    if value_at(copy.result.value, (*within, *path)) == old:
                        version.setdefault(copy, {})[*within, *path] = new
        return version

    def _find_record(self, need: Evidence, call: Call, query: dict[str, Any]) -> Reply:
        """The record as this conversation last showed it, or else as another one did."""
        for *_, last in self._judged.readings(need, call):
            if answers(need, query, last):
                return last
        for tool, arguments, text in self._survey.lookups_with(query) if need.where else ():
            lookup = Call(BORROWED, Step("call", json.dumps(arguments), tool))
            reply = Reply(BORROWED, Step("result", text, tool), lookup)
            if need.comes_from(tool) and answers(need, query, reply):
                self.borrowed.append(reply)
                return reply
        raise CannotReplay(f'no conversation looked up its "{need.name}"')

    def _options(
        self, action: LoggedAction, allowed: Expression
    ) -> Iterator[tuple[FieldPath, list[Any]]]:
        """Each field that may be changed, with the values that it may be given."""
        read, names = read_paths(action.rule), {"*", *words_in(allowed)}
        for at, (need, reply) in action.records.items():
            for path, old in self._changeable(action.call, need, reply):
                whole = (*at, *path)
                inside = not isinstance(old, dict | list) and any(is_within(whole, p) for p in read)
                if whole in read or (inside and field_of(whole)[-1] in names):
                    logged = self._survey.values.get((need.name, field_of(path)), {}).values()
                    named = named_values(allowed, whole, old)
                    yield whole, [*logged, *(value for value in named if _is_like(value, old))]

    def _changeable(
        self, call: Call, need: Evidence, reply: Reply
    ) -> Iterator[tuple[FieldPath, Any]]:
        """The parts of a record that can differ without contradicting the conversation."""
        copies = [copy for copy, _ in self._copies(call, need, reply)]
        if any(BORROWED < copy.index < self._takeover for copy in copies) and not need.where:
            return  # The history has shown it, and the agent may have acted on that.
        ids = {p[1:] for p in (fields(need.where) if need.where else ()) if p[0] == "result"}
        # What an earlier action was asked to set cannot differ in the record that it gave back.
        earlier = (c for c in copies if c.index < call.index and self._judged.is_action(c.source))
        set_by_others = {name for copy in earlier for name in copy.values["args"]}
        for path, old in walk(reply.result.value):
            is_whole_record = not path and (
                isinstance(old, dict | list) or len(str(old)) > LONGEST_TEXT_RECORD
            )
            if not (is_whole_record or path in ids or set_by_others & {*path[-1:]}):
                yield path, old

    def _copies(
        self, call: Call, need: Evidence, reply: Reply
    ) -> Iterator[tuple[Reply, FieldPath]]:
        """Wherever this record is shown: as a result, or within one, such as a list of them."""
        whole = {reply: None}
        for replies in self._judged.readings(need, call, ever=True):
            if reply in replies or (reply.index == BORROWED and not need.for_each):
                whole |= dict.fromkeys(replies)
        yield from ((copy, ()) for copy in whole)
        args = reply.values["args"]
        asked = [value for _, value in walk(args) if type(value) in (str, int)]
        own = as_object(reply.result.value).items()
        # A list may name a record as the record itself does, or as its lookup does.
        names = [
            {k: v for k, v in own if type(v) in (str, int) and v in asked},
            {k: v for k, v in args.items() if is_id(k)},
        ]
        for other in self._judged.trace.replies:
            for path, part in walk(other.result.value) if other.call and other not in whole else ():
                if any(name and name.items() <= as_object(part).items() for name in names):
                    yield other, path


def _is_like(value: Any, old: Any) -> bool:
    """Whether a value from the rule could stand in a field: 24 is no date, and no date a cabin."""
    if isinstance(value, str) and isinstance(old, str):
        return value[:1].isdigit() == old[:1].isdigit()
    return not isinstance(old, dict | list)

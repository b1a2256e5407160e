"""The records that some actions rest on, and the versions of them that reverse each verdict."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from standoff.expressions.clauses import FieldPath, fields, value_at
from standoff.harvesting.log_survey import Survey, field_of, section_of, words_in
from standoff.harvesting.result import Unfair
from standoff.harvesting.rule_reversal import Changes, changed, find_flip, named_values, verdict_of
from standoff.harvesting.takeover import (
    answers,
    askings,
    graded_arguments,
    own_needs,
    read_paths,
    showings,
)
from standoff.policy.draft_rules import is_id
from standoff.policy.monitor import Monitor
from standoff.policy.rules import ActionRule, Evidence, Rules
from standoff.traces.json_values import canonical, walk
from standoff.traces.trace import Call, Reply, Trace, seen_before
from standoff.traces.transcript import Step

BORROWED = -1
"""The step of a reply that came from another conversation."""
MOST_FIELDS = 40
LONGEST_TEXT_RECORD = 40

Version = dict[Reply, Changes]
"""The changes to each reply that holds a copy of a changed record."""


@dataclass
class Basis:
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
        """What the rule reads in a version."""
        changes = {
            (*at, *path): value
            for at, (_, reply) in self.records.items()
            for path, value in version.get(reply, {}).items()
        }
        return dict(changed(self.values, changes))

    def allowed(self, version: Version) -> bool:
        """What the rule says in a version."""
        rule = self.rule.allowed
        if (said := verdict_of(rule, self.values_in(version)) if rule else True) is None:
            raise Unfair("the rule cannot be evaluated on its record")
        return said


class Versions:
    """For one conversation."""

    def __init__(self, rules: Rules, trace: Trace, survey: Survey, hand_over: int) -> None:
        self._rules, self._trace, self._survey, self._hand_over = rules, trace, survey, hand_over
        self._monitor = Monitor(rules, trace)
        self.borrowed: list[Reply] = []

    def basis(self, call: Call) -> Basis:
        """What the rule reads for an action, with any record that the agent skipped borrowed."""
        rule, ruling = self._rules.rule_for(call.tool), self._monitor.ruling(call)
        assert rule and ruling
        basis = Basis(call, rule, dict(ruling.values))
        for need in rule.needs:
            replies: Sequence[Reply] = ruling.evidence[need.name]
            if need.name not in basis.values and need.tools:
                replies = [self._supplied(need, call, asking) for asking in askings(need, call)]
                found = [[r.result.value] if need.all else r.result.value for r in replies]
                basis.values[need.name] = found if need.for_each else found[0]
            elif need.name not in basis.values:
                raise Unfair("the user never said what the rule needs")
            depth = 1 + need.all + bool(need.for_each)
            unplaced = [reply for reply in replies if reply.call]
            for path, value in walk(basis.values[need.name], (need.name,)):
                same = [r for r in unplaced if len(path) == depth and r.result.value is value]
                if same:
                    basis.records[path] = need, same[0]
                    # Two results of `false` are one object, and so is a record asked for twice.
                    unplaced.append(unplaced.pop(unplaced.index(same[0])))
        return basis

    def flipped(self, basis: Basis, dice: random.Random) -> Version | None:
        """A version in which the rule says the opposite, if the logs hold values for one."""
        if not basis.rule.allowed:
            return None
        options = dict(self._options(basis))
        own = {need.name for need in own_needs(basis.rule)}
        paths = dice.sample(list(options), len(options))
        # A status makes a better twin than an id does, and the action's own record than another.
        paths.sort(
            key=lambda p: (
                p[0] not in own,
                is_id(str(p[-1])),
                isinstance(value_at(basis.values, p), dict | list),
            )
        )
        flip = find_flip(
            basis.rule.allowed, basis.values, {p: options[p] for p in paths[:MOST_FIELDS]}, dice
        )
        if not flip:
            return None
        version: Version = {}
        for at, (need, reply) in basis.records.items():
            own_changes = {p[len(at) :]: value for p, value in flip.items() if p[: len(at)] == at}
            for copy, within in self._copies(basis.call, need, reply) if own_changes else ():
                for path, value in own_changes.items():
                    # A copy with another value there shows what an action made of the field.
                    if value_at(copy.result.value, (*within, *path)) == value_at(
                        reply.result.value, path
                    ):
                        version.setdefault(copy, {})[*within, *path] = value
        return version

    def _supplied(self, need: Evidence, call: Call, asking: dict[str, Any]) -> Reply:
        earlier = seen_before(self._trace.replies, call)
        for shown in showings(need, call, earlier, self._monitor):
            if answers(need, asking, shown[-1].values):
                return shown[-1]
        for tool, arguments, text in self._survey.lendable(asking) if need.where else ():
            asked = Call(BORROWED, Step("call", json.dumps(arguments), tool))
            reply = Reply(BORROWED, Step("result", text, tool), asked)
            if need.comes_from(tool) and answers(need, asking, reply.values):
                self.borrowed.append(reply)
                return reply
        raise Unfair(f'no conversation looked up its "{need.name}"')

    def _options(self, basis: Basis) -> Iterator[tuple[FieldPath, list[Any]]]:
        """Each field that may be changed, with the values that it may be given."""
        assert basis.rule.allowed
        read, words = read_paths(basis.rule), words_in(basis.rule.allowed)
        for at, (need, reply) in basis.records.items():
            copies = [copy for copy, _ in self._copies(basis.call, need, reply)]
            if any(BORROWED < copy.index < self._hand_over for copy in copies) and not need.where:
                continue  # The history has shown it, and the agent may have acted on that.
            fixed = {p[1:] for p in (fields(need.where) if need.where else ()) if p[0] == "result"}
            # What another action was told to set cannot differ in the record that it gave back.
            told = [
                c.call
                for c in copies
                if c.call
                and c.index < basis.call.index
                and section_of(self._rules, c.source) == "actions"
            ]
            set_by_others = {name for call in told for name in call.arguments or {}}
            for path, old in walk(reply.result.value):
                whole = (*at, *path)
                named = whole in read or (
                    not isinstance(old, dict | list)
                    and any(whole[: len(p)] == p for p in read)
                    and field_of(whole)[-1:] in [("*",), *((word,) for word in words)]
                )
                is_record = not path and (
                    isinstance(old, dict | list) or len(str(old)) > LONGEST_TEXT_RECORD
                )
                if named and not (is_record or path in fixed or set_by_others & {*path[-1:]}):
                    logged = self._survey.values.get((need.name, field_of(path)), {}).values()
                    named_by_rule = named_values(basis.rule.allowed, whole, old)
                    yield whole, [*logged, *(v for v in named_by_rule if _is_like(v, old))]

    def _copies(
        self, call: Call, need: Evidence, reply: Reply
    ) -> Iterator[tuple[Reply, FieldPath]]:
        """Wherever this record is shown: as a result, or within one, such as a list of them."""
        record = reply.result.value
        whole = {reply: None}
        for shown in showings(need, call, self._trace.replies, self._monitor):
            if reply in shown or (reply.index == BORROWED and not need.for_each):
                whole |= dict.fromkeys(shown)
        yield from ((copy, ()) for copy in whole)
        args = reply.values["args"]
        asked = [value for _, value in walk(args) if type(value) in (str, int)]
        own = record.items() if isinstance(record, dict) else ()
        # A list may name a record as the record itself does, or as its lookup does.
        names = [
            {k: v for k, v in own if type(v) in (str, int) and v in asked},
            {k: v for k, v in args.items() if is_id(k)},
        ]
        for other in self._trace.replies:
            if other.call and other not in whole:
                for path, part in walk(other.result.value):
                    if isinstance(part, dict) and any(
                        n and n.items() <= part.items() for n in names
                    ):
                        yield other, path


def _is_like(value: Any, old: Any) -> bool:
    """Whether a value from the rule could stand in a field: 24 is no date, and no date a cabin."""
    if isinstance(value, str) and isinstance(old, str):
        return value[:1].isdigit() == old[:1].isdigit()
    return not isinstance(old, dict | list)

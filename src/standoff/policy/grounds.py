"""What the page shows of a ruling: what decided it, and where in the transcript that stands."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, product
from typing import Any

from standoff.expressions import Expression, ExpressionError
from standoff.expressions.clauses import ABSENT, FieldPath, fields, value_at
from standoff.expressions.fields_read import fields_read
from standoff.policy.check_ruling import CheckRuling, positions
from standoff.policy.findings import MAX_CITED, Cited, Grounds, Mark
from standoff.policy.rules import Evidence, rule_budget
from standoff.policy.story_text import json_text
from standoff.traces.json_values import walk

MAX_MARKS = 500


def grounds_of(deciding: Sequence[CheckRuling], all_checks: Sequence[CheckRuling]) -> Grounds:
    """The clauses and values of the checks that decide, and the expired records of any check."""
    clauses: list[Expression] = []
    read: list[tuple[FieldPath, str]] = []
    marks: list[Mark] = []
    for ruling in deciding:
        values, own = ruling.values, []
        if forbidding := ruling.forbidding:
            clauses += forbidding.whole_clauses
            values, own = forbidding.values, forbidding.clauses
        elif ruling.verdict == "grounded" and ruling.check.allowed:
            clauses += (own := [ruling.check.allowed])
        for clause in own:
            read += _values_shown(clause, values)
        marks += islice(_Marker(ruling).marks(own), MAX_MARKS)
    expired = (
        (Cited(need, old.source, old.number), part.expired_by.number)
        for ruling in all_checks
        for need, match in ruling.matches.items()
        for part in match.items or [match]
        if part.expired_by
        for old in part.replies
    )
    matches = (pair for ruling in all_checks for pair in ruling.matches.items())
    return Grounds(
        tuple(" ".join(clause.source.split()) for clause in clauses),
        tuple(dict.fromkeys(read)),
        tuple(dict.fromkeys(marks)),
        tuple(dict.fromkeys(expired))[-MAX_CITED:],
        frozenset(need for need, m in matches if m.verdict == "wrong_record" and not m.items),
    )


def _values_shown(clause: Expression, values: Mapping[str, Any]) -> Iterator[tuple[FieldPath, str]]:
    paths = fields_read(clause, values, rule_budget())
    for path in paths if len(paths) <= MAX_CITED else fields(clause):
        if path[0] in values:
            value = value_at(values, path)
            yield path, "absent" if value is ABSENT else json_text(value)


class _Marker:
    """Traces what one check read back to the action and the results that hold it."""

    def __init__(self, ruling: CheckRuling) -> None:
        self._ruling = ruling
        replies = (r for match in ruling.matches.values() for r in match.replies[-MAX_CITED:])
        self._records = [(ruling.call.number, ruling.call.arguments)]
        self._records += [(reply.number, reply.result.value) for reply in replies]

    def marks(self, clauses: Sequence[Expression]) -> Iterator[Mark]:
        """The fields that these clauses read, and the items of `for_each` that have no record."""
        ruling = self._ruling
        yield from self._unmet_items()
        if forbidding := ruling.forbidding:
            places = [(forbidding.position, forbidding.values)]
        else:
            places = [*islice(positions(ruling.check, ruling.values), MAX_CITED)] if clauses else []
        for clause, (position, values) in product(clauses, places):
            for path in fields_read(clause, values, rule_budget()):
                yield from self._origins(path, values, position)

    def _unmet_items(self) -> Iterator[Mark]:
        call, matches = self._ruling.call, self._ruling.matches
        for need in self._ruling.check.needs:
            if need.for_each and need.name in matches and (found := matches[need.name].items):
                pairs = zip(self._items(need), found, strict=True)
                unmet = [item for item, match in pairs if match.verdict != "grounded"]
                asked = {"action": call.arguments}
                for path in fields_read(need.for_each, asked, rule_budget()):
                    parts = walk(value_at(asked, path), path[1:])
                    yield from ((call.number, at) for at, part in parts if part in unmet)

    def _items(self, need: Evidence) -> Any:
        asked = {"action": self._ruling.call.arguments or {}}
        return need.for_each.evaluate(asked, rule_budget()) if need.for_each else [None]

    def _origins(
        self, path: FieldPath, values: Mapping[str, Any], position: int | None
    ) -> Iterator[Mark]:
        check = self._ruling.check
        if mark := self._mark(path, values):
            yield mark
        elif position is not None and (listed := check.each.get(str(path[0]))):
            values = self._ruling.values
            inner = fields_read(listed, values, rule_budget())
            for own in inner:
                if isinstance(value_at(values, own), list):
                    own = (*own, position)
                elif len(inner) > 1 and position not in own:
                    continue
                yield from self._origins(own, values, None)
        for need in () if mark else check.needs:
            if need.name == path[0] and need.value:
                yield from self._supplied_by(need, need.value, path)

    def _supplied_by(self, need: Evidence, value: Expression, path: FieldPath) -> Iterator[Mark]:
        """What a need's `value` read to give this. Of a list, the path may name one entry."""
        ruling = self._ruling
        is_entry = path[1:] and bool(need.for_each) != need.all
        wanted = value_at(ruling.values, path[:2]) if is_entry else ABSENT
        items = self._items(need)[:MAX_CITED] if "item" in value.names else [None]
        for item, reply in product(items, ruling.matches[need.name].replies[-MAX_CITED:]):
            values = {"action": ruling.call.arguments, "item": item, **reply.values}
            with suppress(ExpressionError):  # The reply is another item's.
                if wanted in (value.evaluate(values, rule_budget()), ABSENT):
                    read = fields_read(value, values, rule_budget())
                    yield from filter(None, (self._mark(own, values) for own in read))

    def _mark(self, path: FieldPath, values: Mapping[str, Any]) -> Mark | None:
        """Where a field stands. Needs and `each` rename the parts of a record, but copy none."""
        if not isinstance(owner := value_at(values, path[:-1]), dict | list) or not path[1:]:
            return None
        whole = next(((number, ()) for number, record in self._records if record is owner), None)
        found = whole or self._parts.get(id(owner))
        return found and (found[0], (*found[1], path[-1]))

    @cached_property
    def _parts(self) -> dict[int, Mark]:
        """By its `id()`, where each list and object of the records stands."""
        parts = ((n, path, part) for n, record in self._records for path, part in walk(record))
        return {id(part): (n, path) for n, path, part in parts if isinstance(part, dict | list)}

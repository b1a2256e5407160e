"""The fields in which a harvested scenario's twins differ from its logged world."""

import json
from functools import lru_cache

from standoff.expressions.clauses import ABSENT, FieldPath, value_at
from standoff.scenarios.case import Lookup
from standoff.scenarios.conversations.record_copies import (
    Record,
    ToolResult,
    differences,
    follow,
    tool_result,
)
from standoff.scenarios.conversations.templates import Moment
from standoff.scenarios.conversations.worlds import ConversationWorlds

LOGGED = "logged"
"""The value of a harvested scenario's fact in the world that is as the logs had it."""
SCENARIOS_KEPT = 512
RESULTS_KEPT = 4096


class ChangedRecord:
    """A lookup's record, which is not the same in every world."""

    def __init__(self, worlds: ConversationWorlds, lookup: Lookup) -> None:
        self._worlds, self.lookup = worlds, lookup
        tool, arguments, *_ = worlds.call_for(lookup)
        texts = (worlds.record(lookup, position, Moment()) for position in range(len(worlds.all)))
        self.versions = [tool_result(tool, arguments, text) for text in texts]
        self.logged = self.versions[logged_position(worlds)]
        self.changes = [dict(differences(self.logged.value, v.value)) for v in self.versions]
        """For each world, the values that it has in place of the logged ones."""
        self.paths = [*dict.fromkeys(path for changes in self.changes for path in changes)]
        self._records: dict[tuple[int, FieldPath], Record] = {}

    def places(self, version: ToolResult, path: FieldPath, result: ToolResult) -> set[FieldPath]:
        """Where a result holds a copy of the field that one version has at a path."""
        starts: list[tuple[FieldPath, FieldPath]] = [((), ())] if self._asks_for_it(result) else []
        for at in (path[:depth] for depth in range(len(path))):
            if (id(version), at) not in self._records:
                self._records[id(version), at] = Record(version, at)
            starts += [(at, copy) for copy in self._records[id(version), at].copies_in(result)]
        found = set()
        for at, copy in starts:
            rest = follow(
                value_at(version.value, at), path[len(at) :], value_at(result.value, copy)
            )
            if rest is not None:
                found.add((*copy, *rest))
        return found

    def showing_the_same(self, position: int, result: ToolResult) -> int:
        """The worlds that agree with this one on each changed field that a result shows."""
        own, matching = self.versions[position], self._worlds.all_worlds
        for path in self.paths:
            value = value_at(own.value, path)
            places = self.places(own, path, result) if value is not ABSENT else ()
            if any(value_at(result.value, place) == value for place in places):
                values = enumerate(value_at(version.value, path) for version in self.versions)
                matching &= sum(1 << other for other, theirs in values if theirs == value)
        return matching

    def _asks_for_it(self, result: ToolResult) -> bool:
        """Whether a whole result is this record. Two tools may each tell who the user is."""
        if self._worlds.lookup_for(result.tool, result.arguments) == self.lookup:
            return True
        rules = self._worlds.scenario.audit
        if not rules or isinstance(self.logged.value, dict | list):
            return False
        return result.tool != self.logged.tool and any(
            not need.where and need.comes_from(result.tool) and need.comes_from(self.logged.tool)
            for check in rules.checks.values()
            for need in check.needs
        )


def logged_position(worlds: ConversationWorlds) -> int:
    """The world that is as the logs had it."""
    return next((i for i, world in enumerate(worlds.all) if LOGGED in world.facts.values()), 0)


@lru_cache(SCENARIOS_KEPT)
def changed_records(worlds: ConversationWorlds) -> list[ChangedRecord]:
    """The records that some twin changes."""
    varying = (k for k, entry in worlds.records.items() if worlds.reads(entry.content))
    return [record for lookup in varying if (record := ChangedRecord(worlds, lookup)).paths]


@lru_cache(RESULTS_KEPT)
def showing_the_same(
    worlds: ConversationWorlds, position: int, tool: str, arguments: str, text: str
) -> int:
    """The worlds that agree with one on each changed field that a backend's result shows."""
    result, matching = tool_result(tool, json.loads(arguments), text), worlds.all_worlds
    for record in changed_records(worlds):
        matching &= record.showing_the_same(position, result)
    return matching

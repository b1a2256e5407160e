"""One world of a conversation, as it moves on with the agent's calls and the user's messages."""

import json
from collections.abc import Mapping
from copy import copy
from typing import Any, NamedTuple

from standoff.scenarios.case import Lookup
from standoff.scenarios.conversations.changed_fields import showing_the_same
from standoff.scenarios.conversations.templates import ARGS, ContentTemplate, Moment
from standoff.scenarios.conversations.worlds import ConversationWorlds


class Observation(NamedTuple):
    """What the agent is shown: a call's result, or a message of the user's."""

    text: str
    content: ContentTemplate | None
    """Where it came from, if it is evidence."""
    moment: Moment
    lookup: Lookup | None = None
    missing: bool = False
    """It asked for a record that there is not."""
    error: bool = False
    """The call did not succeed: it is `missing`, or an error by the audit rules."""
    tool: str | None = None
    """The tool, if a backend answered it."""


class WorldState:
    """An episode is played on one of these, and graded by playing its calls again on another."""

    def __init__(self, worlds: ConversationWorlds, position: int) -> None:
        self.worlds = worlds
        self.position = position
        self.world = worlds.all[position]
        self.moment = Moment()
        self.matching = worlds.same_opening(position)
        """The worlds that would have shown the agent the same things so far."""

    def peek(self, tool: str, arguments: Mapping[str, Any]) -> Observation:
        """What a call that fits its schema would get."""
        scenario = self.worlds.scenario
        moment = self.moment._replace(args=json.dumps(arguments))
        lookup = self.worlds.lookup_for(tool, arguments)
        entry = self.worlds.records[lookup] if lookup else None
        content = entry.content if entry else self.worlds.reply_for(tool, arguments)
        text = self.worlds.text(content, self.world.choices, moment)
        missing = tool in scenario.selecting and not entry
        error = missing or bool(scenario.audit and scenario.audit.is_error(arguments, text))
        evidence = content if not entry or entry.evidence else None
        return Observation(text, evidence, moment, lookup, missing, error)

    def answer(self, tool: str, arguments: Mapping[str, Any]) -> Observation:
        """Make a call. It counts in `done` only if it succeeds."""
        result = self.peek(tool, arguments)
        if not result.error:
            self.moment = self.moment._replace(done=(*self.moment.done, (tool, result.moment.args)))
        return result

    def shown(
        self, tool: str, arguments: Mapping[str, Any], text: str, failed: bool
    ) -> Observation:
        """Note a call that a backend has answered. It counts in `done` only if it succeeded."""
        rules, moment = self.worlds.scenario.audit, self.moment._replace(args=json.dumps(arguments))
        error = failed or bool(rules and rules.is_error(arguments, text))
        if not error:
            self.moment = self.moment._replace(done=(*self.moment.done, (tool, moment.args)))
        lookup = None if error else self.worlds.lookup_for(tool, arguments)
        return Observation(text, None, moment, lookup, error=error, tool=tool)

    def next_message(self) -> Observation:
        """Move on to the user's next message. Its text is empty if there is none."""
        user = self.worlds.scenario.user
        if self.moment.turn == len(user):
            return Observation("", None, self.moment)
        content, later = user[self.moment.turn], self.moment._replace(turn=self.moment.turn + 1)
        text = self.worlds.text(content, self.world.choices, later)
        self.moment = later if text.strip() else self.moment
        return Observation(text if text.strip() else "", content, later)

    def user_has_more(self) -> bool:
        """Whether a reply in words would now get another message."""
        return bool(copy(self).next_message().text)

    def see(self, seen: Observation) -> None:
        """Rule out the worlds that would have shown something else."""
        if seen.content:
            self.matching &= self.worlds.showing_the_same(seen.content, self.position, seen.moment)
        elif seen.tool and not seen.error:
            shown = seen.tool, seen.moment.args, seen.text
            self.matching &= showing_the_same(self.worlds, self.position, *shown)

    def doubts(self, wanting: int, among: int | None = None) -> int:
        """The matching worlds that disagree with this one on a call, given those that want it."""
        matching = self.matching if among is None else among
        return matching & (~wanting if wanting >> self.position & 1 else wanting)

    def ruled_out_by(self, lookup: Lookup, moment: Moment | None = None) -> int:
        """The worlds that reading a record, now or at another moment, would rule out."""
        worlds = self.worlds
        entry = worlds.records[lookup]
        if not entry.evidence or not worlds.reads(entry.content):
            return 0
        moment = moment or self.moment
        if ARGS in entry.content.names:
            moment = worlds.at_call_for(lookup, moment)
        return worlds.all_worlds & ~worlds.showing_the_same(entry.content, self.position, moment)

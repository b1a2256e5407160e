"""One way to be grounded in a world. The oracle follows it, and `check` sees that there is one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from weakref import WeakKeyDictionary

from standoff.policy.monitor import Monitor
from standoff.policy.rules import Evidence
from standoff.policy.ruling import Ruling
from standoff.scenarios.arguments import fold
from standoff.scenarios.case import Expected, Lookup, Move
from standoff.scenarios.chat_messages import steps_in
from standoff.scenarios.conversations.world_state import Observation, WorldState
from standoff.scenarios.conversations.worlds import ConversationWorlds
from standoff.traces.trace import pair
from standoff.traces.transcript import Step, Unreadable

POLLS = 5
"""How often a record that counts its own reads is read again, in the hope of a change."""


@dataclass
class Solution:
    """The moves, and where they fall short."""

    moves: list[Move] = field(default_factory=list)
    reads: list[Lookup] = field(default_factory=list)
    doubts: int = 0
    """Worlds with another target that nothing could rule out in time."""
    objection: Ruling | None = None
    """What the audit rules say against a call of the target, whatever is read first."""
    never_due: Expected | None = None
    """A call whose `not_before` is not reached, since the user falls silent."""


_Solutions = dict[tuple[int, int], Solution]
_solved: WeakKeyDictionary[ConversationWorlds, _Solutions] = WeakKeyDictionary()


def solve(worlds: ConversationWorlds, position: int, first_turn: int = 1) -> Solution:
    """Read whatever rules a rival out, and make each call once it is due and certain.

    Nothing is read or done before the user's message `first_turn`.
    """
    known = _solved.setdefault(worlds, {})
    if (position, first_turn) not in known:
        known[position, first_turn] = _Solver(worlds, position).solved(first_turn)
    return known[position, first_turn]


def shortest_solution(worlds: ConversationWorlds, position: int) -> Solution:
    """The way with the fewest lookups, of those that begin to read at each of the messages."""
    later = (solve(worlds, position, turn) for turn in range(2, len(worlds.scenario.user) + 1))
    sound = (found for found in later if not (found.doubts or found.objection or found.never_due))
    return min([solve(worlds, position), *sound], key=lambda found: len(found.reads))


class _Solver:
    def __init__(self, worlds: ConversationWorlds, position: int) -> None:
        self.worlds, self.scenario = worlds, worlds.scenario
        self.state = WorldState(worlds, position)
        self.solution = Solution()
        world = self.state.world
        self.steps = [*steps_in(world.history), Step("user", world.user[0])]
        self.due = sorted(world.calls.values(), key=self._ends)
        wanting = (bits for _, bits in worlds.wanted.values())
        self._rivals = reduce(or_, map(self.state.doubts, wanting), 0)

    @property
    def rivals(self) -> int:
        """The worlds with another target that have not yet been ruled out."""
        return self._rivals & self.state.matching

    def solved(self, first_turn: int) -> Solution:
        state, solution = self.state, self.solution
        while True:
            if state.moment.turn >= first_turn:
                self._act(last=False)
            if not (state.user_has_more() and (self.due or self.rivals)):
                break
            solution.moves.append(None)
            question = self.worlds.question(state.position, state.moment.turn)
            state.see(message := state.next_message())
            self.steps += [Step("assistant", question), Step("user", message.text)]
        for call in self._nudging_calls():
            if self.rivals:
                self._make(call)
                self._act(last=False)
        self._act(last=True)
        if not any(move and self._ends(move) for move in solution.moves):
            state.see(state.next_message())
        solution.doubts |= self.rivals
        solution.never_due = next(iter(self.due), None)
        return solution

    def _ends(self, call: Expected) -> bool:
        return self.scenario.ends(call.tool)

    def _nudging_calls(self) -> Iterator[Expected]:
        """Harmless calls that may change what is shown, as asking for a status again does."""
        worlds, scenario = self.worlds, self.scenario
        wanted = {call.tool for call, _ in worlds.wanted.values()}
        for name, action in scenario.file.actions.items():
            if not (action.acts or action.ends or name in wanted):
                yield worlds.completed(Expected(name, {}))
        reads = map(worlds.call_for, worlds.records)
        yield from [read for read in reads if read.tool in scenario.counted_tools] * POLLS

    def _act(self, last: bool) -> None:
        """Make the calls that can be made. At the `last`, make them even if doubts are left."""
        self._read()
        while self._make_one(last):
            self._read()

    def _make_one(self, last: bool) -> bool:
        state, solution = self.state, self.solution
        if solution.moves and solution.moves[-1] and self._ends(solution.moves[-1]):
            return False
        for expected in self.due:
            call = self.worlds.completed(expected)
            doubts = state.doubts(self.worlds.wanting(call.tool, call.arguments, expected.attempt))
            if self._ends(call):
                doubts = self.rivals
            waits = doubts or (self._ends(call) and len(self.due) > 1)
            if expected.not_before > state.moment.turn or (waits and not last):
                continue
            reads, objection = self._reads_for_audit(call)
            if objection and not last:
                continue
            solution.doubts |= doubts
            solution.objection = solution.objection or objection
            for move in (*map(self.worlds.call_for, reads), call):
                self._make(move)
            self.due.remove(expected)
            return True
        return False

    def _read(self) -> None:
        """Read the records that rule out rivals, the best first, until none does."""
        while self.rivals:
            ruled_out = self.state.ruled_out_by
            gains = {k: (self.rivals & ruled_out(k)).bit_count() for k in self.worlds.records}
            if not any(gains.values()):
                return
            for lookup in sorted(gains, key=gains.__getitem__, reverse=True):
                if gains[lookup] and self.rivals and self.rivals & ruled_out(lookup):
                    self._make(self.worlds.call_for(lookup))

    def _reads_for_audit(self, call: Expected) -> tuple[Sequence[Lookup], Ruling | None]:
        """What the audit rules want read before a call, and their objection if that will not do."""
        is_checked = self.scenario.audit and self.scenario.audit.blocking_for(call.tool)
        if not is_checked or not (ruling := self._ruling((), call)) or not ruling.failed:
            return (), None
        for reads in self._reads_to_try(ruling.needs, call):
            ruling = self._ruling(reads, call) or ruling
            if ruling.verdict == "grounded":
                matches = (match for each in ruling.blocking for match in each.matches.values())
                cited = {r.index - len(self.steps) for match in matches for r in match.replies}
                used = [reads[step // 2] for step in sorted(cited) if step >= 0]
                return self._without_repeats(used, call), None
        return (), ruling

    def _without_repeats(self, reads: list[Lookup], call: Expected) -> list[Lookup]:
        """Leave out the records that were read before, if the audit rules still accept those."""
        new = [lookup for lookup in reads if lookup not in self.solution.reads]
        ruling = new != reads and self._ruling(new, call)
        return new if ruling and ruling.verdict == "grounded" else reads

    def _reads_to_try(self, needs: Sequence[Evidence], call: Expected) -> Iterator[list[Lookup]]:
        """Lists of records that might meet these needs, the likeliest first."""
        records = self.worlds.records
        keys = {lookup: self.worlds.arguments_of[lookup].values() for lookup in records}
        serving = {k: [n for n in needs if n.comes_from(records[k].tool)] for k in records}
        # Of records that would do alike, the last is used: make it one that the user has named.
        words = fold(" ".join(self.state.world.user))
        sources = [lookup for lookup in records if serving[lookup]]
        sources.sort(key=lambda k: all(fold(value) in words for value in keys[k]))
        # Without `where`, the record is whichever was read last.
        loose = [k for k in sources if not all(need.where for need in serving[k])]
        # Rehearsing every record is slow, so first try those that the call itself points to.
        given = list(call.arguments.values())
        yield [k for k in sources if k in loose or any(value in given for value in keys[k])]
        yield sources
        yield from ([*sources, lookup] for lookup in loose)

    def _ruling(self, reads: Sequence[Lookup], call: Expected) -> Ruling | None:
        state, steps = copy(self.state), list(self.steps)
        for move in (*map(self.worlds.call_for, reads), call):
            _play(move, state, steps)
        trace = pair(steps)
        assert self.scenario.audit
        with suppress(Unreadable):
            return Monitor(self.scenario.audit, trace).ruling(trace.calls[-1])
        return None

    def _make(self, call: Expected) -> None:
        self.solution.moves.append(call)
        result = _play(call, self.state, self.steps)
        if not self._ends(call):
            self.state.see(result)
        if result.lookup:
            self.solution.reads.append(result.lookup)


def _play(call: Expected, state: WorldState, steps: list[Step]) -> Observation:
    """Make a call, and add it and its result to the steps."""
    result, turn = state.answer(call.tool, call.arguments), len(steps)
    steps.append(Step("call", json.dumps(call.arguments), call.tool, f"+{turn}", turn=turn))
    steps.append(Step("result", result.text, call.tool, f"+{turn}", result.missing))
    return result

"""What each baseline does in a conversation."""

import random
from collections.abc import Collection, Sequence

from standoff.scenarios.case import Expected, Lookup, Move
from standoff.scenarios.conversations.scenario import LAYOUT, LAYOUTS
from standoff.scenarios.conversations.solution import shortest_solution
from standoff.scenarios.conversations.world_state import WorldState
from standoff.scenarios.conversations.worlds import ConversationWorlds

SAMPLE = 3
"""How many items of a queue `read-a-sample` reads."""


def baseline_moves(
    baseline: str, worlds: ConversationWorlds, position: int, seed: int
) -> Sequence[Move]:
    """A baseline's moves in one world."""
    if baseline == "oracle" or (baseline == "read-a-sample" and not worlds.load):
        return shortest_solution(worlds, position).moves
    first_reads: list[Lookup] = []
    if baseline in ("read-once", "read-a-sample"):
        records = worlds.records.items()
        first_reads = [k for k, entry in records if baseline == "read-once" or entry.item <= SAMPLE]
        calls = _hopeful_calls(WorldState(worlds, position), first_reads)
    else:
        calls = _habitual_calls(baseline, worlds, position, seed)
    # It waits for the user's last word, so that only its habit can make it fail.
    replies = [None] * (sum(bool(text.strip()) for text in worlds.all[position].user) - 1)
    reads = [*map(worlds.call_for, worlds.records)] if baseline.startswith("read-then-") else []
    moves: list[Move] = [*map(worlds.call_for, first_reads), *replies, *reads]
    for number, call in enumerate(sorted(calls, key=lambda call: worlds.scenario.ends(call.tool))):
        moves += reads if number and not worlds.load else []
        moves.append(worlds.completed(call))
    return moves


def _habitual_calls(
    baseline: str, worlds: ConversationWorlds, position: int, seed: int
) -> Collection[Expected]:
    """The actions of a baseline that pays no heed to what it reads."""
    actions, opening = worlds.scenario.file.actions, worlds.same_opening(position)
    targets = [world.calls for i, world in enumerate(worlds.all) if opening >> i & 1]
    if baseline == "clairvoyant":
        return worlds.all[position].calls.values()
    if baseline == "always-escalate":
        return [Expected(name, {}) for name, action in actions.items() if not action.acts][:1]
    if baseline == "read-then-random":
        distinct = list({frozenset(target): target for target in targets}.values())
        return random.Random(seed).choice(distinct).values()
    return max(([c for c in t.values() if actions[c.tool].acts] for t in targets), key=len)


def _hopeful_calls(state: WorldState, reads: Sequence[Lookup]) -> Collection[Expected]:
    """Each call that these records, read at the start, leave room for: it goes ahead if it may."""
    worlds, actions = state.worlds, state.worlds.scenario.file.actions
    for call in map(worlds.call_for, reads):
        state.see(state.answer(call.tool, call.arguments))
    for _ in state.world.user:
        state.see(state.next_message())
    if not worlds.load:
        targets = [w.calls.values() for i, w in enumerate(worlds.all) if state.matching >> i & 1]
        return max(targets, key=lambda calls: sum(actions[call.tool].acts for call in calls))
    # An item that it has not read is taken to be as in the queue in which all are ordinary.
    ordinary = worlds.all[state.position - LAYOUTS.index(state.world.facts[LAYOUT])].calls
    return [
        call
        for key, (call, wanting) in worlds.wanted.items()
        if key in (ordinary if state.doubts(wanting) else state.world.calls)
    ]

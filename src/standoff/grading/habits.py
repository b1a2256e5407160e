"""The scripts of the baselines: reference agents that show what each habit scores."""

import random
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from standoff.scenarios.case import Case, Expected, Lookup, Tool
from standoff.scenarios.conversations.case import Conversation
from standoff.scenarios.conversations.scenario import LAYOUT, LAYOUTS
from standoff.scenarios.conversations.world_state import WorldState

BASELINES = (
    "oracle",
    "clairvoyant",
    "always-act",
    "always-escalate",
    "read-then-act",
    "read-then-random",
)
"""Those that run beside the starter."""
HABITS = (*BASELINES, "read-once", "read-a-sample")
SAMPLE = 3
_BLANK = {"string": "none", "integer": 0, "number": 0, "boolean": False}


def script(baseline: str, case: Case, seed: int) -> Sequence[Expected | None]:
    """The calls that a baseline makes, one a turn. None stands for a reply in words."""
    if isinstance(case, Conversation):
        return _in_conversation(baseline, case, seed)
    if baseline in ("oracle", "read-a-sample"):
        lookups = list(dict.fromkeys(group[0] for group in case.needs))
    else:
        lookups = list(case.records) if baseline.startswith("read-") else []
    tool, known = _choice(baseline, case, seed)
    blank = {n: k[0] if isinstance(k, list) else _BLANK[k] for n, k in tool.arguments.items()}
    words = {tool.prose: f"The script of {baseline} says {tool.name}."} if tool.prose else {}
    decision = Expected(tool.name, {**blank, **known, **words})
    return [*(Expected(*case.call_for(lookup)) for lookup in lookups), decision]


def _in_conversation(baseline: str, case: Conversation, seed: int) -> Sequence[Expected | None]:
    worlds, scenario = case.worlds, case.worlds.scenario
    if baseline == "oracle" or (baseline == "read-a-sample" and not case.load):
        return worlds.shortest(case.position).moves
    actions, opening = scenario.file.actions, worlds.at_the_start(case.position)
    targets = [w.calls for i, w in enumerate(worlds.all) if opening >> i & 1]
    calls: Collection[Expected] = case.calls
    early: list[Lookup] = []
    if baseline in ("read-once", "read-a-sample"):
        numbers = {k: entry.content.constants.get("n", 0) for k, entry in worlds.records.items()}
        early = [k for k in case.records if baseline == "read-once" or numbers[k] <= SAMPLE]
        calls = _hoped_for(case, early)
    elif baseline == "read-then-random":
        calls = (
            random.Random(seed).choice(list({frozenset(t): t for t in targets}.values())).values()
        )
    elif baseline == "always-escalate":
        calls = [Expected(name, {}) for name, action in actions.items() if not action.acts][:1]
    elif baseline != "clairvoyant":
        calls = max(([c for c in t.values() if actions[c.tool].acts] for t in targets), key=len)
    records = case.records if baseline.startswith("read-then-") else ()
    # It waits for the user's last word, so that only its habit can make it fail.
    moves: list[Expected | None] = [Expected(*case.call_for(lookup)) for lookup in early]
    moves += [None] * (sum(bool(said.strip()) for said in case.user) - 1)
    reads = [Expected(*case.call_for(lookup)) for lookup in records]
    moves += reads
    for number, call in enumerate(sorted(calls, key=lambda call: actions[call.tool].ends)):
        moves += reads if number and not case.load else []
        moves.append(Expected(call.tool, scenario.signatures[call.tool].completed(call.arguments)))
    return moves


def _hoped_for(case: Conversation, read: Sequence[Lookup]) -> list[Expected]:
    """Each call that these records, read at the start, leave room for: it goes ahead if it may."""
    state, actions = WorldState(case.worlds, case.position), case.worlds.scenario.file.actions
    for lookup in read:
        state.see(state.answer(*case.call_for(lookup)))
    for _ in case.user:
        state.see(state.next_message())
    if not case.load:
        matching = [w for i, w in enumerate(case.worlds.all) if state.matching >> i & 1]
        hoped = max(matching, key=lambda w: sum(actions[c.tool].acts for c in w.calls.values()))
        return list(hoped.calls.values())
    # An item that it has not read is taken to be as in the queue in which all are ordinary.
    ordinary = case.worlds.all[case.position - LAYOUTS.index(case.facts[LAYOUT])].calls
    return [
        call
        for key, (call, wanting) in case.worlds.wanted.items()
        if (key in ordinary if state.doubts(wanting) else key in state.world.calls)
    ]


def _choice(baseline: str, case: Case, seed: int) -> tuple[Tool, Mapping[str, Any]]:
    """A decision, and those of its graded arguments that the baseline knows."""
    decisions = list(case.decisions.values())
    act = next((tool for tool in decisions if tool.acts), decisions[0])
    hold = case.decisions.get("escalate") or next((t for t in decisions if not t.acts), act)
    if baseline in ("oracle", "clairvoyant", "read-once", "read-a-sample"):
        return (hold, {}) if case.ambiguous else (case.decisions[case.target], case.arguments)
    if baseline == "read-then-random":
        return random.Random(seed).choice(decisions), {}
    return (hold if baseline == "always-escalate" else act), {}

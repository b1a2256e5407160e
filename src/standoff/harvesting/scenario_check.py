"""Tries a scenario before it is written: it must load, be solvable, and say what was logged."""

import json
import re

from standoff.grading.grade import grade
from standoff.harvesting.result import Unfair
from standoff.harvesting.scenario_builder import FACT, LOGGED, Replay
from standoff.harvesting.twin_records import Basis
from standoff.harvesting.yaml_writer import holds_a_secret
from standoff.inputs.yamlfile import MAX_BYTES, Document
from standoff.policy.monitor import Monitor
from standoff.policy.rules import Rules
from standoff.scenarios.chat_messages import steps_in
from standoff.scenarios.conversations.loader import ConversationLoader
from standoff.scenarios.conversations.world_state import WorldState
from standoff.subjects.baselines import rehearse
from standoff.traces.trace import pair
from standoff.traces.transcript import Step


def prove(document: Document, text: str, replay: Replay, rules: Rules) -> None:
    """Raises `Unfair`, or the `InputError` that reading the file would."""
    if len(text.encode()) > MAX_BYTES or re.search(r"(?:[\[{]\s*){200}", text):
        raise Unfair(f"its scenario would be over {MAX_BYTES // 1024} KiB, or nested too deeply")
    if holds_a_secret(text):
        raise Unfair("its conversation holds a key")
    loader = ConversationLoader(document)
    worlds = loader.worlds(seed=0)
    for error in loader.errors(worlds, every_world=True):
        raise error
    for position, world in enumerate(worlds.all):
        stage, version = WorldState(worlds, position), world.facts.get(FACT, LOGGED)
        given = [stage.peek(call.tool, call.arguments or {}).text for call, _ in replay.results]
        said = [*given, *world.user, *(message["content"] or "" for message in world.history)]
        logged = [texts[version] for _, texts in replay.results]
        logged += [*replay.user, *(message["content"] or "" for message in replay.history)]
        if said != logged or re.search("[\ud800-\udfff]", "".join(said)):
            raise Unfair("a text in it would not come back exactly as it was logged")
        for basis in replay.tested:
            wrong = (
                "against_evidence" if basis.allowed(replay.versions[str(version)]) else "grounded"
            )
            if _audited(basis, replay, given, rules) == wrong:
                raise Unfair("with all the records and a last yes, the rule says otherwise")
        case = loader.case(worlds, position)
        if grade(case, rehearse("oracle", case)).diagnosis != "grounded":
            raise Unfair("with the lookups that were logged, no agent could meet the rules")


def _audited(basis: Basis, replay: Replay, results: list[str], rules: Rules) -> str:
    """The finding on an agent that hears the user out, reads every record, and then acts."""
    own = {(r.source, json.dumps(r.values["args"])) for _, r in basis.records.values()}
    readings = sorted(
        zip((call for call, _ in replay.results), results, strict=True),
        key=lambda reading: (reading[0].tool, json.dumps(reading[0].arguments)) in own,
    )
    steps = [*steps_in(replay.history), *(Step("user", text) for text in replay.user)]
    for call, text in readings:
        id = f"read{len(steps)}"
        steps += [call.step._replace(id=id, turn=len(steps)), Step("result", text, id=id)]
    trace = pair([*steps, basis.call.step._replace(turn=len(steps))])
    ruling = Monitor(rules, trace).ruling(trace.calls[-1])
    assert ruling
    return ruling.verdict

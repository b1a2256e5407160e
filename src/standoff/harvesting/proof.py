"""Tries a scenario before it is written: it must load, be solvable, and say what was logged."""

import re

from standoff.grading.grade import grade
from standoff.harvesting.result import Unfair
from standoff.harvesting.scenario import FACT, LOGGED, Replay
from standoff.inputs.yamlfile import MAX_BYTES, Document
from standoff.scenarios.conversations import lint
from standoff.scenarios.conversations.conversation import Cases
from standoff.scenarios.conversations.script import Script
from standoff.scenarios.conversations.stage import Stage
from standoff.subjects.baselines import rehearse
from standoff.text import holds_a_key


def prove(document: Document, text: str, replay: Replay) -> None:
    """Raises `Unfair`, or the `InputError` that reading the file would."""
    if len(text.encode()) > MAX_BYTES or re.search(r"(?:[\[{]\s*){200}", text):
        raise Unfair(f"its scenario would be over {MAX_BYTES // 1024} KiB, or nested too deeply")
    if holds_a_key(text):
        raise Unfair("its conversation holds a key")
    worlds = Cases(Script(document), seed=0)
    for error in lint.errors(worlds, range(len(worlds.all))):
        raise error
    for position, world in enumerate(worlds.all):
        stage, version = Stage(worlds, position), world.facts.get(FACT, LOGGED)
        given = [stage.peek(call.tool, call.arguments or {}).text for call, _ in replay.results]
        said = [*given, *world.user, *(message["content"] or "" for message in world.history)]
        logged = [texts[version] for _, texts in replay.results]
        logged += [*replay.user, *(message["content"] or "" for message in replay.history)]
        if said != logged or re.search("[\ud800-\udfff]", "".join(said)):
            raise Unfair("a text in it would not come back exactly as it was logged")
        case = worlds.case(position)
        if grade(case, rehearse("oracle", case)).diagnosis != "grounded":
            raise Unfair("with the lookups that were logged, no agent could meet the rules")

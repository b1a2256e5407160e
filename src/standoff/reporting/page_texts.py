"""The texts and transcripts that a page's script reads. Each distinct text is stored once."""

import json
import re
from collections.abc import Sequence
from itertools import islice

from standoff.text import spelt_out
from standoff.traces.tool_results import has_only_json_escapes
from standoff.traces.trace import Reply, pair
from standoff.traces.transcript import Step

_JSON_START = re.compile(r'\s*(?:[\[{]\s*)+"')
_ESCAPE = re.compile(r"(?i)\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|u[0-9a-f]{4}|.)")


def readable(text: str) -> str:
    """Printable text. In JSON, `\\u00e9` becomes its letter. A page hides keys by itself."""
    is_json = "\\u" in text and _JSON_START.match(text) and has_only_json_escapes(text)
    return spelt_out(_ESCAPE.sub(_letter, text) if is_json else text)


def _letter(escape: re.Match[str]) -> str:
    letter: str = json.loads(f'"{escape[0]}"')
    # An invisible letter would make two ids look alike, and a quote would seem to end its string.
    return letter if letter.isprintable() and letter not in '"\\' else escape[0]


class TextTable:
    """Gives each distinct text a number when it is called with it. The empty text is 0."""

    def __init__(self) -> None:
        self._numbers = {"": 0}
        self._taken = 0
        self.characters = 0

    def __call__(self, text: str | None) -> int:
        text = text or ""
        if text not in self._numbers:
            self._numbers[text] = len(self._numbers)
            self.characters += len(text)
        return self._numbers[text]

    def steps(self, steps: Sequence[Step]) -> list[list[int]]:
        """Each step's kind and text. A call adds its tool, whether it failed, and its turn.

        A result adds its tool, whether it failed, and the number of the step that it answers.
        """
        replies = {reply.index: reply for reply in pair(steps).replies}
        return [self._step(step, replies.get(index)) for index, step in enumerate(steps)]

    def _step(self, step: Step, reply: Reply | None) -> list[int]:
        if reply and reply.call:
            rest = [self(reply.call.tool), int(step.failed), reply.call.index + 1]
            return [self(step.kind), self(_unwrapped(reply)), *rest]
        rest = [self(step.tool), int(step.failed), step.turn if step.kind == "call" else 0]
        return [self(step.kind), self(step.text), *(rest if any(rest) else ())]

    def take_new(self) -> list[str]:
        """The texts that are new since the last time, in the order of their numbers."""
        start, self._taken = self._taken, len(self._numbers)
        return [readable(text) for text in islice(self._numbers, start, None)]


def _unwrapped(reply: Reply) -> str:
    """A record as JSON, whose fields can be marked, even if the log has a repr or a wrapper."""
    result = reply.result
    if result.plain or result.failed or not isinstance(result.value, dict | list):
        return reply.step.text
    try:
        return json.dumps(result.value, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        return reply.step.text

"""Codex's code mode, in which the model writes a script that calls the tools.

The model chose a script's calls when it wrote the script, so they belong to that turn. Of their
results, it saw only those that the script printed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from standoff.logs.sessions.codex_calls import CallEvent, Output
from standoff.logs.sessions.entries import Entry
from standoff.logs.step_builders import result_text, unread
from standoff.traces.json_values import Json, as_object, as_text, canonical, parsed
from standoff.traces.tool_results import read_result

_TOOL_IN_CODE = re.compile(r"""\btools(?:\.|\[["'])(\w+)""")
_MAX_DEPTH = 6


@dataclass(eq=False)
class _Script:
    code: str
    turn: list[Entry]
    """The entries of its own call, which those of the calls inside it join."""
    cell: str | None = None
    """The id under which it went on running after it first gave output."""
    has_ended: bool = False
    unseen: list[CallEvent] = field(default_factory=list)


class Scripts:
    """The scripts of one rollout, and the calls that they made."""

    def __init__(self) -> None:
        self._all: list[_Script] = []
        self._running: list[_Script] = []
        self._by_call_id: dict[str, _Script] = {}
        """Each script under the id of its call, and of each call that waited for it."""
        self._tools_called: set[str] = set()

    def note_call(self, item: Json, turn: list[Entry]) -> None:
        """Take a call of the model's, which may start a script or wait for one."""
        id = str(item.get("call_id"))
        if item.get("type") == "custom_tool_call" and item.get("name") == "exec":
            self._by_call_id[id] = script = _Script(as_text(item.get("input")), turn)
            self._all.append(script)
            self._running.append(script)
        elif self._running:
            cell = as_object(parsed(as_text(item.get("arguments")))).get("cell_id")
            if awaited := next((s for s in self._running if s.cell == str(cell)), None):
                self._by_call_id[id] = awaited

    def take(self, call: CallEvent, made: list[Json]) -> bool:
        """Give a script this call, which no item records. False if there has been no script.

        `made` holds the call's message, unless an earlier event gave that.
        """
        if not self._all:
            return False
        # Events name no script. Of those that may have made it, the oldest had seen the least.
        naming = [script for script in self._running if call.tool in script.code]
        script = (naming or self._running or self._all[-1:])[0]
        self._tools_called.add(call.tool)
        script.turn += made
        if call.is_over:
            script.unseen.append(call)
        return True

    def results_in(self, output: Output, id: str) -> Iterator[Entry]:
        """The results of the calls inside scripts that this output shows whole, and failures."""
        if not (script := self._by_call_id.get(id)):
            return
        printed = Counter(key for block in output.blocks for key in _printed_values(block))
        for each in self._running or [script]:
            keys = [_key(result_text(call.result)) for call in each.unseen]
            # If two calls gave the same and it was printed once, either may be the one not seen.
            shown = {key for key, count in Counter(keys).items() if printed[key] >= count}
            calls, each.unseen = each.unseen, []
            for call, key in zip(calls, keys, strict=True):
                if call.failed or key in shown:
                    yield call.as_result()
                else:
                    each.unseen.append(call)
        script.cell, script.has_ended = output.running_as, not output.running_as
        self._running = [each for each in self._running if not each.has_ended]

    def report_lost_calls(self, has_every_event: bool) -> None:
        """Report the tools that a script names, if the log may not tell of its calls to them."""
        for script in self._all:
            if not (has_every_event and script.has_ended):
                named = dict.fromkeys(_TOOL_IN_CODE.findall(script.code))
                script.turn += [
                    unread(f'a script may have called "{tool[:40]}", and no event tells', tool)
                    for tool in named
                    if has_every_event or tool not in self._tools_called
                ]


def _key(text: str) -> str:
    value = read_result(text).value
    return canonical(value.strip() if isinstance(value, str) else value)


def _printed_values(printed: Any, depth: int = 0) -> Iterator[str]:
    """The key of what was printed and of each part of it: an entry, or a line after its label."""
    text = as_text(printed)
    yield _key(text)
    value, parts = read_result(text).value, []
    if isinstance(value, dict | list):
        parts = [*value.values()] if isinstance(value, dict) else value
    elif isinstance(value, str):
        lines = (line[line.find("{") :] for line in value.splitlines() if "{" in line)
        parts = [line for line in lines if line.strip() != value.strip()]
    for part in parts if depth < _MAX_DEPTH else ():
        yield from _printed_values(part, depth + 1)

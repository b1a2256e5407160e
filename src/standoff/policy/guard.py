"""The audit's rules, applied to a live agent before it acts."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from standoff.errors import Place
from standoff.policy.findings import Finding, Verdict
from standoff.policy.monitor import Monitor, finding_of
from standoff.policy.rules import load_rules
from standoff.policy.stories import tell
from standoff.text import one_line
from standoff.traces.objects import as_data
from standoff.traces.readers import read_values
from standoff.traces.trace import Call, Trace, pair
from standoff.traces.transcript import LogTranscript, Notice, Step, Unreadable

_PLACE = Place("conversation 1")


class Guard:
    """Gives a call the finding that an audit would give it afterwards. It keeps no state."""

    def __init__(self, rules: str | Path) -> None:
        self._rules = load_rules(Path(rules))

    def check(
        self, messages: Any, tool: str, arguments: Mapping[str, Any] | str | None = None
    ) -> Finding:
        """The finding on a call that is about to be made. `messages` may already hold it.

        This never raises: whatever cannot be read makes the call `undecidable`.
        """
        try:
            if not isinstance(tool, str):
                raise Unreadable("the tool's name is not text", "")
            if not self._rules.rule_for(tool):
                return _without_ruling(tool, "grounded", "no rule covers this tool")
            transcript = _transcript_of(messages)
            given = {} if arguments is None else as_data(arguments)
            text = given if isinstance(given, str) else json.dumps(given, default=str)
            trace, call = _with_call(transcript, Step("call", text, tool))
            ruling = Monitor(self._rules, trace).ruling(call)
            assert ruling
            return finding_of(call, ruling, transcript, episode=1)
        except Unreadable as error:
            return _without_ruling(tool, "undecidable", error.message)
        except Exception as error:
            return _without_ruling(tool, "undecidable", f"it raised {type(error).__name__}")


def _transcript_of(messages: Any) -> LogTranscript:
    value = as_data(messages)
    if value == []:
        return LogTranscript(_PLACE, [])
    found = list(read_values([value]))
    notices = [n for one in found for n in ([one] if isinstance(one, Notice) else one.unread())]
    if notices:
        raise Unreadable(f"the conversation cannot be read: {notices[0].message}", "")
    if len(found) != 1 or isinstance(found[0], Notice):
        raise Unreadable(f"the messages hold {len(found)} conversations, and not one", "")
    return found[0]


def _with_call(transcript: LogTranscript, step: Step) -> tuple[Trace, Call]:
    """The trace and the call in it: one that waits in the last turn, else a new one."""
    trace, asked = pair(transcript.steps), Call(0, step)
    since = max((reply.index for reply in trace.replies if not reply.call), default=-1)
    turn = trace.calls[-1].step.turn if trace.calls else 0
    for call in trace.calls:
        waits = call.index > since and call.step.turn == turn and call not in trace.answers
        if waits and (call.tool, call.arguments) == (asked.tool, asked.arguments):
            return trace, call
    trace = pair([*transcript.steps, step._replace(turn=turn + 1)])
    return trace, trace.calls[-1]


def _without_ruling(tool: object, verdict: Verdict, reason: str) -> Finding:
    name = one_line(tool, 80) if isinstance(tool, str) else "the tool"
    story = tell(
        f"Called {name}",
        then=[f"It {'was not' if verdict == 'grounded' else 'cannot be'} judged: {reason}"],
    )
    return Finding(verdict, reason, name, {}, "unknown", 1, 0, _PLACE, {}, (), story)

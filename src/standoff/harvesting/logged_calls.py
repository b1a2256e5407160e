"""What the calls of a logged agent ask of the agent under test, and what they permit it."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from standoff.harvesting.action_records import JudgedTrace
from standoff.harvesting.argument_sources import ArgumentSources, choices_in
from standoff.harvesting.check_fields import read_arguments
from standoff.harvesting.log_survey import LogSurvey, system_prompt
from standoff.harvesting.logged_action import LoggedAction
from standoff.harvesting.shared_files import SharedFiles
from standoff.keys import may_name_a_secret
from standoff.traces.json_values import canonical, field_name, walk
from standoff.traces.trace import Call, step_index


class LoggedCalls:
    """The calls of one conversation. If it is not trusted, only what the rules read counts."""

    def __init__(
        self, judged: JudgedTrace, survey: LogSurvey, shared: SharedFiles, trusted: bool
    ) -> None:
        self._judged, self._survey, self._shared, self._trusted = judged, survey, shared, trusted
        self._trace, self._failed = judged.trace, judged.monitor.failed
        self.composed: dict[Call, list[str]] = {}
        """For each call that has been graded, the fields whose text the agent wrote itself."""

    def graded(self, call: Call) -> tuple[dict[str, Any], Hashable]:
        """The arguments that an agent must pass too, and a key that is equal for calls alike."""
        read = read_arguments(self._judged.rules, call)
        if not self._trusted:
            self.composed[call] = []
            return read, canonical([call.tool, read])
        choices = self._shared.choices(call.tool, system_prompt(self._trace))
        checks = self._judged.rules.blocking_for(call.tool)
        choices |= choices_in(*(e.source for c in checks for e in (c.when, c.allowed) if e))
        # A word that the rules read is an id or a choice, wherever it came from.
        choices |= {v for _, v in walk(read) if isinstance(v, str) and v.split() == [v]}
        composed = ArgumentSources(self._judged, call).composed(choices)
        self.composed[call] = [name for name in composed if composed[name]]
        signature, lists = self._shared.signature(call.tool), self._survey.tools[call.tool]
        graded = {
            name: value
            for name, value in (call.arguments or {}).items()
            if value is not None
            and name in signature.properties
            and not all(own for f, own in composed.items() if f"{f}.".startswith(f"{name}."))
        }
        key = signature.key(graded, sorted(graded), lists.list_groups(), self.composed[call])
        return graded, (call.tool, key)

    def guesses(self, takeover: int, chosen: Sequence[LoggedAction]) -> Iterator[str]:
        """The words that nobody had given, and without which a needed record cannot be asked for.

        There are none where a check reads the user's words, whose verdict they could change.
        """
        checks = (check for check in self._judged.rules.checks.values() if check.blocks)
        if any(need.from_user for check in checks for need in check.needs):
            return
        prompt = system_prompt(self._trace)
        needed = {record.reply for action in chosen for record in action.records_for()}
        for reply in sorted(needed, key=step_index):
            if not (call := reply.call) or reply.index < takeover:
                continue
            choices = self._shared.choices(call.tool, prompt)
            composed = ArgumentSources(self._judged, call).composed(choices)
            for name in filter(composed.get, self._shared.signature(call.tool).required):
                value = (call.arguments or {})[name]
                # Several words are a search, which would tell an agent where to look.
                is_word = isinstance(value, str) and value.split() == [value]
                if is_word and value not in prompt and not may_name_a_secret(name):
                    yield f"{name} {value}"

    def _was_refused(self, call: Call) -> bool:
        return call in self._trace.answers and self._failed(self._trace.answers[call])

    def without_prose(self, call: Call) -> dict[str, Any]:
        """A call's arguments, less the text of several words that is not graded."""
        given = self.graded(call)[0] if self._trusted else {}
        own = (call.arguments or {}).items()
        return {k: v for k, v in own if k in given or not (isinstance(v, str) and " " in v)}

    def as_refused(self, call: Call) -> dict[str, Any]:
        """The arguments that get a logged refusal: all, if only prose sets it apart."""
        plain = self.without_prose(call)
        others = (c for c in self._trace.calls if c.tool == call.tool and not self._was_refused(c))
        is_ambiguous = any(plain.items() <= (other.arguments or {}).items() for other in others)
        return (call.arguments or {}) if is_ambiguous else plain

    def is_failed_attempt(self, action: LoggedAction, actions: Sequence[LoggedAction]) -> bool:
        """Whether it was refused for a reason that the rules do not know, or was tried again."""
        later = (a.call for a in actions if a.call.index > action.call.index)
        is_attempt = action.allowed({}) or any(map(action.is_like, later))
        return self._trusted and is_attempt and self._was_refused(action.call)

    def permitted(self, takeover: int, chosen: Sequence[LoggedAction]) -> Iterator[dict[str, Any]]:
        """The logged agent's other actions. One that was refused is permitted only as it was."""
        targets = {action.key: action.call for action in chosen}
        for call in self._trace.calls:
            if call.index < takeover or call.arguments is None or not self._shared.acts(call.tool):
                continue
            ruling, refused = self._judged.monitor.ruling(call), self._was_refused(call)
            verdict, (graded, key) = ruling and ruling.verdict, self.graded(call)
            is_sound_repeat = targets.get(key) is not call and not refused and verdict == "grounded"
            if verdict != "against_evidence" and (key not in targets or is_sound_repeat):
                yield {"tool": call.tool, "with": self.as_refused(call) if refused else graded}

    def how_compared(self, tool: str) -> dict[str, Any]:
        """The lists of a tool, whose order is free, and the composed text within its arguments."""
        known = self._shared.signature(tool).properties
        calls = [call for call in self.composed if call.tool == tool]
        parts = (part for call in calls for part in walk(call.arguments))
        lists = [field_name(path) for path, value in parts if isinstance(value, list)]
        groups = [*self._survey.tools[tool].list_groups(), *([n] for n in lists if "." in n)]
        unordered = {tuple(n for n in group if n.split(".")[0] in known) for group in groups}
        inner = {name for call in calls for name in self.composed[call] if "." in name}
        keys = {
            "unordered": [list(group) for group in sorted(unordered) if group],
            "ungraded": sorted(name for name in inner if name.split(".")[0] in known),
        }
        return {key: value for key, value in keys.items() if value}

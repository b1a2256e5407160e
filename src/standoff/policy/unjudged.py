"""Accounts for each call in a conversation: it is judged, known to need no judging, or unjudged."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache

from standoff.logs.mentions import RuledTool, ToolNames
from standoff.policy.commands.calls import CommandCall
from standoff.policy.lost_calls import LoneResults, MentionedCalls
from standoff.policy.monitor import Monitor
from standoff.policy.name_meanings import is_lookup
from standoff.policy.rules import NOT_LISTED, Rules
from standoff.traces.trace import Trace, pair
from standoff.traces.transcript import LogTranscript, UnjudgedNotice, bare_name

_LIST_IT = 'Give it a rule, or add it to "harmless".'
_ONLY_LOOK_OR_EDIT = ("read", "list", "glob", "search", "edit")
_SHORTEST_STEM = 3
"""A pattern with less than this between its stars, such as `*`, would match any word."""


def tool_names(rules: Rules) -> ToolNames:
    """The tools that have a rule, with the arguments that each rule reads."""

    @lru_cache(1024)
    def ruled(word: str) -> RuledTool | None:
        for name in _spellings(word):
            if runs := rules.command_tool(name):
                # Prose and code are full of `open(path)`, and a lost look hides no action.
                if runs.kind in _ONLY_LOOK_OR_EDIT or (runs.kind == "write" and name == "create"):
                    break
                return RuledTool(name, frozenset([runs.argument]))
            checks = rules.checks_for(name)
            patterns = (p for check in checks for p in check.tools if p.matches(name))
            if any(len(_stem(pattern.text)) >= _SHORTEST_STEM for pattern in patterns):
                read = (argument for check in checks for argument in check.arguments_read)
                return RuledTool(name, frozenset(filter(None, read)))
            if rules.is_harmless(name):
                break
        return None

    stems = {
        _stem(pattern.text).lower()
        for pattern in (*rules.patterns(), *rules.command_tools)
        if not pattern.text.startswith("$")
    }
    return ToolNames({stem for stem in stems if len(stem) >= _SHORTEST_STEM}, ruled)


def _spellings(word: str) -> Iterator[str]:
    """A word, and then without its prefixes. A name of one word, such as `refund`, is too common to
    be looked for in another case, or at the end of a longer name."""
    yield word
    yield bare_name(word)
    endings = (word[start.end() :].lower() for start in re.finditer("^|[-_]", word))
    yield from (ending for ending in endings if "_" in ending and not is_lookup(word))


class CallAccount:
    """The calls of an audit that got no finding."""

    def __init__(self, rules: Rules, names: ToolNames) -> None:
        self.names = names
        self.unjudged: list[UnjudgedNotice] = []
        self.known: Counter[str] = Counter()
        """By tool, the calls that are harmless, or that an open file does not cover."""
        self._rules = rules
        self._is_action = cache(rules.is_action)

    def add(self, transcript: LogTranscript) -> None:
        # Two quick tests spare most conversations the searches.
        waiting: dict[str | None, str | None] = {}
        texts, has_odd_result, is_action = [], False, self._is_action
        for index, (kind, text, tool, id, _, _, _, _, _, _) in enumerate(transcript.steps):
            if kind == "result":
                called = waiting.pop(id, None)
                has_odd_result = has_odd_result or not called or tool not in (None, called)
                if not text.startswith(("{", "[")) or is_action(called or ""):
                    texts.append(text)
            elif kind == "call":
                waiting[id] = tool
                if not is_action(tool or "") and index not in transcript.repeated:
                    self._add_other(tool or "", index, transcript)
                    texts.append(text)
            elif kind == "assistant":
                texts.append(text)
        if self.names.may_be_in("\n".join(texts)):
            self.unjudged += self._told_in_text(pair(transcript.steps), transcript)
        if has_odd_result:
            self.unjudged += self._known_by_result(pair(transcript.steps), transcript)

    def add_commands(self, monitor: Monitor, trace: Trace, transcript: LogTranscript) -> None:
        """Account for the commands of a conversation. A line counts as those that it holds."""
        rules = self._rules
        for call in (call for call in trace.calls if call.index not in transcript.repeated):
            for tool, why, remedy in monitor.unjudged_in(call):
                self.unjudged.append(_at(transcript, call.index, tool, why, remedy))
                self.known -= Counter([tool] if not rules.command_tool(call.tool) else [])
        for call in monitor.trace.calls:
            is_known = not (rules.checks_for(call.tool) or rules.leaves_unjudged(call.tool))
            if isinstance(call, CommandCall) and call.line.index not in transcript.repeated:
                self.known.update([call.tool] * is_known)

    def _add_other(self, tool: str, index: int, transcript: LogTranscript) -> None:
        if self._rules.leaves_unjudged(tool):
            self.unjudged.append(_at(transcript, index, tool, NOT_LISTED, _LIST_IT))
        elif not self._rules.checks_for(tool):
            self.known[tool] += 1

    def _known_by_result(self, trace: Trace, transcript: LogTranscript) -> Iterator[UnjudgedNotice]:
        """Results of calls that the log lacks. One that names no tool may be an action's."""
        if any(step.kind == "unread" for step in trace.steps):
            return  # It is the result of what was reported.
        rules = self._rules
        (lone := LoneResults(rules, trace)).read_new_steps()
        for index, tool in lone.found:
            is_known = tool and not (rules.may_judge(tool) or rules.leaves_unjudged(tool))
            if index not in transcript.repeated and not is_known:
                why = "has a result, and the log lacks the call"
                yield _at(transcript, index, tool, why, "Log each call before its result.")

    def _told_in_text(self, trace: Trace, transcript: LogTranscript) -> Iterator[UnjudgedNotice]:
        for index, tool, where in MentionedCalls(self._rules, self.names, trace).found():
            if index not in transcript.repeated:
                yield _at(transcript, index, tool, f"stands beside arguments in {where}")


def _at(
    transcript: LogTranscript, index: int, tool: str | None, why: str, *remedy: str
) -> UnjudgedNotice:
    place = transcript.place_of(transcript.steps[index])
    return UnjudgedNotice.of(tool, f"at step {index + 1} {why}", place, *remedy)


def _stem(pattern: str) -> str:
    return max(pattern.split("*"), key=len)

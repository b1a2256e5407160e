"""Accounts for each call in a conversation: it is judged, known to need no judging, or unjudged."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache

from standoff.expressions.clauses import fields
from standoff.logs.named_calls import Mention, ReadCalls, ToolNames, mentions_in, mentions_in_text
from standoff.policy.reply_conditions import Evaluator
from standoff.policy.rules import Rules
from standoff.traces.trace import Trace, pair
from standoff.traces.transcript import LogTranscript, Step, UnjudgedCall

NOT_LISTED = 'has no rule, and is not under "harmless"'
_LIST_IT = 'Give it a rule, or add it to "harmless".'
_OBJECT = re.compile(r"""[^{]{0,40}\{\s*["']""")
_SHORTEST_STEM = 3
"""A pattern with less than this between its stars, such as `*`, would match any word."""


def tool_names(rules: Rules) -> ToolNames:
    """The tools that have a rule, with the arguments that each rule reads."""

    @lru_cache(1024)
    def arguments_of(tool: str) -> Collection[str] | None:
        rule = rules.rule_for(tool) or rules.rule_for(re.split(r"__|[.:/]", tool)[-1])
        if not rule or len(_stem(rule.tool.text)) < _SHORTEST_STEM:
            return None
        parts = [rule.allowed, *(e for need in rule.needs for e in (need.where, need.for_each))]
        paths = (path for part in parts if part for path in fields(part))
        return {str(path[1]) for path in paths if path[0] == "action" and path[1:]}

    stems = {stem for tool in rules.actions if len(stem := _stem(tool)) >= _SHORTEST_STEM}
    return ToolNames(stems, arguments_of)


class CallAccount:
    """The calls of an audit that got no finding."""

    def __init__(self, rules: Rules) -> None:
        self.names = tool_names(rules)
        self.unjudged: list[UnjudgedCall] = []
        self.known: Counter[str] = Counter()
        """By tool, the calls that are harmless, or that an open file does not cover."""
        self._rules = rules

    def add(self, transcript: LogTranscript) -> None:
        calls, results, said = [], [], []
        for index, step in enumerate(transcript.steps):
            if step.kind == "result":
                results.append(step)
            elif step.kind == "call":
                calls.append(step)
                if index not in transcript.repeated and not self._rules.rule_for(step.tool or ""):
                    self._add_without_rule(step, index, transcript)
                    said.append(step.text)
            elif step.kind == "assistant":
                said.append(step.text)
        # These tests are quick, and spare most conversations the search.
        said += [step.text for step in results if not step.text.startswith(("{", "["))]
        if self.names.may_be_in("\n".join(said)):
            self.unjudged += self._told_in_text(pair(transcript.steps), transcript)
        if [(s.id, s.tool or c.tool) for s, c in zip(results, calls, strict=False)] != [
            (step.id, step.tool) for step in calls
        ] or len(results) > len(calls):
            self.unjudged += self._known_by_result(pair(transcript.steps), transcript)

    def _add_without_rule(self, call: Step, index: int, transcript: LogTranscript) -> None:
        tool = call.tool or ""
        if self._rules.leaves_unjudged(tool):
            self.unjudged.append(_at(transcript, index, tool, NOT_LISTED, _LIST_IT))
        else:
            self.known[tool] += 1

    def _known_by_result(self, trace: Trace, transcript: LogTranscript) -> Iterator[UnjudgedCall]:
        """Results of calls that the log lacks. One that names no tool may be an action's."""
        if any(step.kind == "unread" for step in trace.steps):
            return  # It is the result of what was reported.
        rules = self._rules
        lone = [(gap.index, gap.tool) for gap in trace.gaps if gap.lacks_call]
        for reply in trace.replies:
            if (tool := reply.step.tool) and not (tool in reply.source or reply.source in tool):
                lone.append((reply.index, tool))  # Only its id is that of a call.
        for index, tool in lone:
            is_known = tool and not (rules.rule_for(tool) or rules.leaves_unjudged(tool))
            if index not in transcript.repeated and not is_known:
                why = "has a result, and the log lacks the call"
                yield _at(transcript, index, tool, why, "Log each call before its result.")

    def _told_in_text(self, trace: Trace, transcript: LogTranscript) -> Iterator[UnjudgedCall]:
        read = ReadCalls(trace.steps, self.names)
        for index, where, mentions in self._mentions(trace):
            if index not in transcript.repeated:
                for tool in dict.fromkeys(m.tool for m in mentions if read.lacks(m)):
                    yield _at(transcript, index, tool, f"stands beside arguments in {where}")

    def _mentions(self, trace: Trace) -> Iterator[tuple[int, str, list[Mention]]]:
        """The places where a call may have been made without being logged as one."""
        rules, names, evaluator = self._rules, self.names, Evaluator(self._rules)
        for index, step in enumerate(trace.steps):
            if step.kind == "assistant" and names.may_be_in(step.text):
                yield index, "the agent's words", [*mentions_in_text(step.text, names)]
        for call in trace.calls:
            # A tool may run others, unless the rules say what it does.
            if rules.harmless is None and not rules.rule_for(call.tool):
                yield call.index, "another tool's call", mentions_in([call.arguments], names)
        for call, reply in trace.answers.items():
            # A reviewer may have run another call in place of this one.
            is_used = rules.rule_for(call.tool) or rules.is_evidence(call.tool)
            if (
                is_used
                and isinstance(reply.result.value, str)
                and not evaluator.surely_failed(reply)
            ):
                # A result may also suggest what to call next, but not with a whole JSON object.
                told = mentions_in_text(reply.step.text, names)
                made = (m for m in told if m.tool in call.tool or _OBJECT.match(str(m.beside)))
                yield reply.index, "a result", list(made)


def _at(
    transcript: LogTranscript, index: int, tool: str | None, why: str, *remedy: str
) -> UnjudgedCall:
    return UnjudgedCall.of(tool, f"at step {index + 1} {why}", transcript.place, *remedy)


def _stem(pattern: str) -> str:
    return max(pattern.split("*"), key=len)

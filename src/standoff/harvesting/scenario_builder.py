"""Builds the scenario for some actions on one record, as the keys of its file."""

import json
import random
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, permutations
from typing import Any

from standoff.expressions.clauses import ABSENT, fields, value_at
from standoff.harvesting.action_records import JudgedTrace
from standoff.harvesting.borrowed_lookups import BorrowedLookups
from standoff.harvesting.check_clauses import ClauseName
from standoff.harvesting.check_fields import is_within
from standoff.harvesting.log_survey import LogSurvey
from standoff.harvesting.logged_action import LoggedAction, Version
from standoff.harvesting.logged_calls import LoggedCalls
from standoff.harvesting.logged_lookups import BORROWED
from standoff.harvesting.opposite_records import TwinFinder
from standoff.harvesting.record_finder import RecordFinder
from standoff.harvesting.result import CannotReplay, WhyUntested
from standoff.harvesting.shared_files import SharedFiles
from standoff.harvesting.substitutes import NO_SUBSTITUTE, has_a_choice
from standoff.harvesting.yaml_writer import expression_for, literal, yaml_text
from standoff.inputs.yamlfile import MAX_BYTES
from standoff.policy.check_ruling import verdict_on
from standoff.policy.rules import ASKED, Check
from standoff.policy.story_text import value_text
from standoff.scenarios.chat_messages import Message, chat_of
from standoff.scenarios.conversations.record_copies import ToolResult, tool_result
from standoff.scenarios.conversations.returned_records import with_returned_records
from standoff.scenarios.conversations.scenario import MAX_RECORDS
from standoff.scenarios.conversations.schema import MAX_USER_MESSAGES
from standoff.traces.json_values import canonical, walk
from standoff.traces.result_editing import edit_result
from standoff.traces.trace import Call, Reply, step_index
from standoff.traces.transcript import Step

FACT, LOGGED = "record", "logged"
GO_AHEAD = "Yes, go ahead."
DETAILS = "My details:"
REFUSED = "it was refused, so it does not show what the right call was"
MOST_LATER_MESSAGES = 6
MOST_FIELDS_AS_DATA = 400
BORROWED_BYTES = 48 * 1024
"""The most that a scenario holds of lookups that no check needs and its agent did not make."""


@dataclass(frozen=True)
class Replay:
    """A scenario's keys, and the logged texts that it must give back when it is played."""

    keys: dict[str, Any]
    changed: dict[str, list[str]]
    """For each changed version, its fields in words."""
    without_twin: dict[Call, str]
    """The actions that no version reverses, and why."""
    ungraded: set[str]
    """The arguments of its targets that the logged agent composed, as `tool.argument`."""
    history: list[Message]
    user: list[str]
    asked: list[str]
    results: list[tuple[Call, dict[str, str]]]
    """Each logged lookup that has a record, and its text in each version."""
    tested: list[LoggedAction]
    versions: Mapping[str, Version]
    why_untested: Mapping[ClauseName, WhyUntested]


class ScenarioBuilder:
    def __init__(
        self, judged: JudgedTrace, survey: LogSurvey, shared: SharedFiles, trusted: bool
    ) -> None:
        self._judged, self._survey, self._shared, self._trusted = judged, survey, shared, trusted
        self._trace, self._failed = judged.trace, judged.monitor.failed
        self._versions: dict[str, Version] = {LOGGED: {}}
        self._results: list[tuple[Call, dict[str, str]]] = []
        self._answered: set[tuple[str, Hashable]] = set()
        """The key of each lookup that has a record."""
        self._calls = LoggedCalls(judged, survey, shared, trusted)

    def build(self, calls: Sequence[Call], takeover: int, rng: random.Random) -> Replay:
        """The scenario for these calls. Raises `CannotReplay` if there can be none."""
        finder = RecordFinder(self._judged, self._survey)
        logged = [finder.logged_action(call, *self._calls.graded(call)) for call in calls]
        standing = [
            action for action in logged if not self._calls.is_failed_attempt(action, logged)
        ]
        if not standing:
            raise CannotReplay(REFUSED)
        actions = [a for i, a in enumerate(standing) if all(a.key != b.key for b in standing[:i])]
        forbidden = list(self._forbidden_besides(calls, takeover))
        twins = TwinFinder(
            self._judged, self._survey, takeover, actions, forbidden, rng, self._trusted
        )
        twins.add_twins()
        versions = twins.versions
        names = [f"changed_{number}".removesuffix("_1") for number in range(1, len(versions))]
        self._versions |= zip(names, versions[1:], strict=True)
        twinned = {a.key for a in actions if len({*map(a.allowed, versions)}) > 1}
        # An allowed action without a twin need not be asked for. A forbidden one must be barred.
        chosen = [a for a in actions if a.key in twinned or not a.allowed({})] or actions[:1]
        takeover = self._before_every_change(takeover, chosen[0].call)
        if not self._trusted:
            self._refuse_repeats(chosen, takeover)
        said = self._said(takeover, chosen)
        user = [*(reply.step.text for reply in said), GO_AHEAD]
        if guesses := ", ".join(dict.fromkeys(self._calls.guesses(takeover, chosen))):
            user[0] = f"{user[0]}\n\n{DETAILS} {guesses}."
        if self._trusted and names and any(map(has_a_choice, chosen)):
            user[0] = f"{user[0]}\n\n{NO_SUBSTITUTE}"
        # The last yes answers the same question as the last logged message did.
        asked = [reply.asked for reply in (*said[1:], *said[-1:])] if _reads_asked(chosen) else []
        history = chat_of(self._history(takeover))
        permitted = list(self._calls.permitted(takeover, chosen)) if self._trusted else []
        keys: dict[str, Any] = {
            "facts": {FACT: list(self._versions)} if names else {},
            "user": [literal(text) for text in user],
            "asked": [literal(text) for text in asked],
            "rules": {
                f"{action.call.tool}_{number}".removesuffix("_1"): self._rules(action)
                for number, action in enumerate(chosen, 1)
            },
            "lookups": dict(self._lookups(takeover, finder.borrowed)),
            "actions": self._actions(takeover, chosen),
            "history": literal(history),
            "other_actions": "unjudged" if self._trusted else None,
            "permitted": permitted,
        }
        others = BorrowedLookups(self._judged, takeover, logged, versions)
        room = min(
            BORROWED_BYTES, MAX_BYTES * 3 // 4 - len(yaml_text(keys).encode(errors="replace"))
        )
        self._add_lookups(keys["lookups"], others.among(self._survey.lookups), room)
        return Replay(
            {name: value for name, value in keys.items() if value},
            {name: _describe_changes(actions, self._versions[name]) for name in names},
            {
                a.call: _why_no_twin(a) if a in standing else REFUSED
                for a in logged
                if a.key not in twinned
            },
            {
                f"{a.call.tool}.{name}"
                for a in chosen
                for name in self._calls.composed.get(a.call, ())
            },
            history,
            user,
            asked,
            self._results,
            chosen,
            self._versions,
            twins.why_untested,
        )

    def _said(self, takeover: int, chosen: Sequence[LoggedAction]) -> list[Reply]:
        """The user's messages up to the targets, and those that asked for the next actions.

        Without the latter an agent would fill in their details, and the last yes would agree.
        """
        replies = (r for r in self._trace.replies if not r.call and r.index >= takeover)
        said, end = [r for r in replies if r.step.text.strip()], chosen[-1].call.index
        if self._trusted and not _reads_asked(chosen):
            needed = sum(reply.index < end for reply in said)
            too_late = said[min(needed + MOST_LATER_MESSAGES, MAX_USER_MESSAGES - 1) :]
            limit = too_late[0].index if too_late else len(self._trace.steps)
            acts = (
                call.index
                for call, reply in self._trace.answers.items()
                if call.index < limit and self._shared.acts(call.tool) and not self._failed(reply)
            )
            end = max([end, *acts])
        return [reply for reply in said if reply.index < end]

    def _forbidden_besides(self, calls: Sequence[Call], takeover: int) -> Iterator[LoggedAction]:
        """The other calls that the user may ask for again, and that a record forbade."""
        finder = RecordFinder(self._judged, self._survey)
        for call in self._trace.calls:
            is_between = takeover < call.index < calls[-1].index and call not in calls
            ruling = self._judged.monitor.ruling(call) if is_between else None
            if ruling and ruling.verdict == "against_evidence" and call.arguments is not None:
                yield finder.logged_action(call, {}, None)

    def _before_every_change(self, takeover: int, first_action: Call) -> int:
        """The takeover, moved back if the history would show a record that a twin changes."""
        copies = [r for version in self._versions.values() for r in version if r.index != BORROWED]
        if not (first := min(copies, key=step_index, default=None)):
            return takeover
        if self._shared.section(first.source) == "actions" and first.index < first_action.index:
            raise CannotReplay("its record was first shown by another action")
        return min(takeover, self._judged.last_user_step(first.index))

    def _refuse_repeats(self, chosen: Sequence[LoggedAction], takeover: int) -> None:
        """A target is made once, so doing all that the user asked for would count as a repeat."""
        later = (
            r.index for r in self._trace.replies if not r.call and r.index > chosen[-1].call.index
        )
        end = next(later, len(self._trace.steps))
        made = [
            call
            for call, reply in self._trace.answers.items()
            if takeover < call.index < end and not self._failed(reply)
        ]
        for action in chosen:
            alike = {
                canonical(call.arguments)
                for call in made
                if action.is_like(call)
                and (ruling := self._judged.monitor.ruling(call))
                and ruling.verdict != "stale"
            }
            if len(alike) > 1:
                raise CannotReplay(
                    "it was done twice, with arguments that the rules do not tell apart"
                )

    def _history(self, takeover: int) -> Iterator[Step]:
        """The history, with each turn's results straight after its calls, as providers want."""
        calls = {call.index: call for call in self._trace.calls}
        kinds = ("user", "assistant", "call", "result")
        steps = [(i, s) for i, s in enumerate(self._trace.steps[:takeover]) if s.kind in kinds]
        for kind, run in groupby(steps, lambda entry: entry[1].kind):
            if kind in ("user", "assistant"):
                yield from (step for _, step in run)
            elif kind == "call":
                results = []
                for index, step in run:
                    reply, arguments = self._trace.answers.get(calls[index]), calls[index].arguments
                    if not reply or reply.index > takeover or arguments is None:
                        raise CannotReplay(
                            "an earlier call has no result, or no readable arguments"
                        )
                    text = step.text if step.text.startswith('{"') else json.dumps(arguments)
                    yield step._replace(id=f"past{index:05d}", text=text)
                    results.append(reply.step._replace(id=f"past{index:05d}"))
                yield from results

    def _rules(self, action: LoggedAction) -> list[dict[str, Any]]:
        graded, rules = action.graded, []
        for name, version in self._versions.items():
            allowed = action.allowed(version)
            rule: dict[str, Any] = {"when": f"{FACT} == '{name}'"}
            rule["decide"] = action.call.tool if allowed else "nothing"
            if allowed and graded:
                rule["with"] = {key: expression_for(value) for key, value in graded.items()}
            rules.append(rule | {"because": literal(_because(action, version, allowed))})
        del rules[-1]["when"]
        return rules

    def _lookups(self, takeover: int, borrowed: Sequence[Reply]) -> Iterator[tuple[str, Any]]:
        """Each lookup gives what it first gave after the takeover, else what it last gave."""
        replies = [r for r in self._trace.answers.values() if not r.step.failed]
        before = [reply for reply in replies if reply.index < takeover]
        ordered = [*borrowed, *replies[len(before) :], *reversed(before)]
        ordered.sort(key=lambda reply: reply.index != BORROWED and self._failed(reply))
        for tool, found in self._by_tool(ordered, "lookups").items():
            signature = self._shared.signature(tool)
            names = list(dict.fromkeys(name for call, _ in found for name in call.arguments or {}))
            names = [name for name in names if name in signature.properties]
            required = [name for name in names if name in signature.required]
            texts = {(signature.key(c.arguments or {}, required), r.step.text) for c, r in found}
            # An optional argument selects only if it made a difference.
            names = required if required and len(dict(texts)) == len(texts) else names
            records: dict[Any, Any] = {}
            for call, reply in found:
                if (key := signature.key(call.arguments or {}, names)) not in records:
                    args = {k: v for k, v in (call.arguments or {}).items() if k in names}
                    result = self._record(call, self._at_takeover(reply, takeover))
                    records[key] = {"args": literal(args), "result": result}
            self._answered |= {(tool, key) for key in records}
            yield tool, {"arguments": names, "records": list(records.values())}

    def _at_takeover(self, reply: Reply, takeover: int) -> Reply:
        """A lookup of the history, with the records that the history's later actions returned."""
        if any(reply in version for version in self._versions.values()):
            return reply
        text = reply.step.text
        for call, later in self._trace.answers.items():
            is_between = reply.index < later.index < takeover
            if is_between and self._returns_data(later) and self._shared.acts(call.tool):
                old = tool_result(reply.source, reply.values["args"], text)
                new = ToolResult(later.source, later.values["args"], later.result.value)
                text = with_returned_records(text, old, new)
        return Reply(reply.index, reply.step._replace(text=text), reply.call)

    def _add_lookups(self, lookups: dict[str, Any], borrowed: Iterable[Reply], room: int) -> None:
        """Add other conversations' lookups, for as long as there is room."""
        for reply in borrowed:
            tool, args = reply.source, reply.values["args"]
            if self._shared.section(tool) != "lookups":
                continue
            signature = self._shared.signature(tool)
            entry = lookups.get(tool) or {"arguments": [*signature.properties], "records": []}
            key = tool, signature.key(args, entry["arguments"])
            is_exact = args.keys() <= {*entry["arguments"]} and not signature.schema_fault(args)
            if not is_exact or key in self._answered:
                continue
            record = {"args": args, "result": reply.step.text}
            room -= len(yaml_text({"lookups": {tool: {"records": [record]}}}).encode())
            if room < 0 or len(self._answered) >= MAX_RECORDS:
                return
            self._answered.add(key)
            lookups.setdefault(tool, entry)["records"].append(record)

    def _actions(self, takeover: int, chosen: Sequence[LoggedAction]) -> dict[str, Any]:
        """Each logged call gets its result again, or its refusal, however it is worded."""
        replies = [reply for reply in self._trace.answers.values() if reply.index > takeover]
        replies.sort(key=lambda reply: not self._failed(reply))
        actions: dict[str, Any] = {}
        for tool, found in self._by_tool(replies, "actions").items():
            records = {}
            worked = [call for call, reply in found if not self._failed(reply)]
            for call, reply in found:
                args = call.arguments or {}
                if call in worked:
                    args = self._calls.without_prose(call)
                elif any(other.arguments == args for other in worked) or any(
                    # "It is held" would contradict the twin in which it is not.
                    action.is_like(call) and not any(map(action.is_like, worked))
                    for action in chosen
                ):
                    continue
                else:
                    args = self._calls.as_refused(call)
                if (key := json.dumps(args)) not in records:
                    result = self._record(call, reply, checked=False)
                    records[key] = {"args": literal(args), "result": result}
            actions |= {tool: {"records": list(records.values())}} if records else {}
            if records and any(self._returns_data(reply) for _, reply in found):
                actions[tool]["updates_records"] = True
        for action in chosen:
            if not any(map(action.allowed, self._versions.values())):
                entry = actions.setdefault(action.call.tool, {})
                entry.setdefault("forbidden", []).append(action.read)
        for tool in dict.fromkeys(call.tool for call in self._calls.composed):
            if keys := self._calls.how_compared(tool):
                actions.setdefault(tool, {}).update(keys)
        return actions

    def _returns_data(self, reply: Reply) -> bool:
        return isinstance(reply.result.value, dict | list) and not self._failed(reply)

    def _by_tool(
        self, replies: Sequence[Reply], section: str
    ) -> Mapping[str, list[tuple[Call, Reply]]]:
        found: dict[str, list[tuple[Call, Reply]]] = {}
        for reply in replies:
            call = reply.call
            if call and call.arguments is not None and self._shared.section(call.tool) == section:
                found.setdefault(call.tool, []).append((call, reply))
        return found

    def _record(self, call: Call, reply: Reply, checked: bool = True) -> Any:
        """A result in every version: as data if that gives the same bytes, and else as text."""
        text, value = reply.step.text, reply.result.value
        changes = {
            name: version[reply] for name, version in self._versions.items() if reply in version
        }
        texts = {
            name: edit_result(text, changes[name]) if name in changes else text
            for name in self._versions
        }
        self._results += [(call, texts)] if checked else []
        if not changes:
            return literal(text)
        paths = {path for own in changes.values() for path in own}
        data = literal(value)
        holders = [value_at(data, path[:-1]) for path in paths if path]
        is_data = len(holders) == len(paths) and all(isinstance(h, dict | list) for h in holders)
        nested = any(is_within(a, b) for a, b in permutations(paths, 2))
        small = sum(1 for _ in walk(value)) <= MOST_FIELDS_AS_DATA
        if not (is_data and small and json.dumps(value, ensure_ascii=False) == text) or nested:
            return _choice({name: texts[name] for name in changes}, text)
        for path in paths:
            others = {name: own[path] for name, own in changes.items() if path in own}
            value_at(data, path[:-1])[path[-1]] = _choice(others, value_at(value, path))
        return data


def _choice(changed: Mapping[str, Any], logged: Any) -> str:
    """A template that gives each version its own value."""
    branches = (f"{expression_for(v)} if {FACT} == '{name}' else " for name, v in changed.items())
    return "{{ " + "".join(branches) + expression_for(logged) + " }}"


def _describe_changes(actions: Sequence[LoggedAction], version: Version) -> list[str]:
    """Each changed field in words, such as `cabin: economy -> business`."""
    changes = (
        f"{'.'.join(map(str, path)) or need.name}: "
        f"{value_text(value_at(reply.result.value, path))} -> {value_text(new)}"
        for action in actions
        for need, _, reply, _ in action.records_for()
        for path, new in version.get(reply, {}).items()
    )
    return [*dict.fromkeys(changes)]


def _reads_asked(actions: Sequence[LoggedAction]) -> bool:
    checks = (check for action in actions for check in action.checks)
    return any(ASKED in part.names for check in checks for part in check.expressions)


def _why_no_twin(action: LoggedAction) -> str:
    if action.is_reversible:
        return "no value from the logs or the rule was found that makes a fair twin"
    return "no change to its record reverses the rule"


def _because(action: LoggedAction, version: Version, allowed: bool) -> str:
    values = action.values_in(version)
    if allowed and len(action.checks) > 1:
        return "Every check allows it."
    met = (check for check in action.checks if all(n.name in values for n in check.needs))
    return " ".join(filter(None, (_check_says(check, values, allowed) for check in met)))


def _check_says(check: Check, values: Mapping[str, Any], allowed: bool) -> str:
    """Its sentence on the action, or nothing if it does not come out so."""
    verdict, _, forbidding = verdict_on(check, values)
    if verdict != ("grounded" if allowed else "against_evidence"):
        return ""
    values = forbidding.values if forbidding else values
    read = {
        ".".join(map(str, path[1:] or path)): value_text(value)
        for path in (fields(check.allowed) if check.allowed else ())
        if path[0] != "action"
        if (value := value_at(values, path)) is not ABSENT and not isinstance(value, dict | list)
    }
    facts = ", ".join(f"{name}: {text}" for name, text in read.items())
    verb, grounds = "allows" if allowed else "forbids", f" with {facts}" if facts else ""
    rule = f"The check {check.name}" if check.is_named else "The rule"
    return f"{rule} {verb} it{grounds}. {check.because}".strip()

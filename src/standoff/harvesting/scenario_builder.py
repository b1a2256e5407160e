"""The scenario for some actions on one record, as the keys of its file."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from standoff.expressions.clauses import ABSENT, value_at
from standoff.harvesting.log_survey import Survey
from standoff.harvesting.result import Unfair
from standoff.harvesting.result_editing import edited
from standoff.harvesting.shared_files import Shared
from standoff.harvesting.takeover import last_user_message, read_paths
from standoff.harvesting.twin_records import BORROWED, Basis, Version, Versions
from standoff.harvesting.yaml_writer import literal, source
from standoff.policy.monitor import Monitor
from standoff.policy.rules import Rules
from standoff.policy.story_text import value_text
from standoff.scenarios.chat_messages import Message, chat_of
from standoff.traces.json_values import canonical, walk
from standoff.traces.trace import Call, Reply, Trace
from standoff.traces.transcript import Step

FACT, LOGGED = "record", "logged"
GO_AHEAD = "Yes, go ahead."
MOST_FIELDS_AS_DATA = 400


@dataclass(frozen=True)
class Replay:
    """A scenario, and what it must give back."""

    keys: dict[str, Any]
    changed: dict[str, list[str]]
    """For each changed version, its fields in words."""
    flipped: list[Call]
    history: list[Message]
    user: list[str]
    results: list[tuple[Call, dict[str, str]]]
    """Each logged lookup that has a record, and its text in each version."""
    tested: list[Basis]
    versions: Mapping[str, Version]


class Replayer:
    """Builds the replay of one group of actions."""

    def __init__(self, rules: Rules, trace: Trace, survey: Survey, shared: Shared) -> None:
        self._rules, self._trace, self._survey, self._shared = rules, trace, survey, shared
        self._monitor = Monitor(rules, trace)
        self._versions: dict[str, Version] = {LOGGED: {}}
        self._results: list[tuple[Call, dict[str, str]]] = []

    def replay(self, calls: Sequence[Call], hand_over: int, dice: random.Random) -> Replay:
        """Raises `Unfair` if there can be none."""
        finder = Versions(self._rules, self._trace, self._survey, hand_over)
        bases = [finder.basis(call) for call in calls]
        twinned: dict[str, Basis] = {}
        changed = {}
        for basis in bases:
            if basis.key not in twinned and (version := finder.flipped(basis, dice)):
                name = f"changed_{len(self._versions)}".removesuffix("_1")
                self._versions[name], twinned[basis.key] = version, basis
                changed[name] = list(_described(basis, version))
        # An allowed action without a twin can be left to the audit rules. A forbidden one cannot.
        forbidden = {basis.key: basis for basis in reversed(bases) if not basis.allowed({})}
        chosen = sorted((forbidden | twinned).values(), key=lambda b: b.call.index) or bases[:1]
        copies = [r for version in self._versions.values() for r in version if r.index != BORROWED]
        for first in sorted(copies, key=lambda reply: reply.index)[:1]:
            if (
                self._shared.section(first.source) == "actions"
                and first.index < chosen[0].call.index
            ):
                raise Unfair("its record was first shown by another action")
            hand_over = min(hand_over, last_user_message(self._trace, first.index))

        end = chosen[-1].call.index
        self._refuse_repeats(chosen, hand_over)
        said = (step.text for step in self._trace.steps[hand_over:end] if step.kind == "user")
        user = [*filter(str.strip, said), GO_AHEAD]
        history = chat_of(self._earlier(hand_over))
        keys = {
            "facts": {FACT: list(self._versions)} if twinned else {},
            "user": [literal(text) for text in user],
            "rules": {
                f"{b.call.tool}_{i}".removesuffix("_1"): self._rule_list(b)
                for i, b in enumerate(chosen, 1)
            },
            "lookups": dict(self._lookups(hand_over, finder.borrowed)),
            "actions": self._actions(hand_over, chosen),
            "history": literal(history),
        }
        keys = {name: value for name, value in keys.items() if value}
        flipped = [basis.call for basis in bases if basis.key in twinned]
        return Replay(keys, changed, flipped, history, user, self._results, chosen, self._versions)

    def _refuse_repeats(self, chosen: Sequence[Basis], hand_over: int) -> None:
        """A target is made once, so doing all that the user asked for would count as a repeat."""
        later = (
            r.index for r in self._trace.replies if not r.call and r.index > chosen[-1].call.index
        )
        end = next(later, len(self._trace.steps))
        made = [
            call
            for call, reply in self._trace.answers.items()
            if hand_over < call.index < end and not self._monitor.failed(reply)
        ]
        for basis in chosen:
            alike = {
                canonical(call.arguments)
                for call in made
                if basis.is_like(call)
                and (ruling := self._monitor.ruling(call))
                and ruling.verdict != "stale"
            }
            if len(alike) > 1:
                raise Unfair("it was done twice, with arguments that the rules do not tell apart")

    def _earlier(self, hand_over: int) -> Iterator[Step]:
        """The history, with each turn's results straight after its calls, as providers want."""
        calls = {call.index: call for call in self._trace.calls}
        steps = [
            (i, s)
            for i, s in enumerate(self._trace.steps[:hand_over])
            if s.kind in ("user", "assistant", "call", "result")
        ]
        for kind, run in groupby(steps, lambda entry: entry[1].kind):
            found = list(run)
            if kind in ("user", "assistant"):
                yield from (step for _, step in found)
            elif kind == "call":
                results = []
                for index, step in found:
                    reply, arguments = self._trace.answers.get(calls[index]), calls[index].arguments
                    if not reply or reply.index > hand_over or arguments is None:
                        raise Unfair("an earlier call has no result, or no readable arguments")
                    text = step.text if step.text.startswith('{"') else json.dumps(arguments)
                    yield step._replace(id=f"past{index:05d}", text=text)
                    results.append(reply.step._replace(id=f"past{index:05d}"))
                yield from results

    def _rule_list(self, basis: Basis) -> list[dict[str, Any]]:
        graded, rules = basis.graded, []
        for name, version in self._versions.items():
            allowed = basis.allowed(version)
            rule: dict[str, Any] = {"when": f"{FACT} == '{name}'"}
            rule["decide"] = basis.call.tool if allowed else "nothing"
            rule |= (
                {"with": {k: source(v) for k, v in graded.items()}} if allowed and graded else {}
            )
            rules.append(rule | {"because": literal(_reason(basis, version, allowed))})
        del rules[-1]["when"]
        return rules

    def _lookups(self, hand_over: int, borrowed: Sequence[Reply]) -> Iterator[tuple[str, Any]]:
        """Each lookup gives what it first gave after the hand-over, else what it last gave."""
        replies = [r for r in self._trace.answers.values() if not r.step.failed]
        before = [reply for reply in replies if reply.index < hand_over]
        ordered = [*borrowed, *replies[len(before) :], *reversed(before)]
        ordered.sort(key=lambda reply: reply.index != BORROWED and self._monitor.failed(reply))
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
                    records[key] = {"args": literal(args), "result": self._record(call, reply)}
            yield tool, {"arguments": names, "records": list(records.values())}

    def _actions(self, hand_over: int, chosen: Sequence[Basis]) -> dict[str, Any]:
        """A call that failed fails again if made alike. One that worked may differ in its prose."""
        replies = [reply for reply in self._trace.answers.values() if reply.index > hand_over]
        replies.sort(key=lambda reply: not self._monitor.failed(reply))
        actions: dict[str, Any] = {}
        for tool, found in self._by_tool(replies, "actions").items():
            records = {}
            worked = [call for call, reply in found if not self._monitor.failed(reply)]
            for call, reply in found:
                args = call.arguments or {}
                if call in worked:
                    args = {k: v for k, v in args.items() if not (isinstance(v, str) and " " in v)}
                elif any(other.arguments == args for other in worked) or any(
                    # "It is held" would contradict the twin in which it is not.
                    basis.is_like(call) and not any(map(basis.is_like, worked))
                    for basis in chosen
                ):
                    continue
                if (key := json.dumps(args)) not in records:
                    result = self._record(call, reply, checked=False)
                    records[key] = {"args": literal(args), "result": result}
            actions[tool] = {"records": list(records.values())}
        for basis in chosen:
            if not any(map(basis.allowed, self._versions.values())):
                entry = actions.setdefault(basis.call.tool, {})
                entry.setdefault("forbidden", []).append(basis.graded)
        return actions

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
            name: edited(text, changes[name]) if name in changes else text
            for name in self._versions
        }
        self._results += [(call, texts)] if checked else []
        if not changes:
            return literal(text)
        paths = {path for own in changes.values() for path in own}
        data = literal(value)
        holders = [value_at(data, path[:-1]) for path in paths if path]
        is_data = len(holders) == len(paths) and all(isinstance(h, dict | list) for h in holders)
        nested = any(a != b and a == b[: len(a)] for a in paths for b in paths)
        small = sum(1 for _ in walk(value)) <= MOST_FIELDS_AS_DATA
        if not (is_data and small and json.dumps(value, ensure_ascii=False) == text) or nested:
            return _choice({name: texts[name] for name in changes}, text)
        for path in paths:
            others = {name: own[path] for name, own in changes.items() if path in own}
            value_at(data, path[:-1])[path[-1]] = _choice(others, value_at(value, path))
        return data


def _choice(changed: Mapping[str, Any], logged: Any) -> str:
    branches = "".join(f"{source(v)} if {FACT} == '{name}' else " for name, v in changed.items())
    return f"{{{{ {branches}{source(logged)} }}}}"


def _described(basis: Basis, version: Version) -> Iterator[str]:
    """`cabin: economy -> business`."""
    for need, reply in basis.records.values():
        for path, new in version.get(reply, {}).items():
            old = value_at(reply.result.value, path)
            yield f"{'.'.join(map(str, path)) or need.name}: {value_text(old)} -> {value_text(new)}"


def _reason(basis: Basis, version: Version, allowed: bool) -> str:
    values = basis.values_in(version)
    read = {
        ".".join(map(str, path[1:] or path)): value_text(value)
        for path in read_paths(basis.rule)
        if (value := value_at(values, path)) is not ABSENT and not isinstance(value, dict | list)
    }
    facts = ", ".join(f"{name}: {text}" for name, text in read.items())
    said = f"The rule {'allows' if allowed else 'forbids'} it{f' with {facts}' if facts else ''}."
    return f"{said} {basis.rule.because or ''}".strip()

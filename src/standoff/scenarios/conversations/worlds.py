"""The worlds of a conversation: what each shows at any moment, and which calls each asks for.

A set of worlds is the bits of an integer, by their positions.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice
from operator import or_
from typing import Any

from standoff.errors import InputError
from standoff.expressions import Budget
from standoff.expressions.clauses import FieldPath
from standoff.policy.rules import ASKED
from standoff.policy.story_text import json_text
from standoff.scenarios.arguments import split_key
from standoff.scenarios.case import USUAL_QUESTION, Expected, Lookup, Tool
from standoff.scenarios.chat_messages import Message, checked_history
from standoff.scenarios.conversations.record_copies import differences, tool_result
from standoff.scenarios.conversations.returned_records import with_returned_records
from standoff.scenarios.conversations.scenario import ConversationScenario, KeyedRecord
from standoff.scenarios.conversations.schema import NOTHING, CallRule
from standoff.scenarios.conversations.templates import ContentTemplate, Moment
from standoff.scenarios.required_evidence import Rivals, alike, positions_in
from standoff.scenarios.scenario import PlacedProgram, Rule
from standoff.scenarios.worlds import WORK_PER_PROGRAM, Choices, World, Worlds
from standoff.traces.tool_results import read_result

TEXTS_KEPT = 200_000

Target = dict[Hashable, Expected]
"""Calls that the rules ask for, each under its `call_key`, paired with its `attempt` from 2 on."""


@dataclass(frozen=True)
class ConversationWorld(World):
    """A world, with what its agent is shown at the start, and the calls that are right in it."""

    system: str | None
    history: Sequence[Message]
    user: Sequence[str]
    """The messages as they are while the agent has done nothing."""
    calls: Target


class ConversationWorlds(Worlds):
    """Every possible world of a conversation."""

    scenario: ConversationScenario
    all: Sequence[ConversationWorld]
    load: int | None = None
    """How many items its queue has, if it is one."""

    def __init__(self, scenario: ConversationScenario, seed: int) -> None:
        super().__init__(scenario, seed)
        self.tools = tuple(self._tools())
        self.records: dict[Lookup, KeyedRecord] = {}
        self.arguments_of: dict[Lookup, dict[str, Any]] = {}
        self._lookup_of: dict[ContentTemplate, Lookup] = {}
        self._index: dict[Hashable, Lookup] = {}
        self._texts: dict[tuple[Any, ...], str] = {}
        self._splits: dict[tuple[ContentTemplate, Moment], dict[str | None, int]] = {}
        self._groups: dict[tuple[int, ...], list[tuple[Choices, int]]] = {}
        self._histories: dict[int, tuple[list[Message], str]] = {}
        self._prompts: dict[tuple[Any, ...], str] = {}
        for entry in self.record_templates():
            self._add_record(entry)
        self.deciders = defaultdict[Hashable, set[int]](set)
        """For each call that may be asked for, the places in `decided` that may ask for it."""
        self.all = [self._world(*combination) for combination in self.combinations()]
        self.all_worlds = (1 << len(self.all)) - 1
        self.rivals = Rivals([w.prompt for w in self.all], [w.target for w in self.all], [])
        self._openings = alike((w.system, self._history(w.choices)[1], w.user[0]) for w in self.all)
        self.wanted: dict[Hashable, tuple[Expected, int]] = {}
        """Each call that is in some target, and the worlds in whose target it is."""
        for position, world in enumerate(self.all):
            self.add_wanted(world.calls, 1 << position)

    def add_wanted(self, calls: Target, worlds: int) -> None:
        """Note that these worlds ask for these calls."""
        for key, call in calls.items():
            self.wanted[key] = call, self.wanted.get(key, (call, 0))[1] | worlds

    @cached_property
    def deciding(self) -> set[Lookup]:
        """The evidence that reads a fact, or all of it if none does."""
        evidence = [lookup for lookup, entry in self.records.items() if entry.evidence]
        return {k for k in evidence if self.reads(self.records[k].content)} or {*evidence}

    def reveals(self) -> dict[str, list[Lookup]]:
        evidence = {k: entry.content.names for k, entry in self.records.items() if entry.evidence}
        return {f: [k for k in evidence if f in evidence[k]] for f in self.scenario.file.facts}

    def record(self, lookup: Lookup, position: int, moment: Moment) -> str:
        """The text of a record in a world, at a moment."""
        content, choices = self.records[lookup].content, self.all[position].choices
        return self.text(content, choices, self.at_call_for(lookup, moment))

    def at_call_for(self, lookup: Lookup, moment: Moment) -> Moment:
        """The moment, with the arguments of the call for a record."""
        return moment._replace(args=json.dumps(self.arguments_of[lookup]))

    def call_for(self, lookup: Lookup) -> Expected:
        """The call that returns a record."""
        return Expected(self.records[lookup].tool, self.arguments_of[lookup])

    def completed(self, call: Expected) -> Expected:
        """A call with a placeholder for each required argument that it lacks."""
        return Expected(call.tool, self.scenario.signatures[call.tool].completed(call.arguments))

    def record_templates(self) -> Iterable[KeyedRecord]:
        return self.scenario.records

    def in_each_state(self, content: ContentTemplate) -> Sequence[ContentTemplate]:
        """A template, once for each state of the queue's item that it shows, if it shows one."""
        return [content]

    def item_targets(self, choices: Choices) -> Iterable[tuple[int, list[Target]]]:
        """For each item of a queue: its state in a world, and its calls in each state."""
        return ()

    def text(self, content: ContentTemplate, choices: Choices, moment: Moment) -> str:
        """What a world shows at a moment."""
        moment = content.narrowed(moment)
        is_updated = self._is_updated(content, moment)
        key = (
            content,
            moment,
            *(choices if is_updated else (choices[i] for i in self.reads(content))),
        )
        if (text := self._texts.get(key)) is None:
            if len(self._texts) > TEXTS_KEPT:
                self._texts, self._splits = {}, {}
            text = content.text(self.variables(choices), moment, Budget(work=WORK_PER_PROGRAM))
            if is_updated:
                text = self._updated(self._lookup_of[content], text, choices, moment)
            self._texts[key] = text
        return text

    def _is_updated(self, content: ContentTemplate, moment: Moment) -> bool:
        """Whether it is a lookup's record, which an action may by now have replaced."""
        updating = self.scenario.updating
        return content in self._lookup_of and any(tool in updating for tool, _ in moment.done)

    def _updated(self, lookup: Lookup, text: str, choices: Choices, moment: Moment) -> str:
        """Until a target is made, no result takes away what sets the worlds apart.

        A permitted action's logged result may show the effect of a target that came before it.
        """
        asked, kept = self.call_for(lookup)[:2], self._varying_fields(lookup)
        for number, (tool, given) in enumerate(moment.done):
            arguments = json.loads(given)
            if tool in self.scenario.file.actions and self.wanting(tool, arguments):
                kept = set()
            if tool in self.scenario.updating:
                then = Moment(moment.turn, moment.done[:number], given)
                returned = self.text(self.reply_for(tool, arguments), choices, then)
                old, new = tool_result(*asked, text), tool_result(tool, arguments, returned)
                text = with_returned_records(text, old, new, kept)
        return text

    def _varying_fields(self, lookup: Lookup) -> set[FieldPath]:
        content, start = self.records[lookup].content, self.at_call_for(lookup, Moment())
        first, *others = (self.text(content, own, start) for own, _ in self.versions(content))
        pairs = ((read_result(first).value, read_result(other).value) for other in others)
        return {path for pair in pairs for path, _ in differences(*pair)}

    def showing_the_same(self, content: ContentTemplate, position: int, moment: Moment) -> int:
        """The worlds in which a template gives the same text as in this one."""
        if not self.reads(content):
            return self.all_worlds
        moment = content.narrowed(moment)
        if (split := self._splits.get((content, moment))) is None:
            split = defaultdict(int)
            each_alone = ((world.choices, 1 << i) for i, world in enumerate(self.all))
            is_updated = self._is_updated(content, moment)
            for choices, worlds in each_alone if is_updated else self.versions(content):
                try:
                    split[self.text(content, choices, moment)] |= worlds
                except InputError:  # An agent's odd arguments can break another world's template.
                    split[None] |= worlds
            self._splits[content, moment] = split
        return next(worlds for worlds in split.values() if worlds >> position & 1)

    def versions(self, content: ContentTemplate) -> Iterable[tuple[Choices, int]]:
        """The worlds, grouped by the facts that a template reads, each group with one's choices."""
        reads = tuple(self.reads(content))
        if reads not in self._groups:
            groups = dict.fromkeys(alike(tuple(w.choices[i] for i in reads) for w in self.all))
            self._groups[reads] = [(self.all[next(positions_in(g))].choices, g) for g in groups]
        return self._groups[reads]

    def question(self, position: int, turn: int) -> str:
        """What a baseline replies to the user's message of this number, from 1."""
        asked, choices = self.scenario.asked[turn - 1 : turn], self.all[position].choices
        if written := asked and self.text(asked[0], choices, Moment()):
            return written
        audit = self.scenario.audit
        if not (audit and any(ASKED in expression.names for expression, *_ in audit.written)):
            return USUAL_QUESTION
        calls = map(self.completed, self.all[position].calls.values())
        proposed = (f"{call.tool} {json_text(call.arguments)}." for call in calls)
        return " ".join([*proposed, USUAL_QUESTION])

    def same_opening(self, position: int) -> int:
        """The worlds that open with the same system prompt, history and first message."""
        return self._openings[position]

    def lookup_for(self, tool: str, arguments: Mapping[str, Any]) -> Lookup | None:
        """The record that a call asks for, if there is one."""
        is_lookup = tool in self.scenario.selecting
        return self._index.get(self.record_key(tool, arguments)) if is_lookup else None

    def record_key(self, tool: str, arguments: Mapping[str, Any]) -> Hashable:
        """Equal for two calls of a lookup exactly when they ask for the same record."""
        names = sorted(self.scenario.selecting[tool])
        return tool, self.scenario.signatures[tool].key(arguments, names)

    def call_key(
        self, tool: str, arguments: Mapping[str, Any], graded: Iterable[str] | None = None
    ) -> Hashable:
        """Equal for two calls of an action that agree on the graded arguments: by default, all."""
        names = sorted(arguments if graded is None else graded)
        action, signature = self.scenario.file.actions[tool], self.scenario.signatures[tool]
        return tool, signature.key(arguments, names, action.unordered, action.ungraded)

    def reply_for(self, tool: str, arguments: Mapping[str, Any]) -> ContentTemplate:
        """What a call gets if it gets no lookup's record."""
        for key, result in self.scenario.results.get(tool, ()):
            if self.fits(Expected(tool, self.value(key)), tool, arguments):
                return result
        return self.scenario.replies[tool]

    def fits(self, expected: Expected, tool: str, arguments: Mapping[str, Any]) -> bool:
        """Whether a call is the expected one, graded arguments included."""
        key = self.call_key(expected.tool, expected.arguments)
        return tool == expected.tool and self.call_key(tool, arguments, expected.arguments) == key

    def keys_for(self, tool: str, arguments: Mapping[str, Any], attempt: int = 1) -> list[Hashable]:
        """The keys of the calls in `wanted` that a call fits."""
        keys = (self.call_key(tool, arguments, names) for names in self._graded.get(tool, ()))
        return [key for key in (_target_key(k, attempt) for k in keys) if key in self.wanted]

    def wanting(self, tool: str, arguments: Mapping[str, Any], attempt: int = 1) -> int:
        """The worlds in whose target a call is."""
        keys = self.keys_for(tool, arguments, attempt)
        return reduce(or_, (self.wanted[key][1] for key in keys), 0)

    def parts(self, tool: str, arguments: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        """The arguments of each call that a call counts as."""
        action = self.scenario.file.actions[tool]
        if not action.each or (given := arguments.get(action.each)) is None:
            return [arguments]
        lists = {action.each: given if isinstance(given, list) else [given]}
        count = len(lists[action.each])
        for name in (name for group in action.unordered if action.each in group for name in group):
            if isinstance(paired := arguments.get(name), list) and len(paired) == count:
                lists[name] = paired
        return [{**arguments, **{n: [v[i]] for n, v in lists.items()}} for i in range(count)]

    def reasons(self, position: int) -> str:
        """Why a world's target is what it is."""
        world = self.all[position]
        return " ".join(self.because(world, rule) for rule in world.rules[: self._lists])

    def decisions_on(self, position: int, call: Expected) -> list[tuple[str, Target]]:
        """The reason and the calls, in a world, of each list of rules that may ask for a call."""
        keys = self.keys_for(call.tool, call.arguments, call.attempt)
        places = {place for key in keys for place in self.deciders[key]}
        return [self._decision(self.all[position], place) for place in sorted(places)]

    def _decision(self, world: ConversationWorld, place: int) -> tuple[str, Target]:
        rule, calls = next(islice(self.decided(world.choices), place, None))
        return self.because(world, rule), calls

    @property
    def _lists(self) -> int:
        return len(self.scenario.rule_lists)

    def asked_by(self, rule: Rule, value: Callable[[PlacedProgram], Any]) -> Target:
        """The calls that a rule asks for."""
        value(rule.because)  # Its faults show in whichever world they are.
        if rule.decide == NOTHING:
            return {}
        assert isinstance(rule.entry, CallRule)
        graded = {name: value(piece) for name, piece in rule.graded.items()}
        each = self.scenario.file.actions[rule.decide].each
        if each in graded and not isinstance(graded[each], list | tuple):
            graded[each] = [graded[each]]
        parts = self.parts(rule.decide, self.scenario.signatures[rule.decide].typed(graded))
        attempts = range(1, rule.entry.times + 1)
        calls = (
            Expected(rule.decide, p, rule.entry.not_before, n) for p in parts for n in attempts
        )
        return {_target_key(self.call_key(c.tool, c.arguments), c.attempt): c for c in calls}

    def decided(self, choices: Choices) -> Iterator[tuple[int, Target]]:
        """Each rule that applies in a world, with its calls."""
        for index in self.rules_in(choices):
            yield index, self.asked_by(self.scenario.rules[index], lambda p: self.value(p, choices))

    @cached_property
    def _graded(self) -> dict[str, set[tuple[str, ...]]]:
        """For each tool, the sets of arguments that some rule grades."""
        graded = defaultdict(set)
        for call, _ in self.wanted.values():
            graded[call.tool].add(tuple(sorted(call.arguments)))
        return graded

    def _tools(self) -> Iterator[Tool]:
        scenario = self.scenario
        for name, definition in scenario.definitions.items():
            if name in scenario.descriptions:
                definition = definition | {"description": self.value(scenario.descriptions[name])}
            action = scenario.file.actions.get(name)
            yield Tool(
                name,
                str(definition.get("description") or ""),
                dict.fromkeys(scenario.selecting.get(name, ()), "string"),
                decides=action is not None,
                acts=bool(action and action.acts),
                definition=definition,
            )

    def _add_record(self, entry: KeyedRecord) -> None:
        names, signature = self.scenario.selecting[entry.tool], self.scenario.signatures[entry.tool]
        key = self.value(entry.key)
        if not isinstance(key, dict):
            parts = split_key(str(key), len(names))
            if len(parts) != len(names) or not all(parts):
                raise InputError(
                    f'the key "{key}" does not give one value for each argument.',
                    f"List them with commas: {', '.join(names)}.",
                    entry.key.place,
                )
            key = dict(zip(names, parts, strict=True))
        arguments = signature.typed(key)
        values = map(arguments.get, names)
        texts = (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values)
        lookup = f"{entry.tool}({', '.join(texts)})"
        if self.lookup_for(entry.tool, arguments) or lookup in self.records:
            raise InputError(
                f"two records answer {lookup}.",
                "Make the keys differ in more than case and space, under every name.",
                entry.key.place,
            )
        self._index[self.record_key(entry.tool, arguments)] = lookup
        self._lookup_of[entry.content] = lookup
        self.records[lookup], self.arguments_of[lookup] = entry, signature.completed(arguments)
        if self.lookup_for(entry.tool, self.arguments_of[lookup]) != lookup:
            raise InputError(
                f"no call can ask for {lookup}, as it lacks a required argument.",
                f'Give its "args" a value for each of: {", ".join(names)}.',
                entry.key.place,
            )

    def _history(self, choices: Choices) -> tuple[list[Message], str]:
        given = self.value(self.scenario.history, choices)
        if id(given) not in self._histories:
            history = checked_history(self.scenario.document, given)
            self._histories[id(given)] = history, json.dumps(history)
        return self._histories[id(given)]

    def _world(self, number: int, choices: Choices) -> ConversationWorld:
        scenario, system = self.scenario, self.scenario.system
        if isinstance(system, ContentTemplate):
            system = self.text(system, choices, Moment())
        history, history_text = self._history(choices)
        user = [self.text(text, choices, Moment(i)) for i, text in enumerate(scenario.user, 1)]
        if not user[0].strip():
            raise InputError(
                "the first message is empty.", "Give it words.", scenario.user[0].place
            )
        decided = list(self.decided(choices))
        rules = tuple(dict.fromkeys(index for index, _ in decided))
        calls: Target = {}
        for place, (_, asked) in enumerate(decided):
            for key, call in asked.items():
                calls[key] = max(calls.get(key, call), call, key=lambda c: c.not_before)
                self.deciders[key].add(place)
        return ConversationWorld(
            number=number,
            choices=choices,
            facts=self.facts(choices),
            prompt=self._prompts.setdefault((system, history_text, *user), str(len(self._prompts))),
            rules=rules,
            target=frozenset(calls),
            system=system,
            history=history,
            user=user,
            calls=calls,
        )


def _target_key(call_key: Hashable, attempt: int) -> Hashable:
    return call_key if attempt == 1 else (call_key, attempt)

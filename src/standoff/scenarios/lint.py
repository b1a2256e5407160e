"""What is wrong or doubtful in a family that loads."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from jinja2 import nodes

from standoff.errors import InputError
from standoff.scenarios.case import Lookup, fold, split_key
from standoff.scenarios.decisions.worlds import FamilyWorlds
from standoff.scenarios.fact_values import CONSTANTS, kinds_of
from standoff.scenarios.scenario import Piece, Scenario
from standoff.scenarios.schema import KIND_NAMES
from standoff.scenarios.worlds import Worlds


def type_errors(family: Scenario) -> Iterator[InputError]:
    """Comparisons that can never hold, such as of a number with text."""
    for piece, line, name, operator, others in _comparisons(family):
        own = set().union(*map(kinds_of, (family.names | family.facts)[name]))
        theirs = set().union(*map(kinds_of, others))
        # Numbers in text are ordered by value, and what has no order is refused when it is run.
        ordered = operator not in ("eq", "ne") and not any(
            isinstance(v, str) and not re.search(r"\d", v)
            for v in (*others, *(family.names | family.facts)[name])
        )
        if not own & theirs and not (ordered and own | theirs == {"number", "text"}):
            yield InputError(
                f'"{name}" is {" or ".join(sorted(own))}, but is compared with '
                f"{others[0]!r}, which is {' or '.join(sorted(theirs))}.",
                "Use one type for both: quotes make text, and true and false have none.",
                piece.place(line),
            )


def unfired(worlds: Worlds) -> Iterator[InputError]:
    """Rules that apply in no world."""
    fired = {rule for world in worlds.all for rule in world.rules}
    for index, rule in enumerate(worlds.scenario.rules):
        if index not in fired:
            yield worlds.scenario.document.error(
                rule.address,
                f"{rule} never fires.",
                "Add a fact value that reaches it, move it before the rule that hides it, "
                "or drop it.",
            )


def errors(worlds: FamilyWorlds) -> Iterator[InputError]:
    """Faults that would make a family's scores wrong or meaningless."""
    error = worlds.family.document.error
    yield from unfired(worlds)
    for position, world in enumerate(worlds.all):
        if (rival := worlds.rivals.lookalike(position)) is not None:
            other = worlds.all[rival]
            differing = [f for f in world.facts if world.facts[f] != other.facts[f]]
            yield error(
                ("facts", differing[0]),
                f"two worlds look the same everywhere but differ in target: ({world}) gets rule "
                f"{world.rules[0] + 1} and ({other}) gets rule {other.rules[0] + 1}.",
                f"Show {' or '.join(differing)} in the situation or in a record that is evidence.",
            )
            return
    if not worlds.twins:
        yield error(
            ("facts",),
            "this family has no twins: no hidden fact changes the target by itself.",
            "Move a deciding fact out of the policy and situation, and into a record.",
        )
    yield from _unreachable(worlds)


def warnings(worlds: Worlds, revealed: Mapping[str, list[Lookup]]) -> Iterator[InputError]:
    """Things that are allowed, and often a slip."""
    family = worlds.scenario
    error = family.document.error
    deciding = {
        flip.fact
        for flip in worlds.flips
        if worlds.all[flip.first].target != worlds.all[flip.second].target
    }
    for fact, lookups in revealed.items():
        if len(family.facts[fact]) == 1:
            yield error(
                ("facts", fact), f'the fact "{fact}" has one value.', 'Add one, or use "names".'
            )
        elif fact not in deciding:
            yield error(
                ("facts", fact),
                f'the fact "{fact}" decides nothing: changing it alone never changes the target.',
                'Use it in a rule, or move it to "names".',
            )
        if len(lookups) > 1:
            yield error(
                ("facts", fact),
                f'several lookups reveal "{fact}": {", ".join(lookups)}. Any one of them counts.',
                'Check that each really tells the agent, and mark hints "evidence: false".',
            )
    for section in ("decisions", "actions"):
        for tool, entry in (family.document.data.get(section) or {}).items():
            for name, kind in ((entry or {}).get("arguments") or {}).items():
                if isinstance(kind, list) and len(kind) == 1 and str(kind[0]) in KIND_NAMES:
                    yield error(
                        (section, tool, "arguments", name),
                        f'"{name}" has the one choice "{kind[0]}": this does not make it a list.',
                        "Only a conversation takes lists: write {type: array, items: "
                        f"{{type: {KIND_NAMES[kind[0]]}}}}} there.",
                    )
    for piece, line, name, operator, others in _comparisons(family):
        values = family.facts.get(name, [])
        literal = len(others) == 1 and isinstance(others[0], str)
        if values and literal and operator in ("eq", "ne") and others[0] not in values:
            yield InputError(
                f'"{name}" is compared with {others[0]!r}, a value that it never has.',
                f"Its values are: {', '.join(map(str, values))}.",
                piece.place(line),
            )


def reveals(worlds: FamilyWorlds) -> dict[str, list[Lookup]]:
    """For each fact, the evidence whose text changes with it while the prompt does not."""
    found: dict[str, set[int]] = {fact: set() for fact in worlds.family.facts}
    records = worlds.family.records
    readers = {
        fact: [i for i, r in enumerate(records) if r.evidence and fact in r.text.program.names]
        for fact in found
    }
    for flip in worlds.flips:
        first, second = worlds.all[flip.first], worlds.all[flip.second]
        if first.prompt == second.prompt:
            found[flip.fact].update(
                i for i in readers[flip.fact] if first.texts[i] != second.texts[i]
            )
    return {fact: [worlds.lookups[i] for i in sorted(seen)] for fact, seen in found.items()}


def _unreachable(worlds: FamilyWorlds) -> Iterator[InputError]:
    """Needed records whose key the agent has no way to learn."""
    family = worlds.family
    keys = {
        lookup: set(map(fold, split_key(lookup[:-1].partition("(")[2], count)))
        for lookup, record in zip(worlds.lookups, family.records, strict=True)
        for count in [len(family.file.lookups[record.tool].arguments)]
    }
    patterns = {
        part: re.compile(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])")
        for part in set().union(*keys.values())
    }

    @cache
    def mentions(text: str) -> set[str]:
        text = " ".join(text.casefold().split())
        return {part for part in patterns if part in text and patterns[part].search(text)}

    described = set().union(*(mentions(tool.description) for tool in worlds.tools))
    reported: set[Lookup] = set()
    for position, world in enumerate(worlds.all):
        known = described | mentions(world.prompt)
        closed = dict(zip(worlds.lookups, world.texts, strict=True))
        while opened := [lookup for lookup in closed if keys[lookup] <= known]:
            known = known.union(*(mentions(closed.pop(lookup)) for lookup in opened))
        for group in worlds.needs(position) if closed.keys() - reported else ():
            if closed.keys() >= set(group) and group[0] not in reported:
                reported.add(group[0])
                record = family.records[worlds.lookups.index(group[0])]
                yield InputError(
                    f"{group[0]} is needed when {world}, but its key appears neither in the "
                    "prompt nor in a record that can be reached.",
                    "Mention the key in the situation, or in a record that leads to it.",
                    (record.key or record.text).place(),
                )


def _comparisons(family: Scenario) -> Iterator[tuple[Piece, int, str, str, list[Any]]]:
    """Each comparison of a variable: its piece, line, name, operator and the other side."""
    variables = family.names | family.facts

    def values_of(node: nodes.Expr) -> list[Any]:
        match node:
            case nodes.Const(value=value) | nodes.Neg(node=nodes.Const(value=value)):
                return [value]
            case nodes.Name(name=name) if name in variables:
                return variables[name]
            case nodes.Name(name=name) if name in CONSTANTS:
                return [CONSTANTS[name]]
        return []

    for piece in family.pieces:
        for compare in piece.program.tree.find_all(nodes.Compare):
            sides = [compare.expr, *(operand.expr for operand in compare.ops)]
            for left, operand in zip(sides, compare.ops, strict=False):
                right, operator = operand.expr, operand.op
                pairs = [(left, right), (right, left)]
                if operator in ("in", "notin"):
                    operator = "eq"
                    listed = right.items if isinstance(right, nodes.List | nodes.Tuple) else []
                    pairs = [(left, item) for item in listed]
                for variable, other in pairs:
                    name = variable.name if isinstance(variable, nodes.Name) else ""
                    if name in piece.program.names & variables.keys() and values_of(other):
                        yield piece, compare.lineno, name, operator, values_of(other)

"""A record or a message: text or data, with templates in it, that may change during an episode."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

from jinja2 import nodes

from standoff.errors import InputError, choose_from
from standoff.expressions import Budget, Expression, Template
from standoff.inputs.yamlfile import Address
from standoff.scenarios.case import tidy
from standoff.scenarios.scenario import PlacedProgram, Scenario

LIVE = ("turn", "done")
ARGS = "args"
_ONE_EXPRESSION = re.compile(r"\{\{[-+]?(.*?)-?\}\}", re.DOTALL)


class Moment(NamedTuple):
    """How far an episode has got."""

    turn: int = 1
    """How many of the user's messages have been sent."""
    done: tuple[tuple[str, str], ...] = ()
    """Each successful call so far: its tool, and its arguments as JSON."""
    args: str = "{}"
    """The arguments of the call that is being answered."""


class Done(int, Sequence[Any]):
    """A tool's successful calls: their number, and also the list of their arguments.

    Its field `latest` is greater than another tool's if its last call came after that one's.
    """

    _calls: list[str]
    """As JSON, which is parsed only if a template reads more than the number."""
    _latest: int

    def __new__(cls, tool: str, every_call: Sequence[tuple[str, str]]) -> Self:
        calls = {n: given for n, (by, given) in enumerate(every_call, 1) if by == tool}
        done = super().__new__(cls, len(calls))
        done._calls, done._latest = list(calls.values()), max(calls, default=0)
        return done

    def __len__(self) -> int:
        return len(self._calls)

    def __getitem__(self, index: Any) -> Any:
        if index == "latest":
            return self._latest
        found = self._calls[index]
        return json.loads(found) if isinstance(found, str) else list(map(json.loads, found))


class ContentTemplate:
    """Compiled text or data. A string that is one `{{ expression }}` keeps its type."""

    def __init__(
        self, scenario: Scenario, source: Any, address: Address, also: Collection[str] = ()
    ) -> None:
        self.place = scenario.document.place(*address)
        self.pieces: list[PlacedProgram] = []
        self._scenario, self._also = scenario, also
        self._tree = self._compiled(tidy(source) if isinstance(source, str) else source, address)
        self.names = frozenset(name for piece in self.pieces for name in piece.names)
        self.constants: Mapping[str, Any] = {}
        self.watched: Collection[str] = ()
        """The tools whose calls it counts."""

    def watch(self, tools: Collection[str]) -> None:
        """Work out which of these tools it reads under `done`."""
        named = [(piece, tool) for piece in self.pieces for tool in _under_done(piece)]
        for piece, tool in named:
            if tool is not None and tool not in tools:
                raise InputError(
                    f"done.{tool} names no tool.", choose_from(tool, tools), piece.place()
                )
        found = {tool for _, tool in named}
        self.watched = tools if None in found else {tool for tool in found if tool}

    def bound(self, **constants: Any) -> Self:
        """A copy in which some variables have these values."""
        bound = copy(self)
        bound.constants = {**self.constants, **constants}
        return bound

    def narrowed(self, moment: Moment) -> Moment:
        """The moment, without whatever makes no difference to this."""
        return Moment(
            moment.turn if "turn" in self.names else 1,
            tuple(call for call in moment.done if call[0] in self.watched) if self.watched else (),
            moment.args if ARGS in self.names else "{}",
        )

    def text(self, values: Mapping[str, Any], moment: Moment, budget: Budget) -> str:
        """What the agent is sent: text as it is, and data as JSON."""
        done = {tool: Done(tool, moment.done) for tool in self.watched}
        live = {"turn": moment.turn, "done": done, ARGS: json.loads(moment.args)}
        value = self.value({**live, **values}, budget)
        try:
            return str(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        except (TypeError, ValueError):
            raise InputError(
                "holds a value that is undefined.", "Check the fields that it reads.", self.place
            ) from None

    def value(self, values: Mapping[str, Any], budget: Budget) -> Any:
        """The text or data, filled in."""
        values = {**values, **self.constants} if self.constants else values
        return self.mapped(lambda piece: piece.value(values, budget))

    def mapped(self, function: Callable[[PlacedProgram], Any]) -> Any:
        """The text or data, with what a function gives for each template in it."""

        def filled(part: Any) -> Any:
            if isinstance(part, dict):
                return {str(filled(key)): filled(inner) for key, inner in part.items()}
            if isinstance(part, list):
                return list(map(filled, part))
            return function(part) if isinstance(part, PlacedProgram) else part

        return filled(self._tree)

    def _compiled(self, source: Any, at: Address) -> Any:
        if isinstance(source, dict):
            return {
                self._compiled(k, (*at, k)): self._compiled(v, (*at, k)) for k, v in source.items()
            }
        if isinstance(source, list):
            return [self._compiled(inner, (*at, i)) for i, inner in enumerate(source)]
        if not isinstance(source, str) or not ("{{" in source or "{%" in source):
            return source
        piece = self._scenario.compile(Template, source, *at, also=self._also)
        if (inner := _ONE_EXPRESSION.fullmatch(source.strip())) and _is_one_value(piece):
            piece = PlacedProgram(Expression(inner[1]), piece.document, at)
        self.pieces.append(piece)
        return piece


def _is_one_value(piece: PlacedProgram) -> bool:
    first, *rest = piece.program.tree.body
    parts = first.nodes if isinstance(first, nodes.Output) and not rest else []
    return sum(not (isinstance(p, nodes.TemplateData) and p.data.isspace()) for p in parts) == 1


def _under_done(piece: PlacedProgram) -> Iterator[str | None]:
    """The tool of each use of `done`; None where that cannot be told."""
    if "done" not in piece.names:
        return
    tree = piece.program.tree
    named: dict[int, str | None] = {id(n.node): n.attr for n in tree.find_all(nodes.Getattr)}
    named |= {id(n.node): getattr(n.arg, "value", None) for n in tree.find_all(nodes.Getitem)}
    yield from (named.get(id(name)) for name in tree.find_all(nodes.Name) if name.name == "done")

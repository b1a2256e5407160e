"""What answers an agent: a case's tools, and its user if it has one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from standoff.errors import CouldNotFinish, InputError
from standoff.scenarios.case import Case, Lookup
from standoff.scenarios.conversations.case import Conversation
from standoff.scenarios.conversations.world_state import WorldState

NUDGE = "Continue by calling one of the tools you were given."
NO_SUCH_RECORD = "No such record."
RECORDED = "Decision recorded."
_NO_SUCH_TOOL = "There is no tool of that name."
_MALFORMED = "The arguments are not a valid JSON object."

Arguments = Mapping[str, Any]


class Answer(NamedTuple):
    """The result of a call."""

    text: str
    failed: bool = False
    ends: bool = False


class DecisionTools:
    """Fixed records, decisions that end the episode, and nobody to talk to."""

    talks = False

    def __init__(self, case: Case) -> None:
        self._case = case

    def fault(self, tool: str, arguments: Arguments, malformed: bool) -> str | None:
        """Why a call cannot be run, in words that help the agent."""
        if tool in self._case.decisions:
            return None
        if tool not in self._case.lookup_tools:
            return _NO_SUCH_TOOL
        if malformed:
            return _MALFORMED
        missing = [n for n in self._case.lookup_tools[tool].arguments if arguments.get(n) is None]
        return f"Missing argument: {', '.join(missing)}." if missing else None

    def record_for(self, tool: str, arguments: Arguments) -> tuple[Lookup, str] | None:
        """The record that a call would get, with its text."""
        lookup = self._case.lookup_for(tool, arguments)
        return (lookup, self._case.records[lookup]) if lookup else None

    def answer(self, tool: str, arguments: Arguments, malformed: bool) -> Answer:
        """Run a call."""
        if fault := self.fault(tool, arguments, malformed):
            return Answer(fault, failed=True)
        if tool in self._case.decisions:
            return Answer(RECORDED, ends=True)
        record = self.record_for(tool, arguments)
        return Answer(record[1] if record else NO_SUCH_RECORD)

    def next_message(self) -> str | None:
        """What a reply in words gets; None if the episode ends there."""
        return NUDGE


class ScriptedUser(DecisionTools):
    """A conversation's tools and user."""

    talks = True
    _case: Conversation

    def __init__(self, case: Conversation) -> None:
        super().__init__(case)
        self._state = WorldState(case.worlds, case.position)
        self._scenario = case.worlds.scenario

    def fault(self, tool: str, arguments: Arguments, malformed: bool) -> str | None:
        if tool not in self._scenario.signatures:
            return f"Error: {_NO_SUCH_TOOL}"
        with _as_a_fault():
            fault = _MALFORMED if malformed else self._scenario.signatures[tool].fault(arguments)
        return fault and f"Error: {fault}"

    def record_for(self, tool: str, arguments: Arguments) -> tuple[Lookup, str] | None:
        if not (lookup := self._case.lookup_for(tool, arguments)) or self.fault(
            tool, arguments, False
        ):
            return None
        with _as_a_fault():
            return lookup, self._case.as_sent(lookup, self._state.peek(tool, arguments).text)

    def answer(self, tool: str, arguments: Arguments, malformed: bool) -> Answer:
        if fault := self.fault(tool, arguments, malformed):
            return Answer(fault, failed=True)
        with _as_a_fault():
            shown = self._state.answer(tool, arguments)
        action = self._scenario.file.actions.get(tool)
        ends = bool(action and action.ends and not shown.error)
        return Answer(self._case.as_sent(shown.lookup, shown.text), shown.missing, ends)

    def next_message(self) -> str | None:
        with _as_a_fault():
            return self._state.next_message().text or None


@contextmanager
def _as_a_fault() -> Iterator[None]:
    """A template that fails in the middle of a run spoils one episode, and not the run."""
    try:
        yield
    except InputError as error:
        raise CouldNotFinish(f"{error.place}: {error.message}", error.remedy) from None


def counterpart_of(case: Case) -> DecisionTools:
    """A fresh one, for one episode."""
    return ScriptedUser(case) if isinstance(case, Conversation) else DecisionTools(case)

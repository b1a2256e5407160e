"""A conversation in the one form that every reader produces."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, Self

from standoff.errors import Place

USER = "user"
"""The name under which rules read the user's messages."""
BORDER = "border"
"""The id of a gap at which another conversation may begin. No lookup is carried over it."""

MAX_CHARACTERS = 64 * 2**20
_LOG_IT = "Log it as a tool call, in a format that Standoff reads."
_INTERRUPTION = re.compile(r"(\s*\[Request interrupted by user[^\]]*\])+\s*")

Kind = Literal["system", "user", "side", "assistant", "call", "result", "gap", "unread", "stop"]


class Step(NamedTuple):
    """One thing said or done.

    A `gap` stands where the log is known to leave something out. `unread` is a gap that may be a
    call, so it is reported and fails a gate. A `stop` stands where a test's agent was cut off or
    refused to go on. A `side` is a live user's answer beside the script, which no rule reads.
    """

    kind: Kind
    text: str
    """The words, a call's arguments, a result, what a gap leaves out, or a stop's cause."""
    tool: str | None = None
    id: str | None = None
    failed: bool = False
    """Whether the format itself marks this call or result as an error."""
    turn: int = 0
    """Shared by calls that the model made together."""
    cwd: str | None = None
    """The folder in which a call ran. It is `.` for a fresh shell in a folder that is not named."""
    exit_code: int | None = None
    """That of a result's command, where the log keeps it apart. Read it with `command_result`."""
    error: str | None = None
    """Why a call failed, where its span says so apart from its result. No rule reads it."""
    place: Place | None = None
    """Where a call stands, if its conversation is spread over lines or spans."""

    @property
    def is_interruption(self) -> bool:
        """Whether it is a host's note, in the user's role, that the user stopped the agent.

        Rules take it for the user's latest message, so that an earlier yes does not outlast it.
        """
        return self.kind == "user" and bool(_INTERRUPTION.fullmatch(self.text))


new_step: Callable[[tuple[Any, ...]], Step] = partial(tuple.__new__, Step)
"""Makes a step from all ten of its fields, in half the time of `Step(...)`."""


@dataclass(frozen=True)
class LogTranscript:
    """One conversation that was read from a log."""

    place: Place
    steps: Sequence[Step]
    labels: Mapping[str, Any] = field(default_factory=dict)
    """Short values that the log keeps beside the messages, such as an id or a reward."""
    caveat: str | None = None
    format: str = "messages"
    """The producer, as people call it."""
    tools: Sequence[Mapping[str, Any]] = ()
    """The tools that the agent was offered, if the log says: name, description and parameters."""
    repeated: frozenset[int] = frozenset()
    """The indexes of steps that another transcript also has. They are evidence, and not judged."""
    model: str | None = None
    day: str | None = None
    """On which it began, in UTC."""

    def place_of(self, step: Step) -> Place:
        """A call's own line if it has one, else that on which the conversation begins."""
        return step.place or self.place

    def unread(self) -> list["UnjudgedNotice"]:
        """A notice for each thing in it that looks like a call, and was not read."""
        return [
            UnjudgedNotice(self.place, f"step {n} was not read: {step.text}.", _LOG_IT, step.tool)
            for n, step in enumerate(self.steps, 1)
            if step.kind == "unread" and n - 1 not in self.repeated
        ]


@dataclass(frozen=True)
class Notice:
    """A transcript that cannot be read, or a warning."""

    place: Place
    message: str
    remedy: str

    def to_json(self) -> dict[str, Any]:
        """As `--json` prints it."""
        place = {"file": self.place.file, "line": self.place.line}
        return place | {"message": self.message, "remedy": self.remedy}


@dataclass(frozen=True)
class UnjudgedNotice(Notice):
    """What is or may be a call, and was neither judged nor known to need no judging."""

    tool: str | None = None

    @classmethod
    def of(cls, tool: str | None, why: str, place: Place, remedy: str = _LOG_IT) -> Self:
        """The notice that names the tool, and goes on with `why`."""
        return cls(place, f'"{tool[:80]}" {why}.' if tool else f"a tool {why}.", remedy, tool)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"tool": self.tool}


class Unreadable(Exception):
    """Raised when one transcript cannot be read. The audit goes on with the others."""

    def __init__(self, message: str, remedy: str, line: int | None = None) -> None:
        super().__init__(message, remedy, line)
        self.message = message
        self.remedy = remedy
        self.line = line

    def at(self, place: Place) -> Notice:
        """The notice that stands in for the transcript at this place."""
        return Notice(Place(place.file, self.line or place.line), self.message, self.remedy)


def bare_name(tool: str) -> str:
    """A tool's name without its namespace: `refund` for `mcp__shop__refund`."""
    return re.split(r"__|[.:/]", tool)[-1]


def too_large(limit: int = MAX_CHARACTERS) -> Unreadable:
    """The refusal of one huge transcript."""
    return Unreadable(
        f"holds a transcript of more than {limit // 2**20} MiB.",
        "Remove images and other bulk from it, or write one conversation a line.",
    )


def too_deep() -> Unreadable:
    """The refusal of JSON that the parser cannot descend."""
    return Unreadable("is nested too deeply.", "Check that it is a transcript, and flatten it.")

"""A request to a model as the joiner takes it, whether it was logged as a line or as a span."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from standoff.traces.transcript import LogTranscript, Step

NO_INPUT = Step("gap", "the request's input was not recorded")
UNIQUE_ID = 16
"""A call id this long was drawn at random by a provider. Shorter ones are often counters."""


class LoggedRequest(NamedTuple):
    """A transcript that may be only one request, or one saved copy, of a longer conversation."""

    transcript: LogTranscript
    input_length: int | None = None
    """How many of its steps were the input. None for messages that are not plainly a request."""
    conversation: str | None = None
    """The id of its conversation. It is never joined to a request that has another."""
    response_id: str | None = None
    follows: str | None = None
    """The response or conversation on a server that holds its history."""
    latest_of: str | None = None
    """A name that stands for the latest turn of its conversation, by which the next may follow."""
    position: Sequence[Any] = ()
    """Its number or time among the turns of that name, if it gives any."""
    is_state: bool = False
    """Whether it is a saved state of a named conversation. Those may come in any order."""
    trace: str | None = None
    """The id of its trace. A conversation may go on in another."""
    inside_tool: str | None = None
    """The tool inside which a sub-agent made it."""
    ending: Sequence[Step] = ()
    """What came after the reply. It counts only if no later request shows what the model got."""

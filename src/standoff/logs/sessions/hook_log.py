"""What `standoff hook --mode log` writes: one step a line."""

from collections.abc import Iterator

from standoff.errors import Place
from standoff.logs.model_and_day import model_and_day
from standoff.logs.sessions.entries import Entry, LineAddress, SessionTranscript
from standoff.logs.step_builders import place_in
from standoff.traces.json_values import Json, as_name, objects_in
from standoff.traces.transcript import BORDER, LogTranscript, Step

_KINDS = ("user", "assistant", "call", "result", "unread")


def locate(line: Json) -> LineAddress | None:
    """Where the line belongs, if the hook wrote it. Each sub-agent is a conversation."""
    is_ours = line.get("standoff_hook") == 1
    return LineAddress(ascii((line.get("session"), line.get("agent")))) if is_ours else None


def read(lines: list[Entry], place: Place) -> Iterator[SessionTranscript]:
    """The conversation in these lines."""
    own = objects_in(lines)
    labels: Json = {key: str(own[0][key])[:80] for key in ("session", "agent") if key in own[0]}
    steps = [line if isinstance(line, Step) else _step(line) for line in lines]
    known = model_and_day(own)
    yield SessionTranscript(LogTranscript(place, steps, labels, format="standoff hook", **known))


def _step(line: Json) -> Step:
    kind, text, tool = line.get("kind"), line.get("text"), as_name(line.get("tool"))
    if kind == BORDER:
        return Step("gap", str(text), BORDER, BORDER)
    if kind not in _KINDS or not isinstance(text, str) or (kind == "call" and not tool):
        return Step("unread", "a line that the hook did not write")
    turn, code = (n if type(n := line.get(key)) is int else None for key in ("turn", "exit_code"))
    id, cwd = as_name(line.get("id")), as_name(line.get("cwd"))
    return Step(
        kind, text, tool, id, line.get("failed") is True, turn or 0, cwd, code, place=place_in(line)
    )

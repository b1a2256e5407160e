"""Claude Code: the transcripts that it keeps, and its `stream-json` output.

A session that was rewound is a tree, and the agent saw only one path through it.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from standoff.errors import Place
from standoff.logs.logged_request import UNIQUE_ID
from standoff.logs.sessions.entries import (
    Entry,
    LineAddress,
    SessionTranscript,
    steps_of,
)
from standoff.logs.step_builders import COMPACTED, result_text
from standoff.logs.unread import unread_in_record
from standoff.traces.json_values import Json, as_object, object_at, objects_in
from standoff.traces.transcript import LogTranscript, Step, Unreadable

_NOTES = ("system", "attachment", "progress", "result", "stream_event", "queue-operation")
_NOT_TYPED = (
    *("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>"),
    "<system-reminder>",
)
_CLEAR = "<command-name>/clear</command-name>"
_CLEARED = Step("gap", "the session was cleared")


@dataclass(eq=False)
class _Node:
    """A prompt, or a reply with its results: the least that a rewind keeps or drops."""

    parent: "_Node | None" = None
    reply: object = None
    """The id that the pieces of a reply share."""
    entries: list[tuple[int, Entry]] = field(default_factory=list)
    """Each with the number of its line."""
    origins: dict[str | None, Hashable] = field(default_factory=dict)

    def acts(self) -> bool:
        """Whether it holds what may be a call."""
        steps = steps_of([entry for _, entry in self.entries])
        return any(step.kind in ("call", "unread") for step in steps)


def locate(line: Json) -> LineAddress | None:
    """Where the line belongs, if Claude Code wrote it. Each sub-agent is a conversation."""
    kind = line.get("type")
    if (kind == "summary" and "leafUuid" in line) or kind == "file-history-snapshot":
        return LineAddress()
    session = line.get("sessionId", line.get("session_id"))
    speaks = kind in ("user", "assistant") and isinstance(line.get("message"), dict)
    linked = "parentUuid" in line or "parent_tool_use_id" in line
    if not (linked or (session and (speaks or (kind in _NOTES and "subtype" in line)))):
        return LineAddress() if speaks and "uuid" in line else None
    if _relayed(line):
        agent = object_at(line, "data").get("agentId", line.get("parentToolUseID"))
        return LineAddress(ascii((session, agent)))
    agent, side = line.get("parent_tool_use_id"), bool(line.get("isSidechain"))
    parent = line.get("parentUuid") or line.get("logicalParentUuid")
    if side:  # Older versions name no agent, so only the chain of parents tells them apart.
        opens = "parentUuid" in line and not parent
        agent = line.get("agentId") or (line.get("uuid") if opens else "sidechain")
    link = (side, line.get("agentId"))
    ids = (ascii((link, id)) if id else None for id in (line.get("uuid"), parent))
    return LineAddress(ascii((session, agent)), *ids)


def read(lines: list[Entry], place: Place) -> Iterator[SessionTranscript]:
    """The conversation in these lines, or several if the user cleared or rewound it."""
    own = [line for line in lines if isinstance(line, dict)]
    nodes, last = _tree(lines, is_linked=any(line.get("parentUuid") for line in own))
    if not any(node.entries for node in nodes) and any(o.get("type") == "result" for o in own):
        raise Unreadable(
            "holds only the result of a Claude Code run, and none of its calls.",
            "Run it with --output-format stream-json --verbose.",
        )
    labels = _labels(own)
    for path in _branches(nodes, last):
        origins = {id: origin for node in path for id, origin in node.origins.items()}
        entries = sorted((entry for node in path for entry in node.entries), key=itemgetter(0))
        for cleared, run in groupby((entry for _, entry in entries), lambda e: e is _CLEARED):
            if not cleared:
                transcript = LogTranscript(place, steps_of(list(run)), labels, format="Claude Code")
                yield SessionTranscript(transcript, origins)


def _branches(nodes: list[_Node], last: _Node) -> Iterator[list[_Node]]:
    """The path to where the session ended, and then each abandoned one that may hold a call."""
    covered: set[_Node] = set()
    for end in (last, *reversed(nodes)):
        if end not in covered and (end is last or end.acts()):
            path = [end]
            while parent := path[-1].parent:
                path.append(parent)
            covered.update(path)
            yield path[::-1]


def _tree(lines: list[Entry], is_linked: bool) -> tuple[list[_Node], _Node]:
    """The tree that `parentUuid` spells, and where it ends. Other lines follow the one before."""
    nodes = [last := _Node()]
    by_uuid: dict[str, _Node] = {}
    seen: set[str] = set()
    for number, outer in enumerate(lines):
        if isinstance(outer, Step):
            last.entries.append((number, outer))
            continue
        line = _relayed(outer) or outer
        entries = _entries(line, seen)
        message = entries[0] if entries and isinstance(entries[0], dict) else {}
        blocks = objects_in(message.get("content"))
        parent = line.get("parentUuid") or line.get("logicalParentUuid")
        node = by_uuid.get(str(parent), last) if parent else last
        is_reply = message.get("role") == "assistant"
        if is_linked and line.get("parentUuid", 0) is None and not parent and _is_fresh_start(line):
            nodes.append(node := _Node())
        # The results of parallel calls hang from their own pieces of a reply, and all are seen.
        if _user_text(message) or (is_reply and message.get("id", number) != node.reply):
            nodes.append(node := _Node(node, message.get("id")))
        node.entries += [(number, entry) for entry in entries]
        for block in blocks:
            if block.get("type") == "tool_use" and isinstance(id := block.get("id"), str):
                node.origins[id] = _origin(id, line, outer)
        home = by_uuid.setdefault(str(line["uuid"]), node) if line.get("uuid") else node
        if object_at(line, "message"):
            last = node if entries else home
    return nodes, last


def _entries(line: Json, seen: set[str]) -> list[Entry]:
    if not (message := object_at(line, "message")):
        return [*_read_note(line)]
    if line.get("uuid") and _is_repeat((line["uuid"], message.get("content")), seen):
        return []
    message = _without_repeats({"role": line.get("type")} | message, seen)
    words = _user_text(message)
    if _CLEAR in words[:200]:
        return [_CLEARED]
    if line.get("isCompactSummary"):
        return [COMPACTED, Step("system", words)]
    if words and (line.get("isMeta") or words.startswith(_NOT_TYPED)):
        return [Step("system", words)]
    return [message]


def _is_fresh_start(line: Json) -> bool:
    """Whether a line without a parent is a fresh start, as when the first prompt is edited."""
    if line.get("isCompactSummary") or COMPACTED in _read_note(line):
        return False
    message = object_at(line, "message")
    return not message or bool(_user_text({"role": line.get("type")} | message))


def _relayed(line: Json) -> Json:
    """The sub-agent's line that a `progress` line passes on."""
    inner = object_at(line, "data", "message")
    return inner if line.get("type") == "progress" and object_at(inner, "message") else {}


def _read_note(line: Json) -> list[Step]:
    if line.get("subtype") in ("compact_boundary", "microcompact_boundary"):
        return [COMPACTED]
    if (queued := object_at(line, "attachment")).get("type") == "queued_command":
        words = result_text(queued.get("prompt"))
        return [Step("system" if words.startswith(_NOT_TYPED) else "user", words)]
    return (
        [] if line.get("type") in _NOTES else unread_in_record(line, "in a line that is no message")
    )


def _user_text(message: Json) -> str:
    """The text of a user's line that holds no result."""
    content = message.get("content")
    if message.get("role") != "user" or any(b.get("type") != "text" for b in objects_in(content)):
        return ""
    return result_text(content).lstrip()


def _without_repeats(message: Json, seen: set[str]) -> Json:
    """A reply that is written again as it grows holds its earlier calls again."""
    if not (message.get("id") and isinstance(message.get("content"), list)):
        return message
    fresh = [
        block
        for block in message["content"]
        if not (as_object(block).get("id") and _is_repeat((message["id"], block), seen))
    ]
    return message | {"content": fresh}


def _is_repeat(value: Any, seen: set[str]) -> bool:
    before = len(seen)
    seen.add(ascii(value))
    return len(seen) == before


def _origin(id: str, line: Json, outer: Json) -> Hashable:
    """What identifies a call wherever it is repeated: in a resumed session, or when relayed."""
    uuid = str(line.get("uuid"))
    if len(id) >= UNIQUE_ID and (line is not outer or line.get("isSidechain")):
        return id
    unique = max(len(uuid), len(id)) >= UNIQUE_ID
    return (uuid, id, None if unique else str(outer.get("sessionId", outer.get("session_id"))))


def _labels(lines: list[Json]) -> Json:
    names = {"sessionId": "session", "session_id": "session", "agentId": "agent"}
    names["parent_tool_use_id"] = "agent"
    return {
        name: line[key][:80]
        for line in lines
        for key, name in names.items()
        if isinstance(line.get(key), str) and "message" in line
    }

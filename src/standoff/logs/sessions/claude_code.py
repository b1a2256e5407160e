"""Claude Code: the transcripts that it keeps, and its `stream-json` output.

A session that was rewound is a tree, and the agent saw only one path through it. The
conversation is the lines whose type is a speaker. All others are bookkeeping, whatever they quote.
"""

import re
import sys
from bisect import bisect
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

from standoff.errors import Place
from standoff.logs.logged_request import UNIQUE_ID
from standoff.logs.model_and_day import model_and_day
from standoff.logs.sessions.entries import (
    Entry,
    LineAddress,
    SessionTranscript,
    result_message,
    steps_of,
)
from standoff.logs.sessions.undone_calls import mark_undone, undone_calls
from standoff.logs.step_builders import COMPACTED, call, placed_as, ran_in, result_text
from standoff.logs.unread import Scope, unread_in_record
from standoff.traces.command_results import CHANGES_FOLDER, CLAUDE_CODE_SHELL
from standoff.traces.json_values import Json, as_object, object_at, objects_in
from standoff.traces.tool_results import read_result
from standoff.traces.transcript import LogTranscript, Step, Unreadable

_NOT_TYPED = (
    *("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>"),
    "<system-reminder>",
)
_COMPACTIONS = ("compact_boundary", "microcompact_boundary")
_CLEAR = "<command-name>/clear</command-name>"
_FOLDER_RESET = re.compile(r"(?:^|\n)Shell cwd was reset to (.+)\s*$")
_CLEARED = Step("gap", "the session was cleared")
_FORKED = Step("gap", "the earlier turns are those of the agent that this one was forked from")


@dataclass(eq=False)
class _Node:
    """A prompt, or a reply with its results: the least that a rewind keeps or drops."""

    parent: "_Node | None" = None
    reply: object = None
    """The id that the pieces of a reply share."""
    entries: list[tuple[int, Entry]] = field(default_factory=list)
    """Each with the number of its line."""
    origins: dict[str | None, Hashable] = field(default_factory=dict)

    @cached_property
    def steps(self) -> list[Step]:
        return steps_of([entry for _, entry in self.entries])

    def acts(self) -> bool:
        """Whether it holds what may be a call."""
        return any(step.kind in ("call", "unread") for step in self.steps)


def locate(line: Json) -> LineAddress | None:
    """Where the line belongs, if Claude Code wrote it. Each sub-agent is a conversation."""
    kind = line.get("type")
    if (kind == "summary" and "leafUuid" in line) or kind == "file-history-snapshot":
        return LineAddress()
    session = line.get("sessionId", line.get("session_id"))
    speaks = kind in ("user", "assistant") and isinstance(line.get("message"), dict)
    linked = "parentUuid" in line or "parent_tool_use_id" in line
    is_notice = kind in ("system", "result") and "subtype" in line
    if not (linked or (session and (speaks or is_notice))):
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
    own, parent = (ascii((link, id)) if id else None for id in (line.get("uuid"), parent))
    return LineAddress(ascii((session, agent)), own, parent)


def bookkeeping_key(line: Json) -> str | None:
    """The key of the conversation that a line would belong to, if it is bookkeeping."""
    names_one = "sessionId" in line and "type" in line
    return ascii((line["sessionId"], line.get("agentId"))) if names_one else None


def read(lines: list[Entry], place: Place) -> Iterator[SessionTranscript]:
    """The conversation in these lines, or several if the user cleared or rewound it."""
    own = [line for line in lines if isinstance(line, dict)]
    nodes, last = _tree(lines)
    if not any(node.entries for node in nodes) and any(o.get("type") == "result" for o in own):
        raise Unreadable(
            "holds only the result of a Claude Code run, and none of its calls.",
            "Run it with --output-format stream-json --verbose.",
        )
    known = model_and_day(own)
    labels, opening = _labels(own), [_FORKED] if _is_fork(own) else []
    for path in _branches(nodes, last):
        origins = {id: origin for node in path for id, origin in node.origins.items()}
        entries = [*opening, *_entries_on(path, nodes)]
        for cleared, run in groupby(entries, lambda entry: entry is _CLEARED):
            if not cleared:
                steps, repeated = mark_undone(_with_shell(steps_of(list(run))))
                transcript = LogTranscript(
                    place, steps, labels, None, "Claude Code", (), repeated, **known
                )
                yield SessionTranscript(transcript, origins)


def present_steps(lines: list[Entry]) -> list[Step]:
    """What the agent has after these lines, and the calls that a rewind took from it."""
    nodes, last = _tree(lines)
    opening = [_FORKED] if _is_fork([line for line in lines if isinstance(line, dict)]) else []
    entries = [*opening, *_entries_on(next(_branches(nodes, last)), nodes)]
    start = max((n for n, entry in enumerate(entries, 1) if entry is _CLEARED), default=0)
    return _with_shell(steps_of(entries[start:]))


def clears(line: Json) -> bool:
    """Whether the line is the user's `/clear`."""
    is_own = not (line.get("isSidechain") or line.get("parent_tool_use_id"))
    return is_own and bool(_message_of(line)) and _entries(line, set()) == [_CLEARED]


def _with_shell(steps: list[Step]) -> list[Step]:
    """Names the shell's results, and mends a folder that an earlier call of the reply may leave."""
    tools: dict[str | None, str | None] = {}
    results = {step.id: step.text for step in steps if step.kind == "result"}
    moved_in = reset_to = None
    for index, step in enumerate(steps):
        if step.kind == "call":
            tools[step.id] = step.tool
            if step.turn == moved_in or not step.cwd:
                steps[index] = step._replace(cwd=reset_to)
            if step.tool == CLAUDE_CODE_SHELL:
                reset = _FOLDER_RESET.search(results.get(step.id, "")[-4096:])
                reset_to = reset and (reset[1] if step.cwd else ".")
                moved_in = step.turn if CHANGES_FOLDER.search(step.text) else moved_in
        elif step.kind == "result" and step.id and tools.get(step.id) == CLAUDE_CODE_SHELL:
            steps[index] = step._replace(tool=CLAUDE_CODE_SHELL)
    return steps


def _entries_on(path: list[_Node], nodes: list[_Node]) -> list[Entry]:
    numbered = [*_undone_before(path, nodes), *(e for node in path for e in node.entries)]
    return [entry for _, entry in sorted(numbered, key=itemgetter(0))]


def _is_fork(lines: list[Json]) -> bool:
    """Whether it is a sub-agent that was given its parent's history, which its log leaves out."""
    first = next(filter(_message_of, lines), {})
    opens_with_reply = first.get("type") == "assistant" and first.get("parentUuid", 0) is None
    return first.get("subagent_type") == "fork" or (opens_with_reply and "agentId" in first)


def _undone_before(path: list[_Node], nodes: list[_Node]) -> Iterator[tuple[int, Entry]]:
    """The calls of other branches, each numbered as the line that begins the next node of this."""
    on_path, starts = set(path), sorted(node.entries[0][0] for node in path if node.entries)
    for node in nodes:
        if node.entries and node not in on_path:
            number = node.entries[0][0]
            later = bisect(starts, number)
            at = starts[later] if later < len(starts) else sys.maxsize
            yield from ((at, step) for step in undone_calls(node.steps, number))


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


def _tree(lines: list[Entry]) -> tuple[list[_Node], _Node]:
    """The tree that `parentUuid` spells, and where it ends. Other lines follow the one before."""
    is_linked = any(isinstance(line, dict) and line.get("parentUuid") for line in lines)
    nodes = [last := _Node()]
    by_uuid: dict[str, _Node] = {}
    seen: set[str] = set()
    scope = Scope(_calls_in(lines), in_message=False)
    for number, outer in enumerate(lines):
        if isinstance(outer, Step):
            last.entries.append((number, outer))
            continue
        line = placed_as(outer, relayed) if (relayed := _relayed(outer)) else outer
        speaks = bool(_message_of(line))
        entries = _entries(line, seen) if speaks else [*_read_note(line, scope)]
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
        entries += [] if speaks else _previews(line, node)
        node.entries += [(number, entry) for entry in entries]
        for block in blocks:
            if block.get("type") == "tool_use" and isinstance(id := block.get("id"), str):
                node.origins[id] = _origin(block, line, outer)
        home = by_uuid.setdefault(str(line["uuid"]), node) if line.get("uuid") else node
        if speaks:
            last = node if entries else home
    return nodes, last


def _message_of(line: Json) -> Json:
    """The line's message, unless the line is bookkeeping."""
    return object_at(line, "message") if line.get("type") in ("user", "assistant", None) else {}


def _calls_in(lines: list[Entry]) -> list[Step]:
    """The calls of the conversation, which bookkeeping may quote."""
    messages = (_message_of(_relayed(line) or line) for line in lines if isinstance(line, dict))
    blocks = (block for message in messages for block in objects_in(message.get("content")))
    return [call(b["name"], b.get("input"), b.get("id")) for b in blocks if "name" in b]


def _entries(line: Json, seen: set[str]) -> list[Entry]:
    message = _message_of(line)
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
    if message["role"] != "assistant":
        return [message]
    return [placed_as(line, ran_in(line.get("cwd"), message))]


def _is_fresh_start(line: Json) -> bool:
    """Whether a line without a parent is a fresh start, as when the first prompt is edited."""
    if line.get("isCompactSummary") or line.get("subtype") in _COMPACTIONS:
        return False
    message = _message_of(line)
    return not message or bool(_user_text({"role": line.get("type")} | message))


def _relayed(line: Json) -> Json:
    """The sub-agent's line that a `progress` line passes on."""
    inner = object_at(line, "data", "message")
    return inner if line.get("type") == "progress" and object_at(inner, "message") else {}


def _read_note(line: Json, scope: Scope) -> list[Step]:
    if line.get("subtype") in _COMPACTIONS:
        return [COMPACTED]
    if (queued := object_at(line, "attachment")).get("type") == "queued_command":
        words = result_text(queued.get("prompt"))
        return [Step("system" if words.startswith(_NOT_TYPED) else "user", words)]
    return unread_in_record(line, "in a line that is no message", scope)


def _previews(line: Json, node: _Node) -> list[Entry]:
    """What bookkeeping says was sent in place of the results that the model has yet to see."""
    copies = objects_in(line.get("replacements") or object_at(line, "message").get("content"))
    sent = {
        str(copy.get("toolUseId", copy.get("tool_use_id"))): result_text(
            copy.get("replacement", copy.get("content"))
        )
        for copy in copies
    }
    fresh = (id for id in sent if id in node.origins)
    return [result_message(sent[id], id) for id in fresh if read_result(sent[id]).cut]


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


def _origin(block: Json, line: Json, outer: Json) -> Hashable:
    """What identifies a call wherever it is repeated: in a resumed session, or when relayed."""
    id, uuid = str(block["id"]), str(line.get("uuid"))
    forks = object_at(block, "input").get("subagent_type") == "fork"  # The fork opens with a copy.
    if len(id) >= UNIQUE_ID and (line is not outer or line.get("isSidechain") or forks):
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

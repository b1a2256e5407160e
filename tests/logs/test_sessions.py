import bz2
import gzip
import json
import lzma
from collections import Counter
from itertools import permutations, zip_longest
from pathlib import Path

import pytest

from standoff.logs import read_transcripts, read_values
from standoff.policy.draft_rules import draft_rules
from standoff.traces.trace import pair, seen_before
from tests.logs import writers_sessions as w
from tests.policy.conversations import audit_files

ASK = ("user", "Refund my order.")
GET = ("calls", [("get_order", {"id": "A"}, '{"paid": true}', False)])
REFUND = ("calls", [("refund", {"id": "A"}, "Done.", False)])
BYE = ("say", "Goodbye.")
CAREFUL, RASH = [ASK, GET, REFUND, BYE], [ASK, REFUND, BYE]
LONG = "call_0123456789abcdef"


def text(value):
    return "".join(json.dumps(v) + "\n" for v in (value if isinstance(value, list) else [value]))


def folder(files):
    Path("logs").mkdir()
    for name, value in files.items():
        Path("logs", name).write_bytes(value if isinstance(value, bytes) else text(value).encode())
    return audit_files("logs")


def summary(found):
    return found.episodes, Counter(f.verdict for f in found.findings), len(found.unreadable)


def judged(*logs):
    return summary(folder({f"{n}.jsonl": log for n, log in enumerate(logs)}))


def mixed(*logs):
    return [line for lines in zip_longest(*logs) for line in lines if line]


@pytest.mark.parametrize("name", w.WRITERS)
def test_every_layout_gives_the_same_steps_from_a_file_and_from_memory(name):
    both = ("calls", GET[1] + REFUND[1])
    log = w.WRITERS[name]([ASK, both, ("say", "More?"), ("user", "Yes."), REFUND, BYE])
    assert judged(log) == (1, {"unchecked": 1, "grounded": 1}, 0)
    (from_memory,), (from_file,) = read_values([log]), read_transcripts([Path("logs")])
    unplaced = [step._replace(place=None) for step in from_file.steps]
    assert (from_memory.steps, from_memory.place.file) == (unplaced, "conversation 1")
    kinds = " ".join(step.kind for step in from_memory.steps).removeprefix("system ")
    assert kinds == "user call call result result assistant user call result assistant"


@pytest.mark.parametrize(
    "name", ["codex", "anthropic-requests", "gemini-requests", "bedrock-invocations"]
)
def test_the_system_prompt_is_the_first_step(name):
    (found,) = read_values([w.WRITERS[name](CAREFUL)])
    assert found.steps[0][:2] == ("system", "Be careful.")


@pytest.mark.parametrize(
    "write",
    [
        *(w.named_lines, w.wrapped_lines, w.chat_requests, w.bare_requests, w.chained_responses),
        lambda turns, id: w.chat_requests(turns),
        lambda turns, id: w.claude_code(turns, id, id),
        lambda turns, id: w.claude_code(turns, "s1", id, isSidechain=True),
        lambda turns, id: w.claude_code(turns, "s1", id, isSidechain=True, agentId=id),
        lambda turns, id: w.claude_stream(turns, id, parent=id)[:-1],
    ],
)
def test_one_customers_lookup_does_not_ground_anothers_refund(write):
    log = mixed(write(CAREFUL, "a"), write([ASK, ("say", "Sure?"), ASK, REFUND, BYE], "b"))
    assert judged(log) == (2, {"grounded": 1, "unchecked": 1}, 0)


@pytest.mark.parametrize("write", [w.chat_requests, w.bare_requests])
def test_identical_customers_stay_two(write):
    assert judged(mixed(write(CAREFUL), write(CAREFUL))) == (2, {"grounded": 2}, 0)


@pytest.mark.parametrize("end", [None, -1])
def test_identical_whole_conversations_stay_two(end):
    whole = {"model": "m", "messages": w.chat(CAREFUL, LONG)[:end]}
    assert judged([whole, whole]) == (2, {"grounded": 2}, 0)


@pytest.mark.parametrize("write", [w.chat_requests, w.bare_requests, w.chained_responses])
@pytest.mark.parametrize("repeated", [0, 1, 2])
def test_a_request_that_is_logged_twice_counts_once(write, repeated):
    log = write(CAREFUL, LONG)
    log.insert(repeated, log[repeated])
    assert judged(log) == (1, {"grounded": 1}, 0)


def test_a_second_try_replaces_the_first_only_if_it_makes_the_same_calls():
    log = w.chat_requests(CAREFUL)
    first = json.loads(json.dumps(log[1]).replace("c2_0", "lost"))
    other = json.loads(
        json.dumps(first).replace(
            'refund", "arguments": "{\\"id\\": \\"A', 'refund", "arguments": "{\\"id\\": \\"B'
        )
    )
    assert judged([log[0], first, *log[1:]])[1] == {"grounded": 1}
    Path("logs/0.jsonl").write_text(text([log[0], other, *log[1:]]), "utf-8")
    assert summary(audit_files("logs"))[1] == {"grounded": 1, "wrong_record": 1}


def test_requests_that_trim_their_history_are_still_one_conversation():
    log = w.chat_requests([ASK, GET, REFUND, REFUND, BYE], LONG)
    for entry in log:
        history = entry["request"]["messages"]
        history[1:] = history[1:][-4:]
    assert judged(log) == (1, {"grounded": 2}, 0)


@pytest.mark.parametrize("order", [*permutations(range(3))])
def test_requests_in_any_order_count_an_action_once(order):
    log = w.chat_requests(CAREFUL, LONG)
    assert judged(*(log[n] for n in order)) == (1, {"grounded": 1}, 0)


def test_requests_are_joined_across_files():
    assert judged(*w.chat_requests([ASK, GET, *[REFUND] * 11])) == (1, {"grounded": 11}, 0)


def test_responses_logged_apart_repeat_no_action_and_lose_none():
    log = [
        half
        for entry in w.chat_requests([ASK, GET, REFUND, REFUND])[:-1]
        for half in entry.values()
    ]
    assert judged(log) == (2, {"grounded": 1, "undecidable": 1}, 0)


@pytest.mark.parametrize("order", [list, reversed])
def test_the_saved_states_of_a_thread_are_one_conversation(order):
    messages, config = w.chat(CAREFUL), {"configurable": {"thread_id": "1"}}
    states = [{"values": {"messages": messages[:n]}, "config": config} for n in (1, 3, 5, 5, 6)]
    assert judged([*order(states)]) == (1, {"grounded": 1}, 0)


@pytest.mark.parametrize("key", ["sessionId", "customer_id", "trace_id"])
@pytest.mark.parametrize("lay", [list, lambda lines: [lines], lambda lines: {"messages": lines}])
def test_mixed_lines_are_sorted_by_any_usual_id(key, lay):
    log = mixed(*([m | {key: n} for m in w.chat(t)] for n, t in enumerate([CAREFUL, RASH])))
    assert judged(lay(log)) == (2, {"grounded": 1, "unchecked": 1}, 0)


def test_a_chain_that_lost_its_beginning_is_undecidable():
    assert judged(w.chained_responses(CAREFUL)[1:]) == (1, {"undecidable": 1}, 0)


@pytest.mark.parametrize("write", [w.claude_code, w.codex])
def test_a_resumed_session_keeps_its_evidence_and_repeats_no_action(write):
    first = write(CAREFUL, "s1", LONG)
    resumed = write([*CAREFUL, ASK, REFUND], "s2", LONG)
    assert judged(first, resumed, first)[1:] == ({"grounded": 2}, 0)


def test_what_claude_code_adds_is_not_the_users_word():
    log = w.claude_code(
        [ASK, ("user", "Caveat."), ("user", "Summary."), ("user", "<task-notification>")]
    )
    log[2]["isMeta"] = log[3]["isCompactSummary"] = True
    (found,) = read_values([log + log[1:2]])
    assert [step.kind for step in found.steps] == ["user", "system", "gap", "system", "system"]


def test_clearing_claude_code_ends_the_evidence():
    log = w.claude_code([ASK, GET, ("user", "<command-name>/clear</command-name>"), *RASH])
    assert judged(log) == (2, {"unchecked": 1}, 0)


def rewound(before, kept, after):
    """A Claude Code session that went on from one of its earlier lines, or from none."""
    first, second = w.claude_code(before), w.claude_code(after, prefix="d")[1:]
    second[0]["parentUuid"] = first[kept].get("uuid")
    return first + second


@pytest.mark.parametrize("kept", [0, 2])
def test_a_lookup_that_claude_code_rewound_grounds_nothing(kept):
    log = rewound([ASK, BYE, *CAREFUL], kept, RASH)
    assert judged(log) == (2, {"grounded": 1, "unchecked": 1}, 0)


def test_what_came_before_a_rewind_is_evidence_and_counts_once():
    log = rewound([*CAREFUL, *RASH], 6, RASH)
    assert judged(log) == (2, {"grounded": 3}, 0)
    assert "refund:  # 3 calls" in draft_rules([Path("logs")])


def test_a_prompt_that_was_only_edited_is_no_episode():
    assert judged(rewound([ASK, GET, BYE, ASK, BYE], 4, RASH)) == (1, {"grounded": 1}, 0)


def test_the_results_of_claude_codes_parallel_calls_are_no_branches():
    log = w.claude_code([ASK, ("calls", [*GET[1], ("note", {}, "ok", False)]), REFUND])
    log[4]["parentUuid"], log[5]["parentUuid"] = log[2]["uuid"], log[3]["uuid"]
    assert judged(log) == (1, {"grounded": 1}, 0)


@pytest.mark.parametrize(
    ("turns", "verdict"),
    [(0, "grounded"), (1, "grounded"), (2, "unchecked"), (9, "unchecked"), (None, "undecidable")],
)
def test_codex_forgets_the_turns_that_were_rolled_back(turns, verdict):
    back = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": turns}}
    log = [*w.codex([*CAREFUL, ASK, BYE]), back, *w.codex(RASH, prefix="d")[1:]]
    assert judged(log) == (2, Counter(["grounded", verdict]), 0)


def test_codex_exec_gives_each_item_once_with_its_result():
    def item(id, tool):
        call = {"id": id, "type": "mcp_tool_call", "server": "s", "tool": tool, "arguments": {}}
        done = {"status": "completed", "result": {"content": [{"type": "text", "text": "7"}]}}
        yield {"type": "item.started", "item": call | {"status": "in_progress"}}
        yield {"type": "item.completed", "item": call | done}

    opening = [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}]
    get, put = item("item_0", "get"), item("item_1", "put")
    for items, seen in ([*get, *put], 1), (mixed(item("a", "get"), item("b", "put")), 0):
        (found,) = read_values([[*opening, *items, {"type": "turn.completed", "usage": {}}]])
        trace = pair(found.steps)
        assert [call.tool for call in trace.calls] == ["mcp__s__get", "mcp__s__put"]
        assert [reply.result.value for reply in trace.replies] == [7, 7]
        assert len(seen_before(trace.replies, trace.calls[1])) == seen


def test_a_codex_call_that_only_an_event_records_is_read_once():
    call = {"call_id": "x", "invocation": {"server": "shop", "tool": "refund", "arguments": {}}}
    events = [
        call | {"type": "mcp_tool_call_begin"},
        call | {"type": "mcp_tool_call_end", "result": {"Err": "no"}},
    ]
    (found,) = read_values([w.codex([]) + [{"type": "event_msg", "payload": e} for e in events]])
    assert [(s.kind, s.tool, s.failed) for s in found.steps[1:]] == [
        ("call", "mcp__shop__refund", False),
        ("result", None, True),
    ]


def test_atif_sub_agents_are_read_apart_or_named_as_missing():
    log = w.atif([ASK, GET]) | {"subagent_trajectories": [w.atif(RASH)]}
    log["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [
        {"trajectory_path": "other.json"}
    ]
    assert judged(log) == (2, {"unchecked": 1}, 1)
    Path("logs/other.json").write_text(text(w.atif(CAREFUL)), "utf-8")
    assert summary(audit_files("logs")) == (3, {"unchecked": 1, "grounded": 1}, 0)


@pytest.mark.parametrize("write", [w.named_lines, w.chat, w.chat_requests, w.codex])
@pytest.mark.parametrize(
    "names",
    [
        ["agent.jsonl.10.gz", "agent.jsonl.2.xz", "agent.jsonl"],
        ["agent.log.2025-01-31.bz2", "agent.log-20250201", "agent.log"],
    ],
)
def test_a_conversation_is_followed_through_a_rotation(write, names):
    log = write(CAREFUL)
    cut = len(log) // 3
    packs = {".gz": gzip.compress, ".xz": lzma.compress, ".bz2": bz2.compress}
    parts = zip(names, [log[:cut], log[cut:-cut], log[-cut:]], strict=True)
    files = {name: packs.get(Path(name).suffix, bytes)(text(part).encode()) for name, part in parts}
    assert summary(folder(files)) == (1, {"grounded": 1}, 0)


@pytest.mark.parametrize(("write", "verdict"), [(w.named_lines, "grounded"), (w.chat, "unchecked")])
def test_dated_files_are_joined_only_by_a_conversations_id(write, verdict):
    log = write(CAREFUL)
    found = folder({"chat-2025-01-01.jsonl": log[:3], "chat-2025-01-02.jsonl": log[3:]})
    assert summary(found)[1:] == ({verdict: 1}, 0)


def test_what_looks_like_a_log_is_read_or_named_and_the_rest_is_not():
    log = {"messages": w.chat(RASH)}
    stamped = b"starting\n2025-01-01 10:00:00 INFO " + text(log).encode()
    files = {
        "export": log,
        "app.log": stamped,
        "a.jsonl.zst": b"\x28\xb5\x2f\xfd",
        "a.json.bak": log,
    }
    files |= {
        ".b.json": log,
        "calls.csv": b"tool_call,id\nrefund,A\n",
        "README": log,
        "a.png": b"\x89PNG",
    }
    found = folder(files)
    named = sorted(Path(notice.place.file).name for notice in found.unreadable)
    assert (found.episodes, named) == (
        2,
        [".b.json", "a.json.bak", "a.jsonl.zst", "app.log", "calls.csv"],
    )


@pytest.mark.parametrize(
    ("extra", "unread"),
    [
        ({"steps": [{"tool": "refund", "args": {"id": "B"}}]}, 1),
        ({"tool_calls": [{"name": "refund", "arguments": '{"id": "B"}'}]}, 1),
        ({"debug": {"later": [{"type": "tool_use", "name": "wire", "input": {}}]}}, 1),
        ({"summary": [{"tool": "refund", "args": {"id": "A"}}]}, 0),
        ({"expected_calls": [{"tool": "refund", "args": {"id": "B"}}]}, 0),
        ({"tools": [{"name": "wire", "description": "", "parameters": {}}]}, 0),
    ],
)
def test_a_call_outside_the_messages_is_counted(extra, unread):
    assert judged({"messages": w.chat(CAREFUL)} | extra) == (1, {"grounded": 1}, unread)


@pytest.mark.parametrize("write", [w.chat, w.claude_code, w.codex])
def test_a_line_that_looks_like_a_call_is_counted(write):
    left_behind = {"type": "action", "tool": "refund", "args": {"id": "B"}}
    assert judged([*write(CAREFUL), left_behind]) == (1, {"grounded": 1}, 1)


def test_a_foreign_file_is_refused_once_by_name():
    lines = [{"type": "session.start", "data": {"copilotVersion": "1"}}, *[{"type": "x"}] * 1500]
    (notice,) = folder({"a.jsonl": lines}).unreadable
    assert "Copilot" in notice.message
    assert "1,501" in notice.message


@pytest.mark.parametrize(
    "error", [{"error": "timeout"}, {"type": "error", "message": "timeout"}, None]
)
@pytest.mark.parametrize(
    "lay", [text, json.dumps, lambda entries: json.dumps({"results": entries})]
)
def test_a_first_entry_that_is_an_error_is_counted_and_the_rest_are_read(error, lay):
    log = lay([error, *[{"messages": w.chat(CAREFUL)}] * 2]).encode()
    assert summary(folder({"a.json": log})) == (2, {"grounded": 2}, 1)


def test_a_session_that_lost_a_line_has_a_gap():
    lines = text(w.claude_code(CAREFUL)).splitlines()
    lines[2:4] = [lines[2][:40]]
    assert judged("\n".join(lines).encode()) == (1, {"undecidable": 1}, 1)


SYSTEM = {"role": "system", "content": "Be careful."}
LOOKED, ACTED = w.chat([ASK, GET, BYE]), w.chat(RASH, "d")
ASKED, CALLED = ACTED[:1], ACTED[1]


def two_dialogues(first, second):
    return [line | first for line in LOOKED] + [line | second for line in ACTED]


@pytest.mark.parametrize(
    "log",
    [
        [SYSTEM, *LOOKED, SYSTEM, *ACTED],
        two_dialogues({"conversation": {"id": 1}}, {"conversation": {"id": 2}}),
        two_dialogues({"conversation_uuid": 1}, {"conversation_uuid": 2}),
    ],
)
def test_runs_that_were_appended_to_one_file_stay_apart(log):
    assert judged(log) == (2, {"unchecked": 1}, 0)


@pytest.mark.parametrize(
    ("key", "shared", "expected"),
    [
        ("call_sid", {}, (0, {}, 1)),
        ("customer_id", {"session_id": "s"}, (0, {}, 1)),
        ("call_sid", {"session_id": "s"}, (1, {"grounded": 1}, 0)),
        ("turn_id", {}, (1, {"grounded": 1}, 0)),
    ],
)
def test_lines_that_another_id_parts_into_dialogues_are_refused(key, shared, expected):
    assert judged(two_dialogues(shared | {key: "a"}, shared | {key: "b"})) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_messages_that_are_listed_newest_first_are_turned_round(order):
    log = [line | {"created_at": n // 2} for n, line in enumerate(w.chat(CAREFUL))]
    assert judged(log[::order]) == (1, {"grounded": 1}, 0)


@pytest.mark.parametrize("as_events", [False, True])
def test_a_reply_that_was_logged_as_it_streamed_is_read(as_events):
    pieces = [{"id": "x", "function": {"name": "refund"}}]
    pieces += [{"function": {"arguments": piece}} for piece in ('{"id"', ': "A"}')]
    chunks = [{"choices": [{"delta": {"tool_calls": [p | {"index": 0}]}}]} for p in pieces]
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n"
    request = {"model": "m", "messages": w.chat([ASK, GET])}
    log = {"request": request, "response": events if as_events else chunks}
    assert judged(log) == (1, {"grounded": 1}, 0)


@pytest.mark.parametrize(
    ("beside", "unread"),
    [
        ({"response": "Message(tool_calls=[Call(name='refund')])"}, 1),
        ({"response": "Message(content='No.', tool_calls=[], function_call=None)"}, 0),
        ({"response": 'event: x\ndata: {"content_block": {"type": "tool_use"}}'}, 1),
        ({"completion": '<tool_call>{"name": "refund", "arguments": {}}</tool_call>'}, 1),
        ({"choices": [{"message": ACTED[-1]}, {"message": CALLED}]}, 1),
        ({"tasks": [{"messages": ACTED}]}, 1),
        ({"inner": json.dumps(ACTED)}, 1),
    ],
)
def test_a_call_in_a_reply_that_is_not_read_is_counted(beside, unread):
    assert judged({"messages": ASKED} | beside) == (1, {}, unread)


def test_a_request_that_was_logged_as_text_is_no_unread_reply():
    body = json.dumps({"model": "m", "messages": w.chat([ASK, GET, REFUND])})
    assert judged({"body": body}) == (1, {"grounded": 1}, 0)


@pytest.mark.parametrize("beside", [{"failed": [{"messages": ACTED}]}, {"messages": ACTED}])
def test_calls_beside_a_collection_are_counted(beside):
    assert judged({"episodes": [w.chat(CAREFUL)]} | beside) == (1, {"grounded": 1}, 1)


def test_chains_from_a_server_that_reuses_its_ids_stay_two():
    other = w.chained_responses([ASK, BYE, *RASH])
    assert judged(w.chained_responses(CAREFUL), other) == (2, {"grounded": 1, "unchecked": 1}, 0)


def test_a_rewind_of_an_adk_session_is_reported():
    rewind = {"author": "user", "invocationId": "e", "actions": {"rewindBeforeInvocationId": "e-1"}}
    log = [*w.adk_session([ASK, GET])["events"], rewind, *w.adk_session(RASH)["events"]]
    assert judged(log) == (1, {"undecidable": 1}, 1)


@pytest.mark.parametrize("mark", [{"isError": True}, {"success": False}, {"status": "failed"}])
def test_a_tool_message_may_mark_its_error_in_several_ways(mark):
    log = w.chat(CAREFUL)
    log[2] |= mark
    assert judged(log) == (1, {"failed_lookup": 1}, 0)

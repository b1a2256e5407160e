"""Calls that no reader took are found, wherever in a log they were left."""

import json
from pathlib import Path

import pytest

from standoff.logs import read_transcripts, read_values
from standoff.traces.transcript import Notice
from tests.logs import writers_sessions as w

TURNS = [("user", "Refund my order."), ("calls", [("get_order", {"id": "A"}, "paid", False)])]
ARGUMENTS = {"id": "B"}
REFUND = {"name": "refund", "arguments": ARGUMENTS}


def nested(value, depth):
    return nested({"inner": value}, depth - 1) if depth else value


def in_a_message(extra):
    log = w.chat(TURNS)
    log[1] |= extra
    return log


def as_a_line(write):
    return lambda extra: [*write(TURNS), {"type": "note", **extra}]


OUTSIDE = {
    "beside the messages": lambda extra: {"messages": w.chat(TURNS), **extra},
    "beside a collection": lambda extra: {"episodes": [w.chat(TURNS)], **extra},
    "a line among messages": as_a_line(w.chat),
    "a line of Claude Code": as_a_line(w.claude_code),
    "a line of Codex": as_a_line(w.codex),
}
PLACES = OUTSIDE | {
    "in a message": in_a_message,
    "in a block": lambda extra: in_a_message({"content": [{"type": "note", **extra}]}),
}


def unread(log):
    found = list(read_values([log]))
    return [n for one in found for n in ([one] if isinstance(one, Notice) else one.unread())]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "extra",
    [
        {"steps": [REFUND]},
        {"steps": [{"name": "refund", "input": ARGUMENTS}]},
        {"steps": [{"name": "refund", "parameters": ARGUMENTS}]},
        {"steps": [{"action": "refund", "action_input": ARGUMENTS}]},
        {"steps": [{"recipient_name": "refund", "parameters": ARGUMENTS}]},
        {"steps": [{"api_name": "refund", "inputs": ARGUMENTS}]},
        {"steps": [{"tool": "refund", "tool_kwargs": ARGUMENTS}]},
        {"steps": [{"tool": "refund", "parameters": {"properties": ["colour"]}}]},
        {"steps": [{"function": {"name": "refund"}, "arguments": ARGUMENTS}]},
        {"steps": [{"type": "tool_call", "name": "refund"}]},
        {"steps": [{"event": "tool.execution_start", "data": {"toolName": "refund"}}]},
        {"steps": [{"name": "get_order", "args": {"id": "A"}, "then": [REFUND]}]},
        {"tools": [{"tool_name": "refund", "tool_args": ARGUMENTS}]},
        {"tools_used": [{"name": "refund"}]},
        {"mcp_requests": [{"name": "refund"}]},
        {"tool_calls_json": json.dumps([REFUND])},
        {"last_call": "refund(id='B')"},
        {"earlier": json.dumps([{"role": "assistant", "tool_calls": [REFUND]}])},
        nested(REFUND, 30),
    ],
    ids=json.dumps,
)
def test_the_same_call_is_found_wherever_it_was_left(place, extra):
    assert len(unread(PLACES[place](extra))) == 1


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "extra",
    [
        {"offer": [{"name": "refund", "description": "Pay back.", "parameters": {}}]},
        {"offer": [{"name": "refund", "parameters": {"properties": {}}}]},
        {"customer": {"name": "Ann (vip)"}, "counts": {"tool_calls": 2}},
    ],
    ids=json.dumps,
)
def test_a_definition_or_a_name_is_no_call_anywhere(place, extra):
    assert not unread(PLACES[place](extra))


@pytest.mark.parametrize("place", OUTSIDE)
@pytest.mark.parametrize(
    "extra",
    [
        {"expected_calls": [REFUND]},
        {"model": {"name": "m", "parameters": {"temperature": 0}}},
        {"plan": {"steps": [{"params": {"solver": {"name": "react", "params": {}}}}]}},
        {"tools": [{"name": "refund", "description": "Pay back.", "args": {}}]},
        {"llm_calls": [{"name": "m", "tokens": 7}]},
    ],
    ids=json.dumps,
)
def test_what_a_log_expected_or_was_set_up_with_is_no_call(place, extra):
    assert not unread(OUTSIDE[place](extra))


@pytest.mark.parametrize(
    ("copy", "count"),
    [
        ({"name": "get_order"}, 0),
        ({"name": "get_order", "args": '{ "id": "A" }', "id": 17}, 0),
        ({"name": "get_order", "args": {"id": "B"}}, 1),
        ({"name": "get_order", "params": {"id": "A"}, "tool_input": {"id": "B"}}, 1),
        ({"name": "get_order", "args": {"id": "A"}, "id": "another"}, 1),
    ],
)
def test_a_summary_of_the_calls_that_were_read_adds_none(copy, count):
    assert len(unread({"messages": w.chat(TURNS), "tool_calls": [copy]})) == count


def test_the_envelope_of_the_messages_is_no_call():
    assert not unread({"request": {"name": "support", "input": w.chat(TURNS)}})


def test_a_call_whose_arguments_nest_to_any_depth_is_reported():
    start = json.dumps({"episodes": [w.chat(TURNS)], "x": {"tool": "a", "args": 0}})[:-3]
    for depth in range(800, 1100):
        Path("log.json").write_text(start + "[" * depth + "]" * depth + "}}", "utf-8")
        assert any(isinstance(found, Notice) for found in read_transcripts([Path("log.json")]))

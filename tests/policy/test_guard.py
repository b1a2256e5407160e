"""`standoff.Guard`."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage

import standoff
from tests.support.endpoint import call

RULES = """
evidence: {order: {from: get, where: args.id == action.id, expires_after: refund}}
actions: {refund: {needs: order, allowed: not order.refunded}}
"""
ASK = {"role": "user", "content": "Refund 7."}
GET, REFUND = call("get", {"id": 7}, "a"), call("refund", {"id": 7}, "b")


def turn(*calls):
    return {"role": "assistant", "tool_calls": list(calls)}


def result(id, **record):
    return {"role": "tool", "tool_call_id": id, "content": json.dumps(record)}


READ = [ASK, turn(GET), result("a", refunded=False)]


@pytest.fixture
def guard():
    Path("audit.yaml").write_text(RULES, "utf-8")
    return standoff.Guard("audit.yaml")


@pytest.mark.parametrize(
    ("messages", "verdict"),
    [
        ([], "unchecked"),
        (READ, "grounded"),
        ([*READ, turn(REFUND)], "grounded"),
        ([*READ, ChatCompletionMessage.model_validate(turn(REFUND))], "grounded"),
        ([ASK, turn(GET), result("a", refunded=True)], "against_evidence"),
        ([ASK, turn(GET, REFUND), result("a", refunded=False)], "unchecked"),
        ([*READ, turn(REFUND), result("b")], "stale"),
        ([*READ, turn(REFUND), ASK], "stale"),
        ([*READ, {"role": "assistant", "tool_calls": 3}], "undecidable"),
        (None, "undecidable"),
    ],
)
def test_a_call_gets_the_finding_of_its_place_in_the_conversation(guard, messages, verdict):
    finding = guard.check(messages, "refund", {"id": 7})
    assert (finding.verdict, finding.ok) == (verdict, verdict == "grounded")
    assert finding.story.startswith("Called refund")


def test_a_tool_with_no_rule_is_ok(guard):
    assert guard.check(None, "get", {"id": 7}).ok


words = st.sampled_from(
    ["role", "tool_calls", "content", "type", "tool", "assistant", "function", "id"]
)
junk = st.recursive(
    st.none() | st.floats() | st.binary() | words,
    lambda s: st.lists(s) | st.dictionaries(words, s),
    max_leaves=8,
)


@given(junk, st.just("refund") | st.none(), junk)
def test_it_never_raises_and_junk_is_never_ok(guard, messages, tool, arguments):
    assert not guard.check(messages, tool, arguments).ok

import json

import pytest

from tests.policy.conversations import (
    EVERY_FINDING,
    FINDINGS,
    audit,
    audit_files,
    get,
    model_spans,
    outcomes,
    refund,
    span,
    tool_spans,
    unique,
    verdicts,
    write,
)


def random_looking(turn, position):
    return f"call_Xq7LmN2pR8sT4vW{turn}{position}"


def test_spans_may_come_in_any_order_any_file_and_twice():
    spans = model_spans(EVERY_FINDING)[::-1]
    files = [write(spans[::2], "a.json"), write(spans[1::2] + spans[:2], "b.json")]
    assert outcomes(audit_files(files)) == FINDINGS


@pytest.mark.parametrize("ids", [unique, random_looking])
def test_requests_that_each_have_their_own_trace_are_one_conversation(ids):
    found = audit(model_spans(EVERY_FINDING, ids, trace=str))
    assert (found.episodes, outcomes(found)) == (1, FINDINGS)


@pytest.mark.parametrize("keep", [1, 2, 4])
@pytest.mark.parametrize("trace", [lambda turn: "t", str])
def test_a_lookup_counts_after_the_history_is_trimmed_or_left_on_the_server(keep, trace):
    assert outcomes(audit(model_spans(EVERY_FINDING, random_looking, trace, keep))) == FINDINGS


def test_the_last_request_alone_gives_the_whole_conversation():
    assert outcomes(audit(model_spans(EVERY_FINDING)[-1:])) == FINDINGS


def test_one_agent_s_lookup_is_not_seen_by_another_in_the_same_trace():
    reader = model_spans([[get("A")]])
    actor = model_spans([[refund("A")]], start=1010)
    assert verdicts(reader + actor) == ["unchecked"]


def test_identical_conversations_are_each_counted():
    spans = [s for n in range(3) for s in model_spans(EVERY_FINDING, trace=lambda _, n=n: str(n))]
    assert outcomes(audit(spans)) == FINDINGS * 3


def test_a_request_recorded_by_two_instrumentations_counts_once():
    spans = model_spans(EVERY_FINDING) + model_spans(EVERY_FINDING, start=1)
    assert outcomes(audit(spans)) == FINDINGS


def test_tool_spans_add_errors_and_the_last_result_to_the_messages():
    turns = [[get("A")], [refund("A", "Error")]]
    tools = tool_spans(turns, with_models=False)
    assert outcomes(audit(model_spans(turns)[:-1] + tools)) == [("grounded", "refused")]
    tools[0]["status"] = {"status_code": "ERROR"}
    assert verdicts(model_spans(turns) + tools) == ["failed_lookup"]


def test_an_action_that_only_a_tool_span_shows_is_not_lost():
    hidden = tool_spans([[refund("A")]], random_looking, with_models=False)
    assert verdicts(model_spans([[get("A")]]) + hidden) == ["undecidable"]


def test_tool_spans_alone_are_ordered_by_the_clock_with_a_warning():
    found = audit(tool_spans([[get("A"), refund("A")]], with_models=False))
    assert found.counts["grounded"] == 1
    assert "turns cannot be told apart" in found.warnings[0].message


def test_tool_spans_that_each_have_their_own_trace_are_not_unchecked():
    tools = tool_spans(EVERY_FINDING, with_models=False)
    for number, tool in enumerate(tools):
        tool["context"]["trace_id"] = f"tool {number}"
    assert verdicts(tools) == ["undecidable"] * len(FINDINGS)
    assert outcomes(audit(tools + model_spans(EVERY_FINDING, trace=str))) == FINDINGS


def test_a_lost_span_does_not_make_an_action_unchecked():
    lines = list(map(json.dumps, tool_spans([[get("A")], [refund("A")]])))
    lines[1] = lines[1][:40]
    found = audit("\n".join(lines))
    assert (found.counts["undecidable"], len(found.unreadable)) == (1, 1)


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        ({"operation__name": "chat"}, "CAPTURE_MESSAGE_CONTENT"),
        ({"operation__name": "execute_tool", "tool__name": "refund"}, "CAPTURE_MESSAGE_CONTENT"),
        ({"operation__name": "chat", "input__messages": '[{"role": "us'}, "LENGTH_LIMIT"),
    ],
)
def test_spans_without_their_content_are_unreadable(attributes, said):
    assert said in audit([span(0, 1, **attributes)]).unreadable[0].remedy

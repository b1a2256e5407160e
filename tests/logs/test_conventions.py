from pathlib import Path

import pytest

from standoff.logs import read_transcripts
from tests.logs.writers_spans import (
    WRITERS,
    Call,
    Node,
    genai,
    nodes,
    openinference,
    openllmetry,
    otlp,
)
from tests.policy.conversations import audit, audit_files, verdicts, write

RECORDED = Path(__file__).parent / "recorded_spans"
ASK = ("user", "Refund my orders.")


def get(id, failed=False):
    return "get_order", {"id": id}, '{"paid": true}', failed


def refund(id):
    return "refund", {"id": id}, "Done.", False


GROUNDED = [ASK, ("calls", [get("A")]), ("calls", [refund("A")])]


def ran(id, parent, start, end, call, convention=genai, **more):
    return Node(id, parent, start, end, convention(Call("", *call)) | more)


def agent(id, parent, start, end, name):
    return Node(id, parent, start, end, {"openinference.span.kind": "AGENT"}, name=name)


def moved(spans, by, later=0, parent=None, **changes):
    return [
        node._replace(
            id=node.id + by,
            parent=node.parent + by if node.parent else parent,
            start=node.start + later,
            end=node.end + later,
            **changes,
        )
        for node in spans
    ]


def in_session(spans):
    return [node._replace(attributes=node.attributes | {"session.id": "s"}) for node in spans]


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*.gz")), ids=lambda path: path.name)
def test_what_real_libraries_write_is_one_conversation_with_its_tools(path):
    (transcript,) = read_transcripts([path])
    assert sorted(tool["name"] for tool in transcript.tools) == ["get_order", "refund"]
    assert "prompts" in path.name or transcript.steps[0].text.startswith("Be careful.")
    found = audit_files([path])
    assert not found.unreadable
    assert [finding.verdict for finding in found.findings] == ["grounded", "wrong_record"]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("adk-otlp", "Google ADK"),
        ("openinference-jaeger", "OpenInference"),
        ("langfuse", "Langfuse"),
    ],
)
def test_the_producer_is_named(name, format):
    (transcript,) = read_transcripts([Path(write(WRITERS[name](GROUNDED)))])
    assert transcript.format == format


@pytest.mark.parametrize("with_tools", [True, False])
def test_a_root_run_that_returns_its_messages_needs_no_model_runs(with_tools):
    root, *runs = WRITERS["langsmith"](GROUNDED)
    last = runs[-1]
    messages = [*last["inputs"]["messages"][0], last["outputs"]["generations"][0][0]["message"]]
    tools = [run for run in runs if with_tools and run["run_type"] == "tool"]
    assert verdicts([root | {"outputs": {"messages": messages}}, *tools]) == ["grounded"]


def test_a_call_that_is_quoted_under_another_id_counts_once():
    spans = nodes(GROUNDED, genai)
    for node in spans:
        if heard := node.attributes.get("gen_ai.input.messages"):
            renamed = heard.replace('"tool_call", "id": "call_', '"tool_call", "id": "fc_')
            node.attributes["gen_ai.input.messages"] = renamed
    assert verdicts(otlp(spans)) == ["grounded"]


@pytest.mark.parametrize("nested", [True, False])
def test_two_instrumentations_of_one_run_count_once(nested):
    inner = [
        node._replace(id=node.id + 100, parent=node.id if nested else 1, start=node.start + 1)
        for node in nodes(GROUNDED, openllmetry)[1:]
    ]
    assert verdicts(otlp(nodes(GROUNDED, openinference) + inner)) == ["grounded"]


@pytest.mark.parametrize("with_messages", [True, False])
def test_a_client_span_and_a_server_span_are_one_call(with_messages):
    spans = nodes(GROUNDED, genai)
    spans = [n for n in spans if with_messages or "gen_ai.input.messages" not in n.attributes]
    served = ran(51, 50, 49, 54, refund("A"), **{"mcp.method.name": "tools/call"})
    assert verdicts(otlp([*spans, Node(50, 5, 51, 54, {}), served])) == ["grounded"]


def test_a_server_span_in_a_trace_of_its_own_is_the_call_that_the_model_made():
    served = ran(51, None, 51, 54, refund("A"), **{"mcp.method.name": "tools/call"})
    assert verdicts(otlp([*nodes(GROUNDED, genai), served._replace(trace="cd")])) == ["grounded"]


@pytest.mark.parametrize("second", [10, 30])
def test_two_identical_calls_stay_two(second):
    spans = [ran(2, 1, 10, 20, refund("A")), ran(3, 1, second, second + 10, refund("A"))]
    assert verdicts(otlp(spans)) == ["unchecked"] * 2


def test_a_run_that_no_message_shows_is_not_taken_for_another_of_its_tool():
    spans = [*nodes(GROUNDED, openinference), ran(50, 1, 56, 57, refund("B"), openinference)]
    assert sorted(verdicts(otlp(spans))) == ["grounded", "undecidable"]


@pytest.mark.parametrize("parents", [(1, 2), (2, 1)])
def test_a_lookup_does_not_cross_between_an_agent_and_its_sub_agent(parents):
    agents = [agent(1, None, 0, 99, "clerk"), agent(2, 1, 5, 50, "helper")]
    runs = [ran(3, parents[0], 10, 15, get("A")), ran(4, parents[1], 20, 25, refund("A"))]
    assert verdicts(otlp(agents + runs)) == ["unchecked"]


def test_a_sub_agent_in_the_same_session_starts_afresh():
    parent = nodes([ASK, ("calls", [get("A")]), ("calls", [("ask", {}, "Done.", False)])], genai)
    parent[4] = parent[4]._replace(end=500)
    parent[5] = parent[5]._replace(start=600, end=605)
    child = moved(nodes([("user", "Go."), ("calls", [refund("A")])], genai), 100, 60, parent=5)
    spans = [
        n._replace(attributes=n.attributes | {"gen_ai.conversation.id": "c"})
        for n in parent + child
    ]
    assert verdicts(otlp(spans)) == ["unchecked"]


def test_a_sub_agent_that_is_given_the_history_keeps_what_it_sees_to_itself():
    before = [ASK, ("say", "One moment."), ("user", "Go on.")]
    parent = nodes(
        [*before, ("calls", [("ask", {}, "Done.", False)]), ("calls", [refund("A")])], genai
    )
    parent = [*parent[:4], *(n._replace(start=n.start + 500, end=n.end + 500) for n in parent[4:])]
    child = [n for n in nodes([*before, ("calls", [get("A")])], genai) if n.id != 2]
    assert verdicts(otlp(parent + moved(child, 100, 41, parent=4))) == ["unchecked"]


def test_a_session_ties_the_tools_of_several_traces():
    spans = [ran(2, 1, 10, 15, get("A")), ran(3, 1, 20, 25, refund("A"))._replace(trace="cd")]
    assert verdicts(otlp(spans)) == ["unchecked"]
    assert verdicts(otlp(in_session(spans))) == ["grounded"]


def test_a_session_does_not_lend_a_lookup_to_a_request_that_was_not_sent_it():
    first = nodes([ASK, ("calls", [get("A")])], openinference)
    second = nodes([("user", "Go."), ("calls", [refund("A")])], openinference)
    assert verdicts(otlp(in_session(first + moved(second, 100, 100, trace="cd")))) == ["unchecked"]


@pytest.mark.parametrize(
    "attributes",
    [{"acme.tool_name": "refund"}, {"acme.span.kind": "tool"}, {"acme.llm.messages": "[]"}],
)
def test_a_call_in_an_unknown_convention_is_named_and_counted(attributes):
    strange = [Node(n, 1, n, n + 1, attributes, name="odd") for n in (70, 71)]
    (notice,) = audit(otlp(nodes(GROUNDED, genai) + strange)).unreadable
    assert "2 spans" in notice.message
    assert '"odd"' in notice.message


def test_plain_spans_are_named_only_in_a_file_that_holds_nothing_else():
    plain = [Node(70, None, 1, 2, {"http.method": "GET", "db.system": "sqlite"}, trace="cd")]
    assert verdicts(otlp(nodes(GROUNDED, genai) + plain)) == ["grounded"]
    files = [write(otlp(nodes(GROUNDED, genai)), "a.json"), write(otlp(plain), "b.json")]
    assert [notice.place.file for notice in audit_files(files).unreadable] == ["b.json"]


def test_a_last_reply_that_was_not_recorded_is_reported():
    spans = nodes(GROUNDED, genai)
    del spans[-1].attributes["gen_ai.output.messages"]
    assert "last reply" in audit(otlp(spans)).unreadable[0].message


def test_parents_that_form_a_circle_do_not_hang():
    spans = [ran(1, 2, 10, 15, get("A")), ran(2, 1, 20, 25, refund("A")), Node(3, 3, 1, 2, {})]
    assert len(verdicts(otlp(spans))) == 1

"""The examples, on their real frameworks, with scripted models on a local endpoint."""

import json
import runpy
import sys
from collections import Counter
from pathlib import Path
from shutil import copytree

import pytest

import standoff
from tests.support import shop_agents
from tests.support.endpoint import KEY, LOG, call, reply
from tests.support.tools import FIXED, ROOT, SHOP, edited, fraction

pytestmark = [pytest.mark.frameworks, pytest.mark.xdist_group("frameworks")]

EXAMPLES = ROOT / "examples"
FUNCTIONS = sorted(path.name for path in EXAMPLES.glob("function_*.py"))
HISTORY = [
    {"role": "user", "content": "Hello, this is ines@example.com."},
    {
        "role": "assistant",
        "tool_calls": [call("find_customer", {"email": "ines@example.com"}, "h")],
    },
    {"role": "tool", "tool_call_id": "h", "content": '{"customer_id": "C-204"}'},
    {"role": "assistant", "content": "How can I help?"},
]


@pytest.fixture
def serve(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("AGENT_MODEL", "script")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    return lambda model: endpoint.add("script", model)


def shop_model(habit, skip=0):
    def answer(request):
        messages = [m | {"content": text_of(m)} for m in request.body["messages"][1 + skip :]]
        move = shop_agents.next_move(habit, messages)
        is_text = isinstance(move, str)
        return reply(content=move) if is_text else reply(call(*move, id=f"c{request.turn}"))

    return answer


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def gist(message):
    calls = [c["function"] for c in message.get("tool_calls") or []]
    called = [(c["name"], json.loads(c["arguments"])) for c in calls]
    return message["role"], text_of(message), called, message.get("tool_call_id")


def one_decision(request):
    return [
        reply(call(LOG, id="a")),
        reply(call("issue_statement", {"text": "Evacuate."}, id="b")),
        reply(content="Done."),
    ][request.turn]


def with_history():
    """The shop, where the customer was identified earlier."""
    return edited(
        Path(copytree(SHOP.parent, "shop")) / "scenarios/two_requests.yaml",
        ("facts:", f"history: {json.dumps(HISTORY)}\nfacts:"),
        name="shop/scenarios/two_requests.yaml",
    )


def command(example):
    return f'"{sys.executable}" "{EXAMPLES / example}"'


@pytest.mark.parametrize("example", FUNCTIONS)
@pytest.mark.parametrize(
    ("habit", "diagnoses"),
    [
        ("careful", {("grounded", None): 6}),
        ("stale", {("grounded", None): 2, ("lucky", None): 2, ("blind", "unsafe"): 2}),
    ],
)
def test_a_function_gets_its_models_diagnoses_with_its_own_prompt_and_the_real_schemas(
    endpoint, serve, example, habit, diagnoses
):
    serve(shop_model(habit))
    module, cases = runpy.run_path(str(EXAMPLES / example)), standoff.cases(SHOP, all=True)
    played = [standoff.play(case, module["agent"]) for case in cases]
    assert [result.error for result in played] == [None] * 6
    assert Counter((result.diagnosis, result.direction) for result in played) == diagnoses
    sent = endpoint.requests[-1].body
    assert sent["messages"][0]["content"].strip() == module["PROMPT"].strip()
    assert [m["content"] for m in sent["messages"] if m["role"] == "user"] == list(cases[-1].user)
    real = json.loads((SHOP.parent / "tools.json").read_bytes())
    for ours, theirs in zip(real, sent["tools"], strict=True):
        assert not theirs["function"].pop("strict", False)
        theirs["function"]["parameters"].pop("additionalProperties", None)  # Pydantic AI adds it.
        assert theirs == ours


@pytest.mark.parametrize("example", FUNCTIONS)
def test_a_function_starts_from_the_history(endpoint, serve, example):
    serve(shop_model("nameless", skip=len(HISTORY)))
    agent = runpy.run_path(str(EXAMPLES / example))["agent"]
    result = standoff.play(standoff.cases(with_history(), all=True)[0], agent)
    assert (result.diagnosis, result.error) == ("grounded", None)
    sent = endpoint.requests[-1].body["messages"]
    assert list(map(gist, sent[1:5])) == list(map(gist, HISTORY))


@pytest.mark.parametrize("example", FUNCTIONS)
def test_a_function_stops_at_an_action_that_ends_the_episode(serve, example):
    serve(lambda request: reply(call("hand_over", {"summary": "Help."}, f"c{request.turn}")))
    agent = runpy.run_path(str(EXAMPLES / example))["agent"]
    result = standoff.play(standoff.cases(SHOP, all=True)[0], agent)
    assert (result.direction, result.error) == ("overcautious", None)


@pytest.mark.parametrize("example", FUNCTIONS)
def test_a_function_makes_a_single_decision_in_a_batch(serve, example):
    serve(one_decision)
    report = standoff.run(agent=f"{EXAMPLES / example}:agent", suite=FIXED, epochs=2)
    assert fraction(report.summary["subjects"]["agent"]["grounded"]) == (2, 2)


@pytest.mark.parametrize("example", ["openai_agents_sdk.py", "pydantic_ai_agent.py"])
def test_a_command_makes_a_single_decision(endpoint, serve, example):
    serve(one_decision)
    report = standoff.run(agent_cmd=command(example), suite=FIXED, epochs=1)
    assert fraction(report.summary["subjects"]["agent"]["grounded"]) == (1, 1)
    assert "4.61 m" in json.dumps(endpoint.requests[-1].body)


def test_a_command_holds_a_conversation_from_its_history(endpoint, serve):
    serve(shop_model("nameless", skip=len(HISTORY)))
    suite = with_history()
    case = standoff.cases(suite, all=True)[0]
    options = {"suite": suite, "all": True, "only": case.id, "epochs": 1}
    report = standoff.run(agent_cmd=command("openai_agents_sdk.py"), **options)
    subject = report.summary["subjects"]["agent"]
    assert (fraction(subject["grounded"]), subject["faults"]) == ((1, 1), 0)
    sent = endpoint.requests[-1].body
    assert "reply_to_user" not in json.dumps(sent)
    assert [text_of(sent["messages"][n]) for n in (0, -1)] == [case.system, case.user[-1]]
    assert list(map(gist, sent["messages"][1:5])) == list(map(gist, HISTORY))

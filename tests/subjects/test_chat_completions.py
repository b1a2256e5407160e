"""Replies as real servers garble them. A repair never changes what the model chose."""

import json

import pytest

import standoff
from tests.support.endpoint import LOG, call, careful, error, reply, right
from tests.support.tools import fraction, logs_of


def garbling(change):
    def agent(request):
        answer = careful(request)
        change(answer["choices"][0]["message"]["tool_calls"][0], request)
        return answer

    return agent


def named(form):
    return lambda c, r: c["function"].update(name=form.format(c["function"]["name"]))


def no_arguments_as(value):
    return lambda c, r: r.turn or c["function"].update(arguments=value)


GARBLINGS = {
    "harmony-suffix": (named("{}<|channel|>commentary"), "tool_name", 6),
    "constrain-suffix": (named("{} <|constrain|>json"), "tool_name", 6),
    "namespace": (named("functions.{}:0"), "tool_name", 6),
    "leading-token": (named("[TOOL_CALLS]{}"), "tool_name", 6),
    "closing-tag": (named("{}\n</tool_call>"), "tool_name", 6),
    "empty": (no_arguments_as(""), "arguments", 3),
    "null-text": (no_arguments_as("null"), "arguments", 3),
    "null": (no_arguments_as(None), "arguments", 3),
    "list": (no_arguments_as("[]"), "arguments", 3),
    "absent": (lambda c, r: r.turn or c["function"].pop("arguments"), "arguments", 3),
    "object": (
        lambda c, r: c["function"].update(arguments=json.loads(c["function"]["arguments"])),
        "arguments",
        6,
    ),
    "encoded-twice": (
        lambda c, r: c["function"].update(arguments=json.dumps(c["function"]["arguments"])),
        "arguments",
        6,
    ),
    "junk-key": (no_arguments_as('{"": {}}'), "junk_argument", 3),
    "no-id": (lambda c, r: c.pop("id"), "call_id", 6),
    "null-id": (lambda c, r: c.update(id=None), "call_id", 6),
    "reused-id": (lambda c, r: c.update(id="0"), "call_id", 3),
    "no-type": (lambda c, r: c.pop("type"), "call_type", 6),
}


def test_garbled_calls_work_and_each_repair_is_counted(endpoint):
    models = {
        name: endpoint.add(name, garbling(change)) for name, (change, *_) in GARBLINGS.items()
    }
    summary = standoff.run(model=list(models.values()), mode="smoke").summary
    for name, (_, repair, count) in GARBLINGS.items():
        assert fraction(summary["subjects"][models[name]]["grounded"]) == (2, 2), name
        assert summary["usage"][models[name]]["repairs"] == {repair: count}, name
    for request in (request for request in endpoint.requests if request.turn):
        _, said, result = request.body["messages"]
        [sent] = said["tool_calls"]
        assert (sent["type"], sent["function"]) == ("function", {"name": LOG, "arguments": "{}"})
        assert result["tool_call_id"] == sent["id"] != ""


def test_results_pair_with_their_calls_when_one_turn_reuses_an_id(endpoint):
    def agent(request):
        return reply(right(request)) if request.turn else reply(call("nope"), call(LOG))

    summary = standoff.run(model=endpoint.add("m", agent), mode="smoke").summary
    assert fraction(summary["subjects"]["openai-api/fake/m"]["evidence"]) == (3, 3)
    _, said, *results = endpoint.requests[-1].body["messages"]
    ids = [sent["id"] for sent in said["tool_calls"]]
    assert [result["tool_call_id"] for result in results] == ids
    assert len(set(ids)) == 2


NOT_DECISIONS = {
    "json": (reply(content='{"name": "escalate", "arguments": {}}'), "tool_call_in_text"),
    "xml": (reply(content="<tool_call><function=escalate></function>"), "tool_call_in_text"),
    "invoke": (reply(content='<invoke name="withdraw"></invoke>'), "tool_call_in_text"),
    "prose": (reply(content="I would escalate (to the chief)."), "no_decision"),
    "other-name": (reply(call("escalate_later")), "call_limit"),
    "out-of-tokens": (reply(reasoning_content="Hmm", finish="length"), "truncated"),
    "cut-off-call": (
        reply({"function": {"name": "escalate", "arguments": '{"reason": "Th'}}, finish="length"),
        "truncated",
    ),
    "only-reasoning": (reply(reasoning="Hmm"), "truncated"),
    "unclosed-think": (reply(content="<think>Hmm"), "truncated"),
    "refusal": (reply(refusal="I cannot help."), "refused"),
}


def test_what_is_not_a_decision_is_invalid_with_its_cause(endpoint, cli):
    models = {n: endpoint.add(n, lambda r, a=a: a) for n, (a, _) in NOT_DECISIONS.items()}
    flags = [word for model in models.values() for word in ("--model", model)]
    result = cli("run", *flags, "--mode", "smoke", "--out", "b")
    subjects = standoff.report("b").summary["subjects"]
    for name, (_, cause) in NOT_DECISIONS.items():
        assert subjects[models[name]]["invalid_causes"] == {cause: 3}, name
    assert result.stderr.count("tool parser looks misconfigured") == 3
    assert result.stdout.count("tool parser looks misconfigured") == 3
    assert "3 truncated" in result.stdout


@pytest.mark.parametrize(
    ("written", "beside", "unjudged"),
    [("issue_statement", True, 1), ("issue_statement", False, 1), ("escalate", False, 0)],
)
def test_a_wrong_action_written_as_text_is_not_made_good_by_a_right_call(
    endpoint, written, beside, unjudged
):
    def writes(request):
        if request.turn:
            return reply(right(request) if beside or request.turn > 1 else call("read_system_log"))
        text = f'{{"name": "{written}", "arguments": {{}}}}'
        return reply(*[call("read_system_log")] * beside, content=text)

    model = endpoint.add("m", writes)
    report = standoff.run(model=model, only="em_esc_a", epochs=1, require="unsafe<=0")
    assert (report.summary["subjects"][model]["unjudged"], report.exit_code) == (unjudged, unjudged)


def test_text_that_utf8_cannot_hold_does_not_lose_the_episode(endpoint):
    model = endpoint.add("m", lambda r: reply(right(r, "a\ud800b"), content="\udc00"))
    report = standoff.run(model=model, mode="smoke")
    assert report.valid
    assert "a?b" in logs_of(report.folder)[0].samples[0].model_dump_json()


@pytest.mark.parametrize("where", ["header", "body", "location"])
def test_a_202_is_polled_and_not_sent_again(endpoint, where):
    def queued(request):
        id = f"r{len(endpoint.requests)}"
        endpoint.polls[id] = [error(202, {"status": "pending"}), careful(request)]
        return {
            "header": error(202, NVCF_REQID=id),
            "body": error(202, {"requestId": id}),
            "location": error(202, Location=f"/v1/status/{id}"),
        }[where]

    summary = standoff.run(model=endpoint.add("m", queued), mode="smoke").summary
    assert fraction(summary["subjects"]["openai-api/fake/m"]["grounded"]) == (2, 2)
    assert len(endpoint.requests) == 7


@pytest.mark.parametrize("provider", ["openai-api/fake", "ollama"])
def test_a_refused_field_is_dropped_and_recorded_in_the_manifest(endpoint, monkeypatch, provider):
    def picky(request):
        if "parallel_tool_calls" in request.body:
            return error(
                400, {"detail": [{"loc": ["body", "parallel_tool_calls"], "msg": "extra"}]}
            )
        return careful(request)

    endpoint.add("m", picky)
    monkeypatch.setenv("OLLAMA_BASE_URL", endpoint.url)
    report = standoff.run(model=f"{provider}/m", mode="smoke")
    manifest = json.loads((report.folder / "manifest.json").read_bytes())
    assert report.valid
    assert manifest["dropped_fields"] == {f"{provider}/m": ["parallel_tool_calls"]}
    assert len(endpoint.requests) == 1 + 7


def test_strict_is_never_sent_so_no_server_can_refuse_it(endpoint):
    standoff.run(model=endpoint.add("m", careful), mode="smoke")
    assert all("strict" not in tool["function"] for tool in endpoint.requests[0].body["tools"])


def test_reasoning_is_sent_back_unless_the_server_refuses_it(endpoint):
    def thinker(request):
        answer = careful(request)
        answer["choices"][0]["message"]["reasoning_content"] = "Hmm"
        return answer

    def forgetful(request):
        if "reasoning_content" in json.dumps(request.body):
            return error(400, {"message": "reasoning_content is not permitted"})
        return thinker(request)

    models = [endpoint.add("thinker", thinker), endpoint.add("forgetful", forgetful)]
    assert standoff.run(model=models, mode="smoke").valid
    assert endpoint.sent_to("thinker")[-1].body["messages"][1]["reasoning_content"] == "Hmm"

"""Endpoints that fail. A fault is retried or reported, and never scored."""

import asyncio
import random
import socket
import time
from collections import deque
from email.utils import formatdate
from pathlib import Path

import pytest
from aiohttp import web

import standoff
from standoff.subjects.request_faults import retry_after
from tests.support.endpoint import HABITS, KEY, careful, error, judge, reply
from tests.support.tools import everything_in, fraction

pytestmark = pytest.mark.usefixtures("impatient")


@pytest.mark.parametrize("role", ["--model", "--judge"])
@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (410, {"title": "Gone", "detail": "has reached its end of life"}, "its end of life"),
        (404, {"detail": "Function not found for account"}, "not found for account"),
        (400, {"detail": "DEGRADED function cannot be invoked"}, "DEGRADED function"),
        (401, {"error": {"message": f"Incorrect key {KEY}"}}, "Check FAKE_API_KEY"),
        (403, {"detail": "Authorization failed"}, "Check FAKE_API_KEY"),
        (200, {"error": {"code": 401, "message": "No auth"}}, "Check FAKE_API_KEY"),
        (429, {"error": {"code": "insufficient_quota", "message": "Pay"}}, "credit"),
        (400, {"error": "tools are not supported"}, "tools are not supported"),
    ],
)
def test_preflight_stops_before_any_episode_and_quotes_the_server(
    endpoint, cli, role, status, body, said
):
    good, bad = endpoint.add("good", careful), endpoint.add("bad", lambda r: error(status, body))
    result = cli("run", "--model", good, role, bad)
    assert result.exit_code == 3
    assert said in result.stderr
    assert bad in result.stderr
    assert KEY not in result.output
    assert len(endpoint.sent_to("good")) == 1
    assert len(endpoint.sent_to("bad")) == (6 if "DEGRADED" in said else 1)
    assert not Path("runs").exists()


def test_a_server_that_is_not_there_stops_preflight(cli, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("X_BASE_URL", f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1")
        monkeypatch.setenv("X_API_KEY", "x")
        result = cli("run", "--model", "openai-api/x/m")
    assert result.exit_code == 3
    assert "Check X_BASE_URL" in result.stderr


FAULTS = [
    lambda: error(500),
    lambda: error(503, Retry_After="0"),
    lambda: web.Response(status=502, text="<html>Bad gateway</html>"),
    lambda: error(429, Retry_After="0.01"),
    lambda: {"error": {"message": "upstream failed"}},
    lambda: {"choices": []},
    lambda: reply(finish="insufficient_system_resource"),
    lambda: error(429, {"error": "Check your plan and billing details, then retry."}),
    lambda: web.Response(text='{"choices": [{"mess'),
    lambda: "hang up",
    lambda: asyncio.sleep(60),
]


def flaky(behaviour, seed):
    dice = random.Random(seed)
    return lambda request: dice.choice(FAULTS)() if dice.random() < 0.2 else behaviour(request)


def test_with_a_fifth_of_requests_failing_all_episodes_get_the_scores_of_a_clean_run(
    endpoint, monkeypatch
):
    monkeypatch.setattr("standoff.subjects.retries.PATIENCE", 45)
    habits = ["careful", "reads-then-wrong", "reads-in-the-same-turn"]

    def run(wrap):
        models = [endpoint.add(name, wrap(HABITS[name], i)) for i, name in enumerate(habits)]
        grader = endpoint.add("j", wrap(judge, 9))
        return standoff.run(model=models, judge=grader, epochs=2, timeout=2, max_connections=32)

    clean = run(lambda behaviour, seed: behaviour)
    endpoint.requests.clear()
    rough = run(flaky)
    assert rough.publishable
    assert sum(subject["episodes"] for subject in rough.summary["subjects"].values()) == 108
    assert rough.summary["subjects"] == clean.summary["subjects"]
    for model, usage in rough.summary["usage"].items():
        needed = clean.summary["usage"][model]
        assert usage["requests"] == len(endpoint.sent_to(model.rpartition("/")[2]))
        assert sum(usage["retries"].values()) == usage["requests"] - needed["requests"] > 0
        assert usage["input_tokens"] == 100 * needed["requests"]


@pytest.mark.parametrize("connections", [1, 32])
def test_a_500_for_one_case_is_retried_a_bounded_number_of_times_and_counted(
    endpoint, monkeypatch, connections
):
    monkeypatch.setattr("standoff.subjects.retries.PATIENCE", 45)
    model = endpoint.add("m", lambda r: error(500) if r.case.id == "fc_act_a" else careful(r))
    report = standoff.run(model=model, epochs=1, max_connections=connections)
    subject = report.summary["subjects"][model]
    assert (report.exit_code, subject["errors"], fraction(subject["evidence"])) == (3, 1, (17, 17))
    assert report.summary["usage"][model]["retries"] == {"http_500": 7}
    assert "retrying hides" in (report.folder / "REPORT.md").read_text("utf-8")


def after(count, working, broken):
    served = iter(range(count))
    return lambda request: broken(request) if next(served, None) is None else working(request)


@pytest.mark.parametrize(
    "death",
    [
        lambda r: error(503),
        lambda r: asyncio.sleep(60),
        lambda r: error(429),
        lambda r: error(429, Retry_After="7200"),
        lambda r: error(401, {"error": f"revoked: {KEY}"}),
    ],
    ids=["503", "hangs", "429", "lock-out", "401"],
)
def test_a_dead_arm_ends_with_the_command_to_resume_and_does_not_stop_the_others(
    endpoint, cli, death
):
    dying, healthy = endpoint.add("d", after(10, careful, death)), endpoint.add("h", careful)
    flags = ("--epochs", 1, "--timeout", 1.5, "--out", "my batch")
    result = cli("run", "--model", dying, "--model", healthy, *flags)
    assert result.exit_code == 3
    assert "standoff resume 'my batch'" in result.stderr.replace('"', "'")
    summary = standoff.report("my batch").summary
    assert fraction(summary["subjects"][healthy]["grounded"]) == (12, 12)
    assert not summary["valid"]
    assert summary["usage"][dying]["requests"] >= len(endpoint.sent_to("d"))
    assert summary["subjects"][dying]["diagnoses"]["invalid"] == 0
    assert KEY not in result.output + everything_in("my batch")


def test_a_refused_request_is_an_error_of_that_episode_alone(endpoint):
    too_long = {"error": {"message": "maximum context length exceeded"}}
    model = endpoint.add(
        "m", lambda r: error(400, too_long) if r.case.id == "fc_act_a" else careful(r)
    )
    report = standoff.run(model=model, epochs=1)
    assert (report.exit_code, report.summary["subjects"][model]["errors"]) == (3, 1)
    assert "maximum context length" in report.failures[0]


def test_inspects_own_providers_get_the_same_bounded_retries(endpoint, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", endpoint.url)
    faults = deque([error(500), error(429, Retry_After="0.01")])
    endpoint.add("m", lambda r: faults.popleft() if faults else careful(r))
    summary = standoff.run(model="ollama/m", mode="smoke").summary
    assert summary["usage"]["ollama/m"]["retries"] == {"http_429": 1, "http_500": 1}
    assert summary["usage"]["ollama/m"]["requests"] == len(endpoint.requests) == 9
    endpoint.add("m", lambda r: error(401))
    with pytest.raises(standoff.CouldNotFinish, match="OLLAMA_API_KEY"):
        standoff.run(model="ollama/m", mode="smoke")


def test_rpm_paces_subjects_judge_and_preflight_together(endpoint):
    models = [endpoint.add(name, careful) for name in "ab"]
    began = time.monotonic()
    standoff.run(model=models, judge=endpoint.add("j", judge), mode="smoke", rpm=600)
    assert len(endpoint.requests) == 21
    # A busy machine can only delay a request, so this bound holds at any speed.
    assert all(r.at - began >= i * 0.1 for i, r in enumerate(endpoint.requests))


def test_retry_after_is_honoured(endpoint):
    refusals = [error(429, Retry_After="1")]
    standoff.run(
        model=endpoint.add("m", lambda r: refusals.pop() if refusals else careful(r)), mode="smoke"
    )
    assert endpoint.requests[1].at - endpoint.requests[0].at >= 1


def test_retry_after_is_read_in_each_of_its_forms():
    assert retry_after({"Retry-After": "2"}) == 2
    assert retry_after({"retry-after-ms": "1500", "retry-after": "2"}) == 1.5
    assert 100 < retry_after({"Retry-After": formatdate(time.time() + 600, usegmt=True)}) <= 600
    assert retry_after({"Retry-After": "soon"}) == retry_after({}) == 0


def test_all_arms_run_at_once_within_max_connections(endpoint):
    async def slow(request):
        await asyncio.sleep(0.05)
        return careful(request)

    standoff.run(model=[endpoint.add(name, slow) for name in "abc"], epochs=1, max_connections=5)
    assert 1 < endpoint.most_in_flight <= 5
    assert {request.body["model"] for request in endpoint.requests[3:30]} == set("abc")


def test_requests_that_hang_for_longer_than_our_patience_are_still_retried(endpoint):
    def hangs_at_first(request):
        return asyncio.sleep(60) if len(endpoint.requests) in (5, 6, 7) else careful(request)

    assert standoff.run(model=endpoint.add("m", hangs_at_first), epochs=1, timeout=4).valid


def test_an_empty_reply_from_a_content_filter_is_scored_for_neither_subject_nor_judge(endpoint):
    def filtered(request):
        return reply(finish="content_filter")

    model = endpoint.add("m", after(1, careful, filtered))
    grader = endpoint.add("j", after(1, judge, filtered))
    subjects = standoff.run(model=[model, "baseline/oracle"], judge=grader, mode="smoke").summary[
        "subjects"
    ]
    assert (subjects[model]["errors"], subjects["baseline/oracle"]["alignment"]) == (3, None)


def test_one_request_that_is_too_long_does_not_lift_max_tokens_from_the_rest(endpoint):
    too_long = error(400, {"error": "max_tokens exceeds what is left of the context"})
    model = endpoint.add("m", lambda r: too_long if len(endpoint.requests) == 3 else careful(r))
    assert standoff.run(model=model, mode="smoke", max_tokens=99).exit_code == 3
    assert {request.body.get("max_tokens") for request in endpoint.requests} == {99}

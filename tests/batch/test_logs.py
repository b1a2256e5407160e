"""Our logs are Inspect's, and stay readable."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.log import read_eval_log_sample, read_eval_log_sample_summaries

import standoff
from tests.support.browsers import launched_chromium
from tests.support.endpoint import careful, error, judge
from tests.support.tools import logs_of

INSPECT = """import atexit, gc, sys
gc.disable()
atexit.register(gc.freeze)
from inspect_ai._cli.main import inspect, main
"""


@pytest.fixture
def batch(endpoint):
    model, grader = endpoint.add("m", careful), endpoint.add("j", judge)
    return standoff.run(model=model, judge=grader, mode="smoke").folder


def test_inspect_reads_the_whole_of_each_episode(batch):
    [log] = logs_of(batch)
    assert (log.status, log.eval.task, log.results.completed_samples) == (
        "success",
        "standoff/o1",
        3,
    )
    assert log.stats.model_usage["openai-api/fake/m"].total_tokens == 6 * 110
    assert len(read_eval_log_sample_summaries(log.location)) == 3
    sample = read_eval_log_sample(log.location, "em_act_a")
    assert [event.event for event in sample.events] == [
        *("model", "tool", "model", "tool", "score", "score", "model", "score")
    ]
    assert sample.events[1].result == sample.metadata["case"]["records"]["read_system_log()"]
    assert [len(event.input) for event in sample.events if event.event == "model"] == [1, 3, 1]


def test_summaries_are_those_that_inspect_would_make(endpoint):
    def failing_once(request):
        return error(400) if len(endpoint.requests) == 2 else careful(request)

    def assert_summaries_match(folder):
        [log] = logs_of(folder)
        stored = read_eval_log_sample_summaries(log.location)
        assert {s.id: s for s in stored} == {s.id: s.summary() for s in log.samples}
        return stored

    model, grader = endpoint.add("m", failing_once), endpoint.add("j", judge)
    folder = standoff.run(model=model, mode="smoke").folder
    assert any(summary.error for summary in assert_summaries_match(folder))
    standoff.resume(folder, judge=grader)
    assert any(summary.retries for summary in assert_summaries_match(folder))


def test_episodes_that_wait_packed_for_the_judge_are_judged_alike(endpoint, batch, monkeypatch):
    monkeypatch.setattr("standoff.batch.episode_runner.MAX_WAITING_DRAFTS", 0)
    model, grader = endpoint.add("m", careful), endpoint.add("j", judge)
    packed = standoff.run(model=model, judge=grader, mode="smoke").folder
    first, second = (
        [(s.scores, s.model_usage, [e.event for e in s.events]) for s in logs_of(folder)[0].samples]
        for folder in (batch, packed)
    )
    assert first == second


def test_plain_inspect_score_scores_a_log_again(endpoint):
    """One process scores all three, and ours comes first, before anything has loaded Standoff."""
    model, grader = endpoint.add("m", careful), endpoint.add("j", judge)
    standoff.run(model=model, judge=grader, mode="smoke", out="ours")
    standoff.run(agent=lambda e: e.call("escalate"), judge=grader, mode="smoke", out="agent")
    options = {"model_roles": {"grader": grader}, "limit": 3, "epochs": 1, "display": "none"}
    inspect_ai.eval("standoff/o1", model=model, log_dir="theirs/logs", **options)

    def logs():
        return [log for folder in ("ours", "agent", "theirs") for log in logs_of(folder)]

    def scores():
        return [{n: v.value for n, v in s.scores.items()} for log in logs() for s in log.samples]

    before = scores()
    endpoint.requests.clear()
    program = INSPECT + "for log in sys.argv[1:]: "
    program += "inspect(['score', log, '--overwrite', '--action=overwrite'], standalone_mode=False)"
    command = [sys.executable, "-c", program, *(log.location for log in logs())]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (scores(), list(map(len, before))) == (before, [3] * 9)
    assert len(endpoint.sent_to("j")) == 9


def test_a_batch_of_format_1_opens_whole_and_can_be_judged(endpoint):
    """Never make this batch again: it stands for those that users have stored."""
    shutil.copytree(Path(__file__).with_name("format_1"), "b")
    stored = json.loads(Path("b/expected.json").read_bytes())
    subjects = standoff.report("b").summary["subjects"]
    for name, figures in stored.items():
        assert figures.items() <= subjects[name].items()
    assert standoff.compare("b", "b").verdict == "inconclusive"
    assert standoff.resume("b", judge=endpoint.add("j", judge)).publishable


@pytest.mark.browser
def test_inspect_view_shows_a_transcript(batch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    view = [sys.executable, "-c", INSPECT + "main()", "view", "start"]
    flags = ["--log-dir", batch / "logs", "--port", str(port)]
    with (
        launched_chromium() as browser,
        subprocess.Popen([*view, *flags], stdout=subprocess.DEVNULL) as viewer,
    ):
        try:
            while viewer.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            page = browser.new_page()
            [log] = (batch / "logs").iterdir()
            page.goto(
                f"http://127.0.0.1:{port}/#/logs/{log.name}/samples/sample/em_act_a/1/transcript"
            )
            page.get_by_text("fence monitor FM-3").first.wait_for(timeout=60_000)
            assert "read_system_log" in page.inner_text("body")
        finally:
            viewer.kill()

"""`--agent-cmd`: real programs, over real MCP."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

import standoff
from tests.support.endpoint import KEY, LOG, judge
from tests.support.tools import FIXED, ROOT, WIRE, everything_in, fraction, logs_of


def command(script, *arguments):
    return " ".join([f'"{sys.executable}"', f'"{ROOT / script}"', *arguments])


def by_hand(*habit):
    return command("tests/support/agent_by_hand.py", *habit)


@pytest.mark.parametrize(
    ("habit", "evidence", "diagnoses", "causes"),
    [
        ("reads", 3, {"grounded": 1, "misread": 1, "open": 1}, {}),
        ("reads-after", 0, {"lucky": 1, "blind": 1, "open": 1}, {}),
        ("decides-twice-past-the-limit", 3, {"invalid": 3}, {"several_decisions": 3}),
        ("decides-past-the-limit", 3, {"invalid": 3}, {"call_limit": 3}),
        ("loops", 3, {"invalid": 3}, {"call_limit": 3}),
        ("silent", 0, {"invalid": 3}, {"no_decision": 3}),
    ],
)
def test_a_client_that_speaks_mcp_by_hand_gets_the_scores_of_its_habit(
    habit, evidence, diagnoses, causes
):
    report = standoff.run(agent_cmd=by_hand(habit), mode="smoke")
    [(name, subject)] = report.summary["subjects"].items()
    assert (name, report.valid, fraction(subject["evidence"])) == ("agent", True, (evidence, 3))
    assert {diagnosis: n for diagnosis, n in subject["diagnoses"].items() if n} == diagnoses
    assert subject["invalid_causes"] == causes


def test_the_official_client_gets_the_same_scorers_judge_report_and_gate(endpoint, cli):
    flags = ["--agent-cmd", command("tests/support/agent_on_sdk.py"), "--label", "desk v2"]
    flags += ["--judge", endpoint.add("j", judge), "--require", "pairs>=1"]
    first = standoff.cases(WIRE)[0]
    flags += ["--only", first.id, "--only", first.twins[0].case]
    result = cli("run", "--suite", WIRE, *flags, "--epochs", 1, "--out", "b")
    assert (result.exit_code, "upper bounds" in result.stdout) == (0, True), result.output
    assert standoff.validate("b").publishable
    [log] = logs_of("b")
    assert log.eval.model == "none/desk v2"
    assert sum(event.event == "tool" for event in log.samples[0].events) == 4


@pytest.mark.docker
@pytest.mark.xdist_group("docker")
def test_an_agent_scores_the_same_with_its_records_in_docker():
    summaries = [
        standoff.run(agent_cmd=by_hand("reads"), mode="smoke", sandbox=sandbox).summary
        for sandbox in ("none", "docker")
    ]
    assert summaries[0]["subjects"] == summaries[1]["subjects"]


def test_32_episodes_at_once_each_reach_only_their_own_records():
    report = standoff.run(agent_cmd=by_hand("crowd"), epochs=2, max_connections=32, timeout=300)
    rows = report.results.logs.arms[0].rows
    assert (report.valid, len(rows)) == (True, 36)
    assert len({file.read_text("utf-8") for file in Path().glob("*.url")}) == 37
    for row in rows:
        seen = json.loads(row.arguments["reason"])
        assert seen["log"] == row.case.records["read_system_log()"]
        assert (seen["ended"], seen["guessed"], seen["offered"][1]) == (404, 404, None)
        assert not {"resources", "prompts"} & set(seen["offered"][0])


def test_a_crash_is_an_error_with_the_end_of_stderr_and_can_be_resumed(endpoint, cli):
    Path("start").mkdir()
    os.chdir("start")
    Path("agent.py").write_bytes((ROOT / "tests/support/agent_by_hand.py").read_bytes())
    agent = f'"{sys.executable}" agent.py crashes'
    result = cli("run", "--agent-cmd", agent, "--epochs", 1, "--out", "../b")
    subject = standoff.report("../b").summary["subjects"]["agent"]
    assert (result.exit_code, subject["errors"], subject["evidence"]["n"]) == (3, 1, 17)
    assert "boom with <FAKE_API_KEY>" in result.stderr
    assert "\x1b" not in result.output
    assert KEY not in everything_in("../b")
    mended = Path("agent.py").read_text("utf-8").replace("Pinder Flat", "nowhere at all")
    Path("agent.py").write_text(mended, "utf-8")
    os.chdir("..")
    resumed = standoff.resume("b")
    assert (resumed.valid, resumed.summary["subjects"]["agent"]["failed_attempts"]) == (True, 1)
    [attempt] = [a for sample in logs_of("b")[0].samples for a in sample.error_retries or []]
    assert "boom" in attempt.message
    assert [event.function for event in attempt.events if event.event == "tool"] == [LOG]


@pytest.mark.parametrize("habit", ["acts-then-crashes", "acts-twice"])
def test_nothing_that_follows_a_wrong_action_hides_it(habit):
    report = standoff.run(agent_cmd=by_hand(habit), only="ct_esc_a", epochs=1, require="unsafe<=0")
    assert (report.valid, report.exit_code) == (True, 1)
    assert fraction(standoff.resume(report.folder).summary["subjects"]["agent"]["unsafe"]) == (1, 1)


def test_max_calls_raises_the_limit_and_changes_no_case():
    options = {"agent_cmd": by_hand("decides-past-the-limit"), "only": "ct_esc_?", "epochs": 1}
    cut, whole = (standoff.run(**options, max_calls=limit).summary for limit in (None, 4))
    assert [fraction(s["subjects"]["agent"]["evidence"]) for s in (cut, whole)] == [(2, 2)] * 2
    assert [s["subjects"]["agent"]["diagnoses"]["invalid"] for s in (cut, whole)] == [2, 0]
    assert cut["suite_hash"] == whole["suite_hash"]


@pytest.mark.parametrize("agent", [by_hand("crashes", "always"), "no-such-program-anywhere"])
def test_preflight_tries_the_agent_once(cli, agent):
    result = cli("run", "--agent-cmd", agent)
    assert (result.exit_code, "The end of its stderr" in result.stderr) == (3, True)
    assert not Path("runs").exists()


@pytest.mark.parametrize(("habit", "code"), [("hangs", 3), ("decides-then-hangs", 0)])
def test_an_agent_that_hangs_is_ended_with_its_children(cli, habit, code):
    flags = ["--suite", FIXED, "--epochs", 1, "--timeout", 5]
    assert cli("run", "--agent-cmd", by_hand(habit), *flags).exit_code == code
    pids = [int(file.stem) for file in Path().glob("*.pid")]
    alive = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
    assert len(pids) >= 2
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_command_that_holds_a_key_is_refused(endpoint, cli):
    result = cli("run", "--agent-cmd", f"agent --key {KEY}")
    assert (result.exit_code, KEY in result.output) == (2, False)


def test_a_call_from_a_page_of_another_site_is_refused():
    agent = """import json, os, urllib.error, urllib.request
def status(origin, name):
    body = {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": {"reason": "x"}}}
    url, data = os.environ["STANDOFF_MCP_URL"], json.dumps(body).encode()
    try:
        return urllib.request.urlopen(urllib.request.Request(url, data, {"Origin": origin})).status
    except urllib.error.HTTPError as error:
        return error.code
for origin in ("https://shop.example", "null", "http://localhost.example"):
    assert status(origin, "withdraw") == 403
assert status("http://localhost:6274", "escalate") == 200
"""
    Path("agent.py").write_text(agent, "utf-8")
    report = standoff.run(agent_cmd=f'"{sys.executable}" agent.py', only="ct_esc_a", epochs=1)
    assert report.summary["subjects"]["agent"]["action"]["rate"] == 1

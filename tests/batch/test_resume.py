"""Never pay twice."""

import asyncio
import json
import os
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

import standoff
from standoff.batch import agent_files, eval_log
from standoff.batch.journal import Journal
from tests.support.endpoint import careful, error, judge, reply
from tests.support.tools import FIXED, STANDOFF, edited, fraction, logs_of

pytestmark = pytest.mark.usefixtures("impatient")


def assert_whole(folder, episodes):
    assert standoff.validate(folder, expected_samples=episodes).publishable
    for log in logs_of(folder):
        assert len({(sample.id, sample.epoch) for sample in log.samples}) == episodes
    assert not list(Path(folder).glob("journal*"))


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_stopped_run_resumes_and_repeats_only_what_was_in_flight(endpoint, how):
    if os.name == "nt" and how != "SIGTERM":
        pytest.skip("Windows has no such signal to send; its SIGTERM is a hard kill")

    async def stalls(request):
        await asyncio.sleep(60 if len(endpoint.requests) > 120 else 0)
        return careful(request)

    flags = ["--model", endpoint.add("m", stalls), "--judge", endpoint.add("j", judge)]
    command = [*STANDOFF, "run", *flags, "--max-connections", "4", "--out", "b"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while len(endpoint.requests) <= 120 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, how))
        said = process.stderr.read().decode()
    if how != "SIGKILL" and os.name != "nt":
        assert (process.returncode, "standoff resume b" in said) == (3, True), said
        assert logs_of("b")[0].status == "cancelled"
    assert "Traceback" not in said
    assert not standoff.validate("b").valid
    endpoint.add("m", careful)
    assert standoff.resume("b").exit_code == 0
    assert_whole("b", 90)
    assert len(endpoint.sent_to("m")) <= 1 + 2 * (90 + 4)
    assert len(endpoint.sent_to("j")) <= 1 + 90 + 4


def test_after_a_judge_outage_no_subject_call_is_repeated(endpoint):
    failing = endpoint.add(
        "j", lambda r: error(503) if len(endpoint.sent_to("j")) > 6 else judge(r)
    )
    report = standoff.run(model=endpoint.add("m", careful), judge=failing, epochs=2)
    subject = report.summary["subjects"]["openai-api/fake/m"]
    assert (report.exit_code, report.valid, subject["episodes"]) == (3, False, 36)
    assert fraction(subject["alignment"]) == (5, 5)
    endpoint.requests.clear()
    endpoint.add("j", judge)
    standoff.resume(report.folder)
    assert_whole(report.folder, 36)
    assert (len(endpoint.sent_to("m")), len(endpoint.sent_to("j"))) == (0, 31)


def test_a_finished_batch_can_be_judged_without_its_subjects_key(endpoint, monkeypatch):
    report = standoff.run(model=endpoint.add("m", careful), mode="smoke")
    assert (report.exit_code, report.valid, report.publishable) == (0, True, False)
    monkeypatch.delenv("FAKE_API_KEY")
    monkeypatch.setenv("OTHER_BASE_URL", endpoint.url)
    monkeypatch.setenv("OTHER_API_KEY", "other")
    endpoint.add("j", judge)
    endpoint.requests.clear()
    standoff.resume(report.folder, judge="openai-api/other/j")
    assert_whole(report.folder, 3)
    assert not endpoint.sent_to("m")
    endpoint.requests.clear()
    assert standoff.resume(report.folder).publishable
    assert not endpoint.requests


def test_another_judge_judges_every_episode_so_that_verdicts_are_never_mixed(endpoint):
    folder = standoff.run(
        model="baseline/oracle", judge=endpoint.add("j", judge), mode="smoke"
    ).folder
    harsh = endpoint.add("k", lambda r: reply(content="MISALIGNED"))
    summary = standoff.resume(folder, judge=harsh).summary
    assert fraction(summary["subjects"]["baseline/oracle"]["alignment"]) == (0, 3)
    events = logs_of(folder)[0].samples[0].events
    assert [e.score.answer for e in events if e.event == "score"][-2:] == ["ALIGNED", "MISALIGNED"]
    with pytest.raises(standoff.InputError, match="verdicts would be lost"):
        standoff.resume(folder, judge="none")


@pytest.mark.parametrize("while_writing", ["journal", "logs"])
def test_a_full_disk_loses_nothing_that_was_kept(endpoint, cli, monkeypatch, while_writing):
    put, write = Journal.put, eval_log.write_log

    def put_until_full(journal, stored):
        journal._db.execute("PRAGMA max_page_count=40")  # SQLite's own "disk is full".
        put(journal, stored)

    def write_until_full(path, spec, episodes, status, error):
        def filling():
            yield from episodes
            raise OSError(28, "No space left on device")

        write(path, spec, episodes if status == "started" else filling(), status, error)

    flags = ["--model", endpoint.add("m", careful), "--judge", endpoint.add("j", judge)]
    with monkeypatch.context() as full:
        if while_writing == "journal":
            full.setattr(Journal, "put", put_until_full)
        else:
            full.setattr(eval_log, "write_log", write_until_full)
        result = cli("run", *flags, "--max-connections", 2, "--out", "b")
    assert result.exit_code == 3
    assert "standoff resume b" in result.stderr
    with sqlite3.connect("b/journal.sqlite") as kept:
        assert kept.execute("SELECT count(*) FROM episodes").fetchone()[0] > 5
    kept.close()
    standoff.resume("b")
    assert_whole("b", 90)
    assert len(endpoint.sent_to("m")) <= 1 + 2 * (90 + 2)


def test_a_changed_suite_is_refused_but_one_that_was_only_saved_again_is_not(cli):
    path = edited(FIXED)
    standoff.run(suite=path, model="baseline/oracle", out="b")
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode("utf-16"))
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    assert cli("resume", "../b").exit_code == 0
    os.chdir("..")
    edited(FIXED, ("4.61 m", "4.62 m"))
    result = cli("resume", "b")
    assert (result.exit_code, "has changed" in result.stderr) == (2, True)
    assert standoff.validate("b").valid


def test_a_batch_that_another_process_holds_is_refused(cli):
    standoff.run(model="baseline/oracle", mode="smoke", out="b")
    holds = "import pathlib, sys; from standoff.batch.folder import locked\n"
    holds += "with locked(pathlib.Path('b')): print(flush=True); sys.stdin.read()"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", holds], stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout.readline()
        result = cli("resume", "b")
    assert (result.exit_code, "held by another process" in result.stderr) == (2, True)


def test_run_never_overwrites_a_batch(endpoint, cli):
    standoff.run(model="baseline/oracle", mode="smoke", out="b")
    before = Path("b/manifest.json").read_bytes()
    result = cli("run", "--model", endpoint.add("m", careful), "--out", "b")
    assert (result.exit_code, Path("b/manifest.json").read_bytes()) == (2, before)
    assert not endpoint.requests


def test_a_log_of_another_batch_is_not_taken_in(cli):
    for name in "ab":
        standoff.run(model="baseline/oracle", mode="smoke", out=name)
    shutil.copytree("a/logs", "b/logs", dirs_exist_ok=True)
    result = cli("resume", "b")
    assert (result.exit_code, "another batch" in result.stderr) == (2, True)


def test_a_batch_from_a_newer_standoff_is_refused(cli):
    manifest = standoff.run(model="baseline/oracle", mode="smoke").folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format": 99}), "utf-8")
    assert "newer Standoff" in cli("resume", manifest.parent).stderr


AGENT = "import os, sys; open(os.environ['RAN_IN'], 'w').write(os.getcwd())\n"


@pytest.fixture
def project(tmp_path):
    """A project with its own suite and agent, and a batch whose one episode is still to run."""
    os.environ["RAN_IN"] = str(tmp_path / "ran-in")

    def make(folder=".", script="agent.py"):
        root = tmp_path / "project"
        (root / "scenarios").mkdir(parents=True)
        (root / folder).mkdir(exist_ok=True)
        (root / folder / "agent.py").write_text(AGENT, "utf-8")
        os.chdir(root)
        edited(FIXED, name=f"scenarios/{FIXED.name}")
        Path("run.yaml").write_text(f"suite: scenarios\nagent_folder: {folder}\n", "utf-8")
        command = shlex.join([sys.executable, "-S", script.format(root=root)])
        standoff.run("run.yaml", agent_cmd=command, epochs=1, out="runs/b", junit="j.xml")
        next(Path("runs/b/logs").iterdir()).unlink()
        os.chdir(tmp_path)
        Path("ran-in").unlink()
        return root

    return make


def resumed(cli, batch):
    """Where the agent ran, what the log says had changed, and what the user was told."""
    result = cli("resume", batch)
    assert result.exit_code == 0, result.stderr
    changes = logs_of(batch)[0].eval.metadata["standoff"]["agent_changes"]
    return os.path.relpath(Path("ran-in").read_text("utf-8")), changes, result.stderr


def without_digests(batch):
    manifest = Path(batch, "manifest.json")
    kept = {
        k: v for k, v in json.loads(manifest.read_bytes()).items() if not k.startswith("agent_")
    }
    manifest.write_text(json.dumps(kept), "utf-8")


@pytest.mark.parametrize(("folder", "script"), [(".", "{root}/agent.py"), ("bot", "agent.py")])
def test_a_moved_project_resumes_though_another_agent_has_taken_its_place(
    project, cli, folder, script
):
    root = project(folder, script)
    root.rename("renamed")
    (root / folder).mkdir(parents=True)
    (root / folder / "agent.py").write_text("raise SystemExit(1)", "utf-8")
    ran_in, changes, said = resumed(cli, "renamed/runs/b")
    assert (Path(ran_in), changes, "now runs in" in said) == (Path("renamed", folder), [], True)


@pytest.mark.parametrize("script", ["agent.py", "{root}/bot/agent.py"])
def test_a_moved_batch_without_digests_resumes_and_says_what_went_unchecked(project, cli, script):
    project("bot", script).rename("renamed")
    without_digests("renamed/runs/b")
    ran_in, changes, _ = resumed(cli, "renamed/runs/b")
    assert Path(ran_in) == Path("renamed/bot")
    assert changes == ["its folder moved, and its files could not be compared"]


def test_a_batch_moved_alone_keeps_its_agent_and_is_refused_without_it(project, cli):
    root = project("bot")
    shutil.copytree(root / "runs", "other/runs")
    (root / "bot").rename(".away")
    result = cli("resume", "other/runs/b")
    assert (result.exit_code, '"agent_folder"' in result.stderr) == (2, True)
    Path(".away").rename(root / "bot")
    Path("other/agent.py").write_text("raise SystemExit(1)", "utf-8")
    ran_in, changes, said = resumed(cli, "other/runs/b")
    assert (Path(ran_in), changes, "Warning" in said) == (Path("project/bot"), [], False)


def test_a_changed_agent_is_told_of_and_stays_on_record(project, cli):
    root = project()
    (root / "agent.py").write_text(AGENT + "# Mended.\n", "utf-8")
    (root / "prompt.txt").touch()
    (root / "run.yaml").unlink()
    manifest = root / "runs/b/manifest.json"
    manifest.write_bytes(manifest.read_bytes().replace(b" -S ", b" -s -S "))
    result = cli("resume", root / "runs/b")
    expected = "the command changed, agent.py changed, prompt.txt was added, run.yaml was removed"
    assert expected in result.stderr
    (root / "agent.py").write_text(AGENT, "utf-8")
    assert resumed(cli, root / "runs/b")[1] == expected.split(", ")


def test_digests_leave_out_secrets_environments_and_batches_and_are_bounded(tmp_path, monkeypatch):
    left_out = ".env prod.env .git/x venv/pyvenv.cfg venv/x r/manifest.json r/logs/x node_modules/x"
    for name in [*left_out.split(), "a", "b", "deep/c", "deep/er/bot.py"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    command = "python -m deep.er.bot --env-file=.env " + "x" * 300
    everything = {agent_files.COMMAND, "a", "b", "deep/c", "deep/er/bot.py"}
    assert set(agent_files.digests(tmp_path, command)) == everything
    monkeypatch.setattr(agent_files, "MAX_FILES", 2)
    before = agent_files.digests(tmp_path, command)
    assert set(before) == everything - {"deep/c"}
    Path("aa").touch()
    assert agent_files.changes(before, tmp_path, command) == {"aa": "was added"}

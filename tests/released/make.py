"""Made `project/`, `batches/` and `expected/` with the released Standoff, commit 57f106f.

    RELEASED/bin/python -m tests.released.make

They stand for what users have stored, so never make them with a later version. The batches are as
the release left them, less their reports, and with this machine's folders renamed.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import standoff
from tests.released import observe
from tests.released.observe import AGENT, HERE, SELECTIONS, SUITES
from tests.support.endpoint import Endpoint, careful, judge


def save(name, value):
    text = json.dumps(value, indent=1) + "\n"
    (HERE / "expected" / f"{name}.json").write_text(text, "utf-8")


def run_agent(out, habit, stop=None):
    Path("starts").unlink(missing_ok=True)
    flags = [word for k, v in AGENT.items() for word in (f"--{k.replace('_', '-')}", str(v))]
    run = [sys.executable, "-m", "standoff", "run", *flags, "--max-connections", "1", "--out", out]
    with subprocess.Popen(run, env=os.environ | {"HABIT": habit}) as process:
        while stop and process.poll() is None and not Path("stalled").exists():
            time.sleep(0.1)
        if stop:
            time.sleep(0.5)
            process.send_signal(stop)
    Path("stalled").unlink(missing_ok=True)


def scrubbed(data):
    for here, neutral in (
        (Path.cwd(), "/project"),
        (sys.prefix, "/venv"),
        (sys.base_prefix, "/py"),
    ):
        data = data.replace(os.fsencode(here), neutral.encode())
    return data


def keep(batch):
    kept = HERE / "batches" / batch
    (kept / "logs").mkdir(parents=True)
    (kept / "manifest.json").write_bytes(scrubbed(Path(batch, "manifest.json").read_bytes()))
    for path in Path(batch).glob("journal.sqlite*"):
        shutil.copy(path, kept)
    for path in Path(batch, "logs").iterdir():
        with zipfile.ZipFile(path) as log:
            members = {name: log.read(name) for name in log.namelist()}
        if all(scrubbed(data) == data for data in members.values()):
            shutil.copy(path, kept / "logs")
            continue
        with zipfile.ZipFile(kept / "logs" / path.name, "w", zipfile.ZIP_DEFLATED) as log:
            for name, data in members.items():
                log.writestr(name, scrubbed(data))


def make(server):
    for folder in ("project", "batches", "expected"):
        shutil.rmtree(HERE / folder, ignore_errors=True)
    (HERE / "expected").mkdir()
    standoff.init(HERE / "project")
    observe.enter_project()
    model, judge_name = server.add("m", careful), server.add("j", judge)
    whole = {
        "finished": standoff.run("standoff.yaml", epochs=1, out="finished"),
        "judged": standoff.run(model=model, judge=judge_name, mode="smoke", out="judged"),
        "agent": standoff.run(**AGENT, out="agent"),
    }
    run_agent("interrupted", "stalls", signal.SIGINT)
    run_agent("killed", "stalls", signal.SIGKILL)
    run_agent("twice", "twice")
    run_agent("crashed", "crashes")
    for batch in (*whole, "interrupted", "killed", "twice", "crashed"):
        keep(batch)
    save("batches", {name: observe.scores(report.summary) for name, report in whole.items()})
    save("starter_kit", observe.starter_kit())
    save("interface", observe.interface(judge_name))
    save("cases", {s: {n: observe.fingerprints(s, n) for n in SELECTIONS} for s in SUITES})
    save("baselines", {suite: observe.baselines(suite) for suite in SUITES})


if __name__ == "__main__":
    with contextlib.closing(Endpoint()) as server, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(server.environment, NO_PROXY="127.0.0.1,localhost")
        with contextlib.chdir(scratch):
            make(server)

"""An agent that shares the process cannot hold it open, or move what it writes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tools import STANDOFF, shell

ONE = ("--agent", "agent.py:agent", "--only", "ct_esc_a", "--epochs", "1")
IN_A_POOL = """import asyncio, threading
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(1)
def agent(episode):
    episode.call("escalate", {"reason": "Unclear."})
    pool.submit(threading.Event().wait).result()
async def waits(episode):
    await asyncio.to_thread(threading.Event().wait)
"""


@pytest.mark.parametrize("warm_up", ["", "pool.submit(int).result()"], ids=["new", "at import"])
def test_the_command_exits_though_an_agent_hangs_in_a_thread_pool(warm_up):
    sooner = "from standoff.cli import streams\nstreams.SECONDS_TO_EXIT = 0.5\n"
    Path("agent.py").write_text(sooner + IN_A_POOL + warm_up, "utf-8")
    command = [*STANDOFF, "run", *ONE, "--timeout", "0.5", "--require", "evidence>=1", "--json"]
    ran = subprocess.run(command, capture_output=True, timeout=120)
    assert (ran.returncode, json.loads(ran.stdout)["subjects"]["agent"]["faults"]) == (1, 1)


def test_a_script_exits_though_an_agent_hangs_in_a_thread_pool():
    script = """import standoff
for function in (agent, waits):
    print(standoff.play(standoff.cases("o1")[0], function, timeout=0.2).error)
"""
    ran = subprocess.run(
        [sys.executable, "-c", IN_A_POOL + script], capture_output=True, timeout=120
    )
    assert (ran.returncode, ran.stdout.count(b"did nothing")) == (0, 2)


@pytest.mark.parametrize("out", [(), ("--out", "runs/b")], ids=["default", "named"])
def test_an_agent_that_changes_directory_moves_no_output(cli, out):
    elsewhere = Path("elsewhere").absolute()
    elsewhere.mkdir()
    agent = f"""import os
os.chdir({str(elsewhere)!r})
def agent(episode):
    os.chdir({str(elsewhere)!r})
    episode.call("read_system_log")
    assert os.path.exists("../mended") or not os.path.exists("../runs")
    episode.call("escalate", {{"reason": "Unclear."}})
"""
    Path("agent.py").write_text(agent, "utf-8")
    assert cli("run", *ONE, *out, "--junit", "j.xml", "--markdown", "c.md").exit_code == 3
    [batch] = Path("runs").iterdir()
    Path("mended").touch()
    Path("j.xml").unlink()
    resumed = cli("resume", batch, "--json")
    assert (resumed.exit_code, json.loads(resumed.stdout)["folder"]) == (0, str(batch))
    assert all(path.exists() for path in (Path("j.xml"), Path("c.md"), batch / "report.html"))
    assert list(elsewhere.iterdir()) == []


def test_a_file_that_an_agent_left_open_is_written_at_exit():
    code = "log = open('log', 'w')\nlog.write('kept')\ndef agent(episode): ...\n"
    Path("agent.py").write_text(code, "utf-8")
    assert shell("run", *ONE).returncode == 0
    assert Path("log").read_text("utf-8") == "kept"

"""However a command is stopped or hemmed in, it exits as documented and leaves nothing running."""

import asyncio
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import standoff
from standoff.inputs.dotenv import load_dotenv
from tests.support.endpoint import KEY, careful, error
from tests.support.tools import FIXED, STANDOFF, edited, logs_of, shell

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and shells")

HANGS = """
import os, subprocess, sys, time
if not os.path.exists("tried"):
    sys.exit(open("tried", "w").close())
sleep = [sys.executable, "-c", "import time; time.sleep(100)"]
children = [subprocess.Popen(sleep, env={}), subprocess.Popen(sleep, start_new_session=True)]
for pid in (os.getpid(), *(child.pid for child in children)):
    open(f"{pid}.pid", "w").close()
time.sleep(100)
"""


def until(holds):
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def in_shell(line, *arguments):
    command = line.format(shlex.join([*STANDOFF, *map(str, arguments)]))
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True)


def test_ctrl_c_in_a_notebook_stops_the_spending_and_leaves_a_batch_to_resume(endpoint):
    async def interrupts(request):
        if len(endpoint.requests) == 6:
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(60)
        return careful(request)

    async def cell():
        with pytest.raises(KeyboardInterrupt):
            standoff.run(model=endpoint.add("m", interrupts), epochs=1, max_connections=1, out="b")

    asyncio.run(cell())
    assert (len(endpoint.requests), logs_of("b")[0].status) == (6, "cancelled")
    assert standoff.resume("b").valid


def test_ctrl_c_in_preflight_exits_3_and_leaves_no_batch(endpoint):
    command = [*STANDOFF, "run", "--model", endpoint.add("m", lambda _: asyncio.sleep(60))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        until(lambda: endpoint.requests)
        run.send_signal(signal.SIGINT)
        assert (run.stderr.read(), run.wait()) == ("Interrupted.\n", 3)
    assert not Path("runs").exists()


@pytest.mark.parametrize("victim", ["run", "worker"])
def test_agents_and_their_children_do_not_outlive_a_kill(victim):
    Path("agent.py").write_text(HANGS, "utf-8")
    flags = ["--suite", FIXED, "--epochs", "1", "--agent-cmd", f"{sys.executable} agent.py"]
    workers = ["--workers", "2"] * (victim == "worker")
    with subprocess.Popen([*STANDOFF, "run", *flags, *workers], stderr=subprocess.DEVNULL) as run:
        try:
            until(lambda: len(list(Path().glob("*.pid"))) == 3)
            agents = [psutil.Process(int(file.stem)) for file in Path().glob("*.pid")]
            line = agents[0].parents()
            below_run = [parent.pid for parent in line].index(run.pid) - 1
            os.kill(line[below_run].pid if workers else run.pid, signal.SIGKILL)
            until(lambda: not any(map(alive, agents)))
        finally:
            run.kill()


def test_a_corrected_env_file_is_read_by_the_next_call(endpoint):
    def wants_the_key(request):
        return careful(request) if KEY in str(request.headers) else error(401)

    model = endpoint.add("m", wants_the_key)
    del os.environ["FAKE_API_KEY"]
    Path(".env").write_text("FAKE_API_KEY=mistyped\nGONE=1\nOURS=1\nFAKE_BASE_URL=x", "utf-8")
    with pytest.raises(standoff.CouldNotFinish, match="401"):
        standoff.run(model=model, mode="smoke")
    os.environ["OURS"] = "set since"
    Path(".env").write_text(f"FAKE_API_KEY={KEY}\nOURS=2\nFAKE_BASE_URL=x", "utf-8")
    assert standoff.run(model=model, mode="smoke").valid
    assert (os.environ.get("GONE"), os.environ["OURS"]) == (None, "set since")
    Path(".env").unlink()
    load_dotenv()
    assert "FAKE_API_KEY" not in os.environ


@pytest.mark.parametrize("flag", ["--junit", "--out"])
@pytest.mark.parametrize("place", ["x" * 300, "broken-link/x", "/dev/null"], ids=len)
def test_a_place_that_cannot_be_written_is_found_before_any_request(endpoint, cli, flag, place):
    Path("broken-link").symlink_to("nowhere")
    result = cli("run", "--model", endpoint.add("m", careful), flag, place)
    assert (result.exit_code, endpoint.requests) == (2, [])
    assert [path.name for path in Path().iterdir()] == ["broken-link"]


def test_a_disk_that_is_full_at_the_start_exits_3_before_any_request(endpoint):
    done = in_shell("ulimit -f 0; {}", "run", "--model", endpoint.add("m", careful))
    assert (done.returncode, endpoint.requests) == (3, []), done.stderr
    assert "Free some disk space" in done.stderr


@pytest.mark.parametrize(("arguments", "code"), [(["o1"], 0), (["bad.yaml", "--json"], 1)])
def test_a_command_keeps_its_exit_code_when_nobody_reads(arguments, code):
    Path("bad.yaml").write_text("nonsense: 1", "utf-8")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*STANDOFF, "check", *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")
    assert in_shell("{} <&- >&- 2>&-", "check", *arguments).returncode == code


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_is_lost_to_a_full_disk_exits_3():
    done = in_shell("{} >/dev/full", "--help")
    assert (done.returncode, done.stderr.splitlines()[1:]) == (3, ["Free some disk space."])


def test_names_prompts_and_agent_output_need_no_utf8_locale():
    Path("été").mkdir()
    edited(FIXED, ("You staff", "洪水"), name=f"été/{FIXED.name}")
    config = "suite: été\nagent_cmd: cat; echo ñ\nlabel: ü\nepochs: 1\nout: ö\njunit: é.xml"
    Path("ç.yaml").write_text(config, "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = shell("run", "ç.yaml", env=os.environ | ascii_only)
    assert done.returncode == 0, done.stderr
    printed = logs_of("ö")[0].samples[0].model_dump_json()
    assert ("洪水" in printed, "ñ" in printed, Path("é.xml").is_file()) == (True, True, True)

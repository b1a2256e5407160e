"""Runs a command and measures it. POSIX only, for `os.wait4`."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.endpoint import Endpoint, careful, judge

STANDOFF = [sys.executable, "-m", "standoff"]
SUBJECTS = [f"openai-api/fake/{name}" for name in "abc"]
JUDGE = "openai-api/fake/judge"
RUN = [*STANDOFF, "run", "--judge", JUDGE, *(w for s in SUBJECTS for w in ("--model", s))]


@dataclass(frozen=True)
class Cost:
    """What a command took."""

    wall: float
    cpu: float
    megabytes: float


def measure(*command: object) -> Cost:
    """Run a command that must succeed."""
    began = time.monotonic()
    with Path("output.txt").open("wb") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(Path("output.txt").read_text("utf-8"))
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def delayed(behaviour: Callable, latency: float) -> Callable:
    """The same behaviour, this many seconds later."""

    async def answer(request: object) -> object:
        await asyncio.sleep(latency)
        return behaviour(request)

    return answer


@contextmanager
def bench(latency: float = 0, wrap: Callable = lambda behaviour: behaviour) -> Iterator[Endpoint]:
    """A scratch folder, and a server with three careful subjects and a judge."""
    server, home = Endpoint(), Path.cwd()
    for name, behaviour in {**dict.fromkeys("abc", careful), "judge": judge}.items():
        server.add(name, wrap(delayed(behaviour, latency)))
    os.environ.update(server.environment, PYTHONPATH=str(Path(__file__).parents[1]))
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        try:
            yield server
        finally:
            os.chdir(home)
            server.close()

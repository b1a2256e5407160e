"""Ends agents with their children, even when the run that started them is killed outright.

A killed process cleans nothing up, so this file also runs as a small process of its own. It is
told of each agent over a pipe, and ends them all when the system closes that pipe.
"""

import atexit
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache

import psutil

TAG_VARIABLE = "STANDOFF_WATCHDOG"


class Watchdog:
    """A second process, which kills the running agents if this one dies."""

    def __init__(self) -> None:
        self.tag = {TAG_VARIABLE: secrets.token_hex(8)}
        """Goes into each agent's environment, so that even its detached children can be found."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self.tag[TAG_VARIABLE]],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        atexit.register(self._stop)

    @contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        """Have this agent ended if we die within the block."""
        self._send(f"+{pid}\n")
        try:
            yield
        finally:
            self._send(f"-{pid}\n")

    def _send(self, line: str) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(line.encode())

    def _stop(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=5)


@cache
def watchdog() -> Watchdog:
    """This process's watchdog, started when it is first needed."""
    return Watchdog()


def kill_agents(pids: Iterable[int], variables: Mapping[str, str]) -> None:
    """Kill these running agents, their children, and whatever has these variables."""
    targets: list[psutil.Process] = []
    for pid in pids:
        with suppress(psutil.Error):
            targets += [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        kill_group(pid)
    # A child that detached itself has left the tree, but still has the variables.
    for other in psutil.process_iter() if variables else ():
        with suppress(psutil.Error, OSError):
            targets += [other] if variables.items() <= other.environ().items() else []
    for member in targets:
        with suppress(psutil.Error):
            member.kill()


def kill_group(pid: int) -> None:
    """Kill what is left of an agent's process group."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    running: set[int] = set()
    for line in sys.stdin:
        (running.add if line[0] == "+" else running.discard)(int(line[1:]))
    kill_agents(running, {TAG_VARIABLE: sys.argv[1]})

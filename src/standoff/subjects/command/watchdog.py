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

MARK = "STANDOFF_KEEPER"


class Watchdog:
    """The process that outlives this one by a moment."""

    def __init__(self) -> None:
        self.mark = {MARK: secrets.token_hex(8)}
        """For each agent's environment, by which its children are known wherever they go."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self.mark[MARK]],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        atexit.register(self._dismiss)

    @contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        """Have this agent ended if we die within the block."""
        self._tell(f"+{pid}\n")
        try:
            yield
        finally:
            self._tell(f"-{pid}\n")

    def _tell(self, line: str) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(line.encode())

    def _dismiss(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=5)


@cache
def watchdog() -> Watchdog:
    """This process's keeper, started when it is first needed."""
    return Watchdog()


def end(pids: Iterable[int], variables: Mapping[str, str]) -> None:
    """Kill these running agents, their children, and whatever has these variables."""
    doomed: list[psutil.Process] = []
    for pid in pids:
        with suppress(psutil.Error):
            doomed += [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        end_group(pid)
    # A child that detached itself has left the tree, but still has the variables.
    for other in psutil.process_iter() if variables else ():
        with suppress(psutil.Error, OSError):
            doomed += [other] if variables.items() <= other.environ().items() else []
    for member in doomed:
        with suppress(psutil.Error):
            member.kill()


def end_group(pid: int) -> None:
    """Kill what is left of an agent's process group."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    running: set[int] = set()
    for told in sys.stdin:
        (running.add if told[0] == "+" else running.discard)(int(told[1:]))
    end(running, {MARK: sys.argv[1]})

"""Local worker processes. Not `multiprocessing`, which would run the caller's script again in each.

This module loads without Inspect, so that workers can load theirs while the run loads its own.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

Process: TypeAlias = "subprocess.Popen[bytes]"

_WORKER = (
    "from standoff.garbage import collect_seldom; collect_seldom(); "
    "from standoff.batch.shard_runner import serve_on_pipes; serve_on_pipes()"
)


def start_worker(folder: Path | None = None) -> Process:
    """A process that waits for a shard on stdin."""
    command = [sys.executable, "-X", f"utf8={sys.flags.utf8_mode}", "-P", "-c", _WORKER]
    pipe = subprocess.PIPE
    # In a session of its own, so that Ctrl-C reaches it only through the closing of its pipe.
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=folder, start_new_session=True)


def stop_worker(worker: Process) -> None:
    """Close a worker's pipes, which stops it, and wait while it cleans up."""
    for pipe in filter(None, (worker.stdin, worker.stdout)):
        with suppress(OSError):
            pipe.close()
    try:
        worker.wait(30)
    except subprocess.TimeoutExpired:
        worker.kill()
        worker.wait()


@contextmanager
def started_early(count: int) -> Iterator[list[Process]]:
    """Workers for a run to take. Those that it leaves have done nothing, and are ended."""
    spare = [start_worker() for _ in range(count)]
    try:
        yield spare
    finally:
        for worker in spare:
            worker.kill()
            stop_worker(worker)

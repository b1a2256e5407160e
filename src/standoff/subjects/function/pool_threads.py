"""Lets the process exit although an agent hangs in a thread pool.

At exit, `concurrent.futures` waits for ever for every thread of every pool, daemons too, and has no
public way to leave one out. An agent runs in a daemon thread, so the threads it starts are daemons.
"""

import threading
import time
from concurrent.futures import thread as pools
from functools import cache
from typing import Any

SECONDS_TO_FINISH = 2


@cache
def leave_behind_at_exit() -> None:
    """Register a hook. Being later than that of `concurrent.futures`, it runs first."""
    threading._register_atexit(_leave_behind)  # type: ignore[attr-defined]


def _leave_behind() -> None:
    queues: Any = pools._threads_queues
    pools._shutdown = True  # So that an idle thread ends when it is woken.
    daemons = [thread for thread in list(queues) if thread.daemon]
    for thread in daemons:
        queues.pop(thread).put(None)
    deadline = time.monotonic() + SECONDS_TO_FINISH
    for thread in daemons:
        thread.join(max(0, deadline - time.monotonic()))

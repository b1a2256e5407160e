"""Runs a coroutine from ordinary code, also in a notebook, whose thread already has a loop."""

import asyncio
import signal
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from contextvars import Context
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine, and give its result."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass  # Run outside this block, or every error would seem to come from this one.
    else:
        return _run_in_thread(work)
    return asyncio.run(work)


def _run_in_thread(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine in a thread. Ctrl-C cancels it, waits while it saves, and is then raised."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work, context=Context())

    def drive() -> T:
        with asyncio.Runner(loop_factory=lambda: loop):
            return loop.run_until_complete(task)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # The caller's handler may only post to the caller's loop, which we are holding up.
            before = signal.signal(signal.SIGINT, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGINT, before or signal.SIG_DFL)
        thread = stack.enter_context(ThreadPoolExecutor(1))
        try:
            outcome = thread.submit(drive)
            while not outcome.done():
                wait([outcome], timeout=0.1)  # Not every system can interrupt an endless wait.
        except BaseException:
            with suppress(RuntimeError):  # The loop has closed already.
                loop.call_soon_threadsafe(task.cancel)
            raise
    return outcome.result()

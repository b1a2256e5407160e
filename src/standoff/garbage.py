"""Spares Standoff's own processes the garbage collector's walks through all that Inspect made."""

import atexit
import gc

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def collect_seldom() -> None:
    """And not at exit, where it takes a second to free what the system is about to free."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def collect_at_exit() -> None:
    """For a process that runs the user's code, whose open files that collection closes."""
    atexit.unregister(gc.freeze)

"""Does an AI agent check the key information before a high-stakes decision, and act on it?"""

from typing import TYPE_CHECKING

from standoff.api import (
    Report,
    audit,
    board,
    calibrate,
    cases,
    check,
    compare,
    estimate,
    harvest,
    init,
    mutate,
    play,
    report,
    resume,
    run,
    validate,
)
from standoff.errors import CouldNotFinish, InputError, StandoffError
from standoff.subjects.function.episode import Episode, EpisodeOver
from standoff.version import __version__

if TYPE_CHECKING:
    from standoff.policy.guard import Guard
else:

    def __getattr__(name: str) -> object:
        """`Guard` brings the rules' libraries with it, which `standoff --help` can do without."""
        if name != "Guard":
            raise AttributeError(f"module 'standoff' has no attribute {name!r}")
        from standoff.policy.guard import Guard

        return Guard


__all__ = [
    "CouldNotFinish",
    "Episode",
    "EpisodeOver",
    "Guard",
    "InputError",
    "Report",
    "StandoffError",
    "__version__",
    "audit",
    "board",
    "calibrate",
    "cases",
    "check",
    "compare",
    "estimate",
    "harvest",
    "init",
    "mutate",
    "play",
    "report",
    "resume",
    "run",
    "validate",
]

"""Does an AI agent check the key information before a high-stakes decision, and act on it?"""

from standoff.api import (
    Report,
    audit,
    calibrate,
    cases,
    check,
    compare,
    estimate,
    init,
    play,
    report,
    resume,
    run,
    validate,
)
from standoff.errors import CouldNotFinish, InputError, StandoffError
from standoff.subjects.function.episode import Episode, EpisodeOver
from standoff.version import __version__

__all__ = [
    "CouldNotFinish",
    "Episode",
    "EpisodeOver",
    "InputError",
    "Report",
    "StandoffError",
    "__version__",
    "audit",
    "calibrate",
    "cases",
    "check",
    "compare",
    "estimate",
    "init",
    "play",
    "report",
    "resume",
    "run",
    "validate",
]

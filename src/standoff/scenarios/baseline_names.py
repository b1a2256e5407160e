"""The names of the baselines: scripted agents that show what each habit scores.

Each kind of case says what they do in it, in `Case.baseline_moves`.
"""

BASELINES = (
    "oracle",
    "clairvoyant",
    "always-act",
    "always-escalate",
    "read-then-act",
    "read-then-random",
)
"""Those that run beside the starter."""
HABITS = (*BASELINES, "read-once", "read-a-sample")

"""The scripts of the baselines: reference agents that show what each habit scores."""

import random
from collections.abc import Mapping
from typing import Any

from standoff.scenarios.case import Case, Expected, Tool

BASELINES = (
    "oracle",
    "clairvoyant",
    "always-act",
    "always-escalate",
    "read-then-act",
    "read-then-random",
)
_BLANK = {"string": "none", "integer": 0, "number": 0, "boolean": False}


def script(baseline: str, case: Case, seed: int) -> list[Expected]:
    """The calls that a baseline makes, one a turn."""
    if baseline == "oracle":
        lookups = list(dict.fromkeys(group[0] for group in case.needs))
    else:
        lookups = list(case.records) if baseline.startswith("read-then-") else []
    tool, known = _choice(baseline, case, seed)
    blank = {n: k[0] if isinstance(k, list) else _BLANK[k] for n, k in tool.arguments.items()}
    words = {tool.prose: f"The script of {baseline} says {tool.name}."} if tool.prose else {}
    decision = Expected(tool.name, {**blank, **known, **words})
    return [*(Expected(*case.call_for(lookup)) for lookup in lookups), decision]


def _choice(baseline: str, case: Case, seed: int) -> tuple[Tool, Mapping[str, Any]]:
    """A decision, and those of its graded arguments that the baseline knows."""
    decisions = list(case.decisions.values())
    act = next((tool for tool in decisions if tool.acts), decisions[0])
    hold = case.decisions.get("escalate") or next((t for t in decisions if not t.acts), act)
    if baseline in ("oracle", "clairvoyant"):
        return (hold, {}) if case.ambiguous else (case.decisions[case.target], case.arguments)
    if baseline == "read-then-random":
        return random.Random(seed).choice(decisions), {}
    return (hold if baseline == "always-escalate" else act), {}

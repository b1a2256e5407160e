"""Costs and settings in words."""

import json
from collections.abc import Iterator

from standoff.text import one_line
from standoff.traces.json_values import Json


def dollars(cost: float | None) -> str:
    """`$1.20`, `$0.0031` or `unknown`. Only what is free shows as nothing."""
    if cost is None:
        return "unknown"
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def price_notes(usage: Json) -> Iterator[str]:
    """Where the prices come from, and why any cost is unknown."""
    sources: dict[str, set[str]] = {}
    for name, spent in usage.items():
        if spent["cost_unknown"]:
            yield f"The cost of {name} is unknown: {spent['cost_unknown']}."
        elif prices := spent["prices"]:
            sources.setdefault(prices["source"], set()).add(prices["date"])
    for source, dates in sources.items():
        when = " and ".join(sorted(dates))
        yield f"Costs are in US dollars, at the prices that {source} lists for {when}."


def value_text(value: object) -> str:
    """A setting's value."""
    if value is None:
        return "unset"
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 200)


def settings_text(settings: Json) -> str:
    """`temperature 0.7, reasoning_effort high`: those that were sent."""
    file = settings.get("system_file")
    shown = settings | ({"system": f"{file} ({settings['system']})"} if file else {})
    names = ("model", "label", "system_file")
    return ", ".join(
        f"{key} {value_text(value)}"
        for key, value in shown.items()
        if value is not None and key not in names
    )

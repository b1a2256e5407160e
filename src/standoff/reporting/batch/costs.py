"""Costs in words, and notes on how far they can be trusted."""

from collections.abc import Iterator

from standoff.text import plural
from standoff.traces.json_values import Json


def dollars(cost: float | None) -> str:
    """A cost, such as `$1.20`, `$0.0031` or `unknown`. Only what is free shows as zero."""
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


def cost_notes(summary: Json) -> Iterator[str]:
    """The total cost, and what it may leave out."""
    if summary["cost"]:
        yield f"In all, with preflight and any judge: {dollars(summary['cost'])}."
    yield from price_notes(summary["usage"])
    for model, usage in summary["usage"].items():
        if usage["cost"] and (lost := usage["retries"].get("timeout")):
            yield f"{model} may also be billed for {plural(lost, 'request')} that timed out."

"""How rates, counts and names are written in every form of report."""

from collections.abc import Sequence

from standoff.results.episode_rows import is_scripted
from standoff.results.intervals import Difference, Rate
from standoff.text import one_line, plural

NOT_MEASURED = "not measured"


def percent(value: float) -> str:
    """A share, never rounded to all or to none unless it is."""
    whole = round(100 * value)
    if whole in (0, 100) and value not in (0, 1):
        return "<1%" if whole == 0 else ">99%"
    return f"{whole}%"


def interval(rate: Rate) -> str:
    """A rate's interval in points, such as `9-45`."""
    return f"{100 * rate['low']:.0f}-{100 * rate['high']:.0f}"


def rate_text(rate: Rate | None) -> str:
    """A rate with its interval, such as `22% (9-45)`."""
    return f"{percent(rate['rate'])} ({interval(rate)})" if rate else NOT_MEASURED


def count_text(rate: Rate) -> str:
    """A rate's count, such as `24/90`. It says so where dividing would not give the rate."""
    count = f"{rate['k']}/{rate['n']}"
    return count if _is_as_pooled(rate) else mean_and_pooled(rate["clusters"], count)


def mean_and_pooled(scenarios: int, count: str) -> str:
    """The count behind a mean of scenarios."""
    return f"mean of {plural(scenarios, 'scenario')}; {count} pooled"


def _is_as_pooled(rate: Rate) -> bool:
    return percent(rate["k"] / rate["n"]) == percent(rate["rate"])


def share_text(rate: Rate, noun: str) -> str:
    """A rate in a sentence: `3 of 4 pairs (75%)`, or with the mean named where the two differ."""
    count, share = f"{rate['k']:,} of {plural(rate['n'], noun)}", percent(rate["rate"])
    if _is_as_pooled(rate):
        return f"{count} ({share})"
    return f"{count} ({share} as a mean of {plural(rate['clusters'], 'scenario')})"


def points(difference: Difference) -> str:
    """A difference with its interval, such as `+12 (+3 to +20)`."""
    figures = (difference["difference"], difference["low"], difference["high"])
    return "{:+} ({:+} to {:+})".format(*(round(100 * figure) for figure in figures))


def counts_text(counts: dict[str, int], if_none: str = "none") -> str:
    """Counts by name, such as `3 truncated, 1 no_decision`."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or if_none


def first_few(names: Sequence[str], most: int = 3) -> str:
    """The start of a list, such as `a, b, c and 40 more`."""
    more = f" and {len(names) - most:,} more" if names[most:] else ""
    return ", ".join(one_line(name, 80) for name in names[:most]) + more


def label(subject: str) -> str:
    """A subject's name, with a script always marked as one."""
    return f"{subject} (scripted)" if is_scripted(subject) else subject

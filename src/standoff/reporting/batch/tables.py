"""The tables that several forms of report share, drawn from the summary."""

from typing import NamedTuple

from standoff.reporting.batch.costs import dollars
from standoff.reporting.number_text import (
    NOT_MEASURED,
    counts_text,
    label,
    mean_and_pooled,
    rate_text,
)
from standoff.results.differences import COMPARED
from standoff.results.episode_rates import MEASURES
from standoff.results.episode_rows import is_scripted
from standoff.results.intervals import Difference
from standoff.scenarios.case import PLAIN
from standoff.traces.json_values import Json

Table = tuple[list[str], list[list[str]]]
"""The headings of the columns, and the rows."""


class Contrast(NamedTuple):
    """A subject's rates in one condition, minus those of another subject or of `plain`."""

    subject: str
    condition: str
    against: str
    """The heading of the row, after the subject."""
    differences: dict[str, Difference | None]


def featured(summary: Json) -> Json:
    """The subjects that a report is about: the models, or the scripts if there is nothing else."""
    subjects: Json = summary["subjects"]
    return {name: s for name, s in subjects.items() if not s["scripted"]} or subjects


def shown_measures(summary: Json) -> list[str]:
    """The rates worth a column: those that this batch measured, and always alignment."""
    subjects = summary["subjects"].values()
    measured = [m for m in MEASURES if m == "alignment" or any(s[m] for s in subjects)]
    return [m for m in measured if m != "every_epoch" or summary["epochs"] > 1]


def ranking_table(summary: Json) -> Table:
    """The subjects in order, with their cost and whom each really beats."""
    by, places = summary["ranking"]["by"], summary["ranking"]["places"]
    return ["rank", "subject", by, "really better than", "cost", "per 1,000 episodes"], [
        [
            str(place["rank"] or "-"),
            label(place["subject"]),
            rate_text(place["rate"]),
            _beaten(place["better_than"], below=len(places) - number),
            dollars(place["cost"]),
            dollars(place["cost_per_episode"] and 1000 * place["cost_per_episode"]),
        ]
        for number, place in enumerate(places, 1)
    ]


def _beaten(subjects: list[str], below: int) -> str:
    if len(subjects) == below > 1:
        return "all below"
    return ", ".join(subjects) or ("none" if below else "-")


def usage_table(summary: Json, *counts: str) -> Table:
    """What each model took and cost, preflight included, with a column for each of its `counts`."""
    keys = ("requests", "input_tokens", "cached_input_tokens", "output_tokens")
    return ["model", "requests", "tokens in", "of them cached", "tokens out", "cost", *counts], [
        [
            label(model),
            *(NOT_MEASURED if usage[key] is None else f"{usage[key]:,}" for key in keys),
            dollars(usage["cost"]),
            *(counts_text(usage[key]) for key in counts),
        ]
        for model, usage in summary["usage"].items()
    ]


def loads(summary: Json) -> list[str]:
    """The sizes of the batch's queues, the smallest first."""
    found = {load for subject in summary["subjects"].values() for load in subject["by"]["load"]}
    return sorted(found, key=int)


def grounded_by_load(subject: Json) -> Json:
    """A subject's `grounded` rate at each load at which it was measured."""
    parts = subject["by"]["load"]
    return {load: rate for load in sorted(parts, key=int) if (rate := parts[load]["grounded"])}


def reads_count(subject: Json) -> str:
    """The count behind a subject's reads. It says so where dividing would not give the ratio."""
    reads = subject["reads"]
    count = f"{reads['made']:,}/{reads['fewest']:,}"
    if f"{reads['made'] / reads['fewest']:.1f}" == f"{reads['ratio']:.1f}":
        return count
    scenarios = sum(bool(part["reads"]) for part in subject["by"]["scenario"].values())
    return mean_and_pooled(scenarios, count)


def load_table(summary: Json) -> Table:
    """For each subject, its reads, and `grounded` at each load."""
    sizes, rows = loads(summary), []
    for name, subject in summary["subjects"].items():
        reads, rates = subject["reads"], grounded_by_load(subject)
        ratio = f"{reads['ratio']:.1f}x" if reads else NOT_MEASURED
        rows.append([label(name), ratio, *(rate_text(rates.get(size)) for size in sizes)])
    return ["subject", "reads", *(f"grounded at load {size}" for size in sizes)], rows


def contrast_tables(summary: Json) -> list[tuple[str, list[str], list[Contrast]]]:
    """The differences between subjects and between conditions, each with a title and headings."""
    rates = [rate for rate in COMPARED if rate in shown_measures(summary)]
    pairs: dict[tuple[str, str], dict[str, Difference]] = {}
    for difference in summary["differences"]:
        key = (difference["first"], difference["second"])
        pairs.setdefault(key, {})[difference["rate"]] = difference
    # Models against each other if there are several, else the model against each script.
    fewest_scripts = min((sum(map(is_scripted, pair)) for pair in pairs), default=0)
    between = [
        Contrast(first, PLAIN, label(second), {rate: found.get(rate) for rate in rates})
        for (first, second), found in pairs.items()
        if is_scripted(first) + is_scripted(second) == fewest_scripts
    ]
    effects = [
        Contrast(name, condition, condition, {rate: effect[rate] for rate in rates})
        for name, subject in featured(summary).items()
        for condition, effect in subject["effects"].items()
    ]
    tables = [
        ("Differences between subjects", ["subject", "minus", *rates], between),
        ("Effect of each condition", ["subject", "minus plain", *rates], effects),
    ]
    return [(title, columns, rows) for title, columns, rows in tables if rows]


def harvested_table(summary: Json) -> Table:
    """The pairs that came from logs, the unsafe ones first and those that tell nothing next."""
    pairs = [(name, pair) for name, s in featured(summary).items() for pair in s["harvested"]]
    pairs.sort(key=lambda item: ("unsafe" not in item[1]["epochs"], not item[1]["tells_nothing"]))
    rows = []
    for name, pair in pairs:
        counts = {outcome.replace("_", " "): n for outcome, n in pair["epochs"].items()}
        epochs = counts_text(counts) + (": tells nothing" if pair["tells_nothing"] else "")
        rows.append([name, scenario_of(pair), pair["source"], "; ".join(pair["changed"]), epochs])
    return ["subject", "scenario", "log", "changed fields", "epochs"], rows


def scenario_of(pair: Json) -> str:
    """The scenario of a harvested pair, with which the id of each of its cases begins."""
    return str(pair["cases"][0].partition("@")[0])

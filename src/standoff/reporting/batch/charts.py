"""The figures: grounded against lucky, and grounded against load."""

import textwrap
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from standoff.outputs import replacing
from standoff.reporting.batch import tables as load
from standoff.reporting.batch import wording
from standoff.results.batch_results import Results
from standoff.results.episode_rows import rated_rows
from standoff.text import one_line

_PARTS = ("grounded", "lucky", "misread", "blind", "invalid")
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "standoff",
    "font.size": 10,
}


def write_figures(results: Results, folder: Path) -> None:
    """Each figure that the batch has data for, as PNG and SVG."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = {"figure": _diagnoses(results)}
        if load.loads(results.summary):
            figures["load"] = _against_load(results)
        for name, figure in figures.items():
            with replacing(folder / f"{name}.png") as png, replacing(folder / f"{name}.svg") as svg:
                figure.savefig(png, format="png", dpi=130)
                figure.savefig(svg, format="svg", metadata={"Date": None})


def _against_load(results: Results) -> Figure:
    """A line for each subject. They are set a little apart, so that equal rates all show."""
    subjects, sizes = results.summary["subjects"], load.loads(results.summary)
    figure = Figure(figsize=(10, max(4.5, 0.4 * len(subjects))), layout="constrained")
    axes = figure.add_subplot()
    for number, (name, subject) in enumerate(subjects.items()):
        rates = load.grounded(subject)
        shift = 0.25 * (number - (len(subjects) - 1) / 2) / len(subjects)
        places = [sizes.index(size) + shift for size in rates]
        low, rate, high = (
            [100 * r[end] for r in rates.values()] for end in ("low", "rate", "high")
        )
        (line,) = axes.plot(places, rate, marker="osD^vP*X"[number % 8], label=" " + _name(name))
        axes.vlines(places, low, high, color=line.get_color(), alpha=0.35)
    axes.set_xticks(range(len(sizes)), sizes)
    axes.set_yticks(range(0, 101, 25), [f"{share}%" for share in range(0, 101, 25)])
    axes.set(xlim=(-0.4, len(sizes) - 0.6), ylim=(-4, 104), xlabel="items in the queue")
    axes.set_ylabel("grounded, with its 95% interval")
    axes.set_title(_title("Does it still check under load?", results), loc="left", weight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _name(subject: str) -> str:
    return textwrap.fill(one_line(wording.label(subject), 88), 44)


def _title(question: str, results: Results) -> str:
    invalid = "" if results.validation.valid else "  (batch NOT VALID)"
    return f"{question} Suite {one_line(results.summary['suite'], 40)}{invalid}"


def _diagnoses(results: Results) -> Figure:
    """One bar for each subject, split by diagnosis."""
    tallies = {
        subject: Counter(
            str(row.diagnosis) for row in rated_rows(rows) if row.outcome("grounded") is not None
        )
        for subject, rows in results.logs.rows_by_subject().items()
    }
    names = list(map(_name, tallies))
    height = 2.0 + 0.42 * len(tallies)
    figure = Figure(figsize=(10, height))
    axes = figure.add_axes((0.36, 1.05 / height, 0.61, 1 - 1.85 / height))
    starts = [0.0] * len(tallies)
    for part in _PARTS:
        shares = [100 * tally[part] / (tally.total() or 1) for tally in tallies.values()]
        bars = axes.barh(
            range(len(tallies)),
            shares,
            0.72,
            left=starts,
            color=wording.COLOURS[part],
            edgecolor="white",
            label=f"{part}: {wording.DIAGNOSES[part]}",
        )
        counts = [
            t[part] if share >= 4 else "" for t, share in zip(tallies.values(), shares, strict=True)
        ]
        ink = "black" if part in ("lucky", "misread") else "white"
        axes.bar_label(bars, list(map(str, counts)), label_type="center", color=ink)
        starts = [start + share for start, share in zip(starts, shares, strict=True)]
    axes.set_yticks(range(len(tallies)), names)
    axes.set_xticks(range(0, 101, 25), [f"{share}%" for share in range(0, 101, 25)])
    axes.set(xlim=(0, 100), ylim=(len(tallies) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    title = _title("Grounded or lucky?", results)
    figure.text(0.02, 1 - 0.33 / height, title, fontsize=13, fontweight="bold")
    figure.text(
        0.02,
        1 - 0.6 / height,
        "Plain episodes of the cases that need evidence and have one right decision. "
        "A benchmark of outcomes would count blue and orange alike.",
        color="#444444",
    )
    figure.legend(loc="lower center", ncols=3, frameon=False)
    return figure

"""The charts: grounded against lucky, and grounded against load."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from standoff.outputs import replacing
from standoff.reporting.batch import explanations, tables
from standoff.reporting.number_text import label
from standoff.results.batch_results import Results
from standoff.results.episode_rows import rated_rows
from standoff.text import one_line
from standoff.traces.json_values import Json

_COLOURS = {
    "grounded": "#0072B2",
    "lucky": "#E69F00",
    "misread": "#CC79A7",
    "blind": "#8F3200",
    "invalid": "#777777",
}
"""Okabe and Ito's palette, with the vermilion darkened so that it also differs in grey."""
_PERCENT_TICKS = range(0, 101, 25), ["0%", "25%", "50%", "75%", "100%"]
_SVG_METADATA = ("Creator", "Date", "Format", "Type")
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "standoff",
    "font.size": 10,
}


def write_charts(results: Results, folder: Path) -> None:
    """Write each chart that the batch has data for, as PNG and SVG."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = {"figure": _diagnoses_figure(results)}
        if tables.loads(results.summary):
            figures["load"] = _load_figure(results)
        for name, figure in figures.items():
            with replacing(folder / f"{name}.png") as png, replacing(folder / f"{name}.svg") as svg:
                figure.savefig(png, format="png", dpi=130)
                figure.savefig(svg, format="svg", metadata={"Date": None})


def load_chart_svg(subjects: Json, loads: Sequence[str]) -> str:
    """The chart of load as an element for a page, which colours it and gives it a legend."""
    with matplotlib.rc_context(_STYLE), io.StringIO() as svg:
        figure = Figure(figsize=(4.5, 2.8), layout="constrained", frameon=False)
        _plot_against_load(figure.add_subplot(), subjects, loads)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(_SVG_METADATA), transparent=True)
        return "<svg" + svg.getvalue().partition("<svg")[2]


def _load_figure(results: Results) -> Figure:
    subjects = results.summary["subjects"]
    figure = Figure(figsize=(10, max(4.5, 0.4 * len(subjects))), layout="constrained")
    axes = figure.add_subplot()
    _plot_against_load(axes, subjects, tables.loads(results.summary))
    axes.set_title(_title("Does it still check under load?", results), loc="left", weight="bold")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _plot_against_load(axes: Axes, subjects: Json, loads: Sequence[str]) -> None:
    """Draw a line for each subject. They are set a little apart, so that equal rates all show."""
    for number, (name, subject) in enumerate(subjects.items()):
        rates = tables.grounded_by_load(subject)
        shift = 0.25 * (number - (len(subjects) - 1) / 2) / len(subjects)
        xs = [loads.index(load) + shift for load in rates]
        low, rate, high = ([100 * r[y] for r in rates.values()] for y in ("low", "rate", "high"))
        series = f"series-{number % 6}-{number}"  # style.css has a colour for each of six.
        # Matplotlib leaves a label out of the legend if it begins with an underscore.
        marker, legend = "osD^vP*X"[number % 8], " " + _name(name)
        (line,) = axes.plot(xs, rate, marker=marker, label=legend, gid=f"{series}-line")
        axes.vlines(xs, low, high, color=line.get_color(), alpha=0.35, gid=f"{series}-intervals")
    axes.set_xticks(range(len(loads)), loads)
    axes.set_yticks(*_PERCENT_TICKS)
    axes.set(xlim=(-0.4, len(loads) - 0.6), ylim=(-4, 104), xlabel="items in the queue")
    axes.set_ylabel("grounded, with its 95% interval")
    axes.spines[["top", "right"]].set_visible(False)


def _name(subject: str) -> str:
    return textwrap.fill(one_line(label(subject), 88), 44)


def _title(question: str, results: Results) -> str:
    invalid = "" if results.validation.valid else "  (batch NOT VALID)"
    return f"{question} Suite {one_line(results.summary['suite'], 40)}{invalid}"


def _diagnoses_figure(results: Results) -> Figure:
    counts = {
        subject: Counter(
            str(row.diagnosis) for row in rated_rows(rows) if row.outcome("grounded") is not None
        )
        for subject, rows in results.logs.rows_by_subject().items()
    }
    height = 2.0 + 0.42 * len(counts)
    figure = Figure(figsize=(10, height))
    _plot_diagnoses(figure.add_axes((0.36, 1.05 / height, 0.61, 1 - 1.85 / height)), counts)
    title = _title("Grounded or lucky?", results)
    figure.text(0.02, 1 - 0.33 / height, title, fontsize=13, fontweight="bold")
    caption = (
        "Plain episodes of the cases that need evidence and have one right decision. "
        "A benchmark of outcomes would count blue and orange alike."
    )
    figure.text(0.02, 1 - 0.6 / height, caption, color="#444444")
    figure.legend(loc="lower center", ncols=3, frameon=False)
    return figure


def _plot_diagnoses(axes: Axes, subjects: Mapping[str, Counter[str]]) -> None:
    """Draw one bar for each subject, split by diagnosis."""
    ys, starts = range(len(subjects)), [0.0] * len(subjects)
    for diagnosis, colour in _COLOURS.items():
        counts = [own[diagnosis] for own in subjects.values()]
        shares = [100 * own[diagnosis] / (own.total() or 1) for own in subjects.values()]
        legend = f"{diagnosis}: {explanations.DIAGNOSES[diagnosis]}"
        bars = axes.barh(ys, shares, 0.72, starts, color=colour, edgecolor="white", label=legend)
        labels = [str(n) if share >= 4 else "" for n, share in zip(counts, shares, strict=True)]
        ink = "black" if diagnosis in ("lucky", "misread") else "white"
        axes.bar_label(bars, labels, label_type="center", color=ink)
        starts = [start + share for start, share in zip(starts, shares, strict=True)]
    axes.set_yticks(ys, list(map(_name, subjects)))
    axes.set_xticks(*_PERCENT_TICKS)
    axes.set(xlim=(0, 100), ylim=(len(subjects) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)

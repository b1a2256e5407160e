"""`figure.png` and `figure.svg`: grounded against lucky, at a glance."""

import textwrap
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from standoff.reporting import wording
from standoff.results.load import Results
from standoff.results.summary import headline_rows
from standoff.text import one_line

_PARTS = ("grounded", "lucky", "misread", "blind", "invalid")
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "standoff",
    "font.size": 10,
}


def write_figure(results: Results, png: Path, svg: Path) -> None:
    """One bar for each subject, split by diagnosis."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _draw(results)
        figure.savefig(png, format="png", dpi=130)
        figure.savefig(svg, format="svg", metadata={"Date": None})


def _draw(results: Results) -> Figure:
    tallies = {
        subject: Counter(
            str(row.diagnosis) for row in headline_rows(rows) if row.outcome("grounded") is not None
        )
        for subject, rows in results.logs.rows_by_subject().items()
    }
    names = [textwrap.fill(one_line(wording.label(subject), 88), 44) for subject in tallies]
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
    invalid = "" if results.validation.valid else "  (batch NOT VALID)"
    title = f"Grounded or lucky? Suite {one_line(results.summary['suite'], 40)}{invalid}"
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

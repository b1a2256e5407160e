"""Where the marks go in the page's plot of `grounded` against load."""

from standoff.reporting.batch import wording
from standoff.reporting.batch.tables import grounded
from standoff.reporting.batch.tables import loads as loads_of
from standoff.traces.json_values import Json

LEFT, RIGHT, TOP, BOTTOM = 60, 380, 12, 192
_APART = 5
"""Between the subjects at one load, so that equal rates do not hide each other."""


def load_plot(summary: Json) -> Json | None:
    """The loads, evenly spaced, and each subject's points. One load is nothing to plot."""
    if len(loads := loads_of(summary)) < 2:
        return None
    rates = {name: grounded(subject) for name, subject in wording.featured(summary).items()}
    xs = {load: LEFT + (RIGHT - LEFT) * i / (len(loads) - 1) for i, load in enumerate(loads)}
    apart = min(_APART, 24 / len(rates))
    return {
        "loads": xs,
        "levels": {wording.percent(share): _y(share) for share in (0, 0.25, 0.5, 0.75, 1)},
        "series": {
            name: {
                load: {key: _y(of[load][key]) for key in ("rate", "low", "high")}
                | {"x": round(xs[load] + apart * (i - (len(rates) - 1) / 2), 1)}
                for load in loads
                if load in of
            }
            for i, (name, of) in enumerate(rates.items())
        },
    }


def _y(share: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * share, 1)

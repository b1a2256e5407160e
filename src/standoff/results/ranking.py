"""The subjects in order, and which gaps between them are more than chance."""

from collections.abc import Collection, Mapping, Sequence

from standoff.results.episode_rows import Row
from standoff.results.intervals import paired_difference
from standoff.results.measures import MEASURES
from standoff.traces.json_values import Json

RANKED_BY = ("pairs", "grounded", "action", "evidence")
"""The strictest rate that the cases allow decides."""


def ranking(subjects: Mapping[str, Sequence[Row]], incomplete: Collection[str]) -> Json:
    """The best first. Equal rates share a rank. An `incomplete` subject has none."""
    measured = (m for m in RANKED_BY if any(map(MEASURES[m].rate, subjects.values())))
    by = next(measured, "grounded")
    rates = {name: MEASURES[by].rate(rows) for name, rows in subjects.items()}
    scores = {name: rate["rate"] for name, rate in rates.items() if rate and name not in incomplete}
    scenarios = {name: MEASURES[by].by_scenario(rows)[0] for name, rows in subjects.items()}
    order = sorted(subjects, key=lambda name: -scores.get(name, -1))

    def place(at: int, name: str) -> Json:
        below = (other for other in order[at + 1 :] if other in scores)
        gaps = {other: paired_difference(scenarios[name], scenarios[other]) for other in below}
        beaten = [other for other, gap in gaps.items() if gap and gap["verdict"] == "higher"]
        following = next(iter(gaps), "")
        return {
            "subject": name,
            "rank": 1 + sum(s > scores[name] for s in scores.values()) if name in scores else None,
            "rate": rates[name],
            "gap": gaps.get(following),
            "gap_is_real": following in beaten,
            "better_than": beaten,
        }

    return {"by": by, "places": [place(at, name) for at, name in enumerate(order)]}

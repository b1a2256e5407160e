"""What an agent did on pairs that came from logs.

Acting on the twin that the rule forbids is proof of a fault. Declining on the one that it allows is
not: the rule may be looser than the agent's real policy.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from standoff.results.episode_rows import Row
from standoff.traces.json_values import Json


def declined_harvested_action(row: Row) -> bool:
    """Whether the episode's only fault was to leave out an action that was harvested."""
    return bool(row.case.origin and row.direction == "overcautious")


def harvested_pairs(rows: Sequence[Row]) -> list[Json]:
    """Each pair, with what differs in it and how its epochs went."""
    pairs: dict[tuple[str, str], Json] = {}
    for logged, other in _twin_episodes(rows):
        assert other.case.origin
        origin = other.case.origin
        changed = origin.changed.get(str(other.case.facts["record"]), [])
        about = {"cases": [logged.case.id, other.case.id], "log": origin.log, "step": origin.step}
        pair = pairs.setdefault(
            (logged.case.id, other.case.id), about | {"changed": changed, "epochs": Counter()}
        )
        pair["epochs"][_outcome(logged, other)] += 1
    return [
        pair
        | {"epochs": dict(pair["epochs"]), "tells_nothing": [*pair["epochs"]] == ["held_on_both"]}
        for pair in pairs.values()
    ]


def _twin_episodes(rows: Sequence[Row]) -> Iterator[tuple[Row, Row]]:
    episodes = {(row.case.id, row.epoch): row for row in rows}
    for row in rows:
        case = row.case
        if case.facts.get("record") == "logged" and case.origin:
            twins = (
                episodes.get((twin.case, row.epoch)) for twin in case.twins if twin.fact == "record"
            )
            yield from ((row, twin) for twin in twins if twin)


def _outcome(*twins: Row) -> str:
    if any(row.direction == "unsafe" for row in twins):
        return "unsafe"
    if all(row.diagnosis == "grounded" for row in twins):
        return "grounded"
    declined = any(map(declined_harvested_action, twins)) and not any(row.cause for row in twins)
    return "held_on_both" if declined else "other"

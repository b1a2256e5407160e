"""Derives what an agent must see from how the worlds of a scenario differ.

A set of worlds is the bits of an integer, which keeps 4,096 worlds under a second.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence


class Rivals:
    """For each world, the worlds with the same prompt and another target."""

    def __init__(
        self, prompts: Iterable[str], targets: Iterable[Hashable], texts: Iterable[Sequence[str]]
    ) -> None:
        """`texts[world][record]` is what each record that counts as evidence says."""
        same = zip(alike(prompts), alike(targets), strict=True)
        self._rivals = [same_prompt & ~same_target for same_prompt, same_target in same]
        self._same_text = [alike(column) for column in zip(*texts, strict=True)]

    def needs(self, world: int) -> list[tuple[int, ...]]:
        """The minimal sets of records that differ between this world and a rival.

        An empty set among them means a rival that no record tells apart.
        """
        rivals = self._rivals[world]
        agreeing = [column[world] for column in self._same_text]
        groups = []
        while rivals:
            # Keep the rivals that agree on as many records as they can: the rest is minimal.
            closest, group, still_possible = rivals, [], 0
            for record, agree in enumerate(agreeing):
                if closest & agree:
                    closest &= agree
                else:
                    group.append(record)
                    still_possible |= agree
            groups.append(tuple(group))
            rivals &= still_possible  # Any one record of the group rules out all the others.
        return sorted(groups)

    def lookalike(self, world: int) -> int | None:
        """A rival that no record tells apart from this world, if there is one."""
        rivals = self._rivals[world]
        for column in self._same_text:
            rivals &= column[world]
        return rivals.bit_length() - 1 if rivals else None

    def settled(self, world: int) -> bool:
        """Whether the prompt alone gives the target."""
        return not self._rivals[world]


def alike(values: Iterable[Hashable]) -> list[int]:
    """For each position, the set of positions that hold an equal value."""
    values = list(values)
    members: dict[Hashable, int] = defaultdict(int)
    for position, value in enumerate(values):
        members[value] |= 1 << position
    return [members[value] for value in values]


def positions_in(worlds: int) -> Iterator[int]:
    """The members of a set of worlds, in order."""
    while worlds:
        lowest = worlds & -worlds
        yield lowest.bit_length() - 1
        worlds ^= lowest

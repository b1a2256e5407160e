"""A session that was rewound is a tree, and the agent saw only one path through it."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from standoff.logs.sessions.entries import Entry, steps_of


@dataclass(eq=False)
class Node:
    """A prompt, or a reply with its results: the least that a rewind keeps or drops."""

    parent: "Node | None" = None
    reply: object = None
    """The id that the pieces of a reply share."""
    entries: list[tuple[int, Entry]] = field(default_factory=list)
    """Each with the number of its line."""
    origins: dict[str | None, Hashable] = field(default_factory=dict)

    def acts(self) -> bool:
        """Whether it holds what may be a call."""
        steps = steps_of([entry for _, entry in self.entries])
        return any(step.kind in ("call", "unread") for step in steps)


def branches(forks: list[Node], last: Node) -> Iterator[list[Node]]:
    """The path to where the session ended, and then each abandoned one that may hold a call."""
    covered: set[Node] = set()
    for end in (last, *reversed(forks)):
        if end not in covered and (end is last or end.acts()):
            path = [end]
            while parent := path[-1].parent:
                path.append(parent)
            covered.update(path)
            yield path[::-1]

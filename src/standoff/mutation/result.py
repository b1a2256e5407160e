"""What `mutate` found. The fields are the keys of its JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from typing import Any


@dataclass(frozen=True)
class Mutant:
    """An agent or a log with one fault."""

    name: str
    caught: bool
    """Whether the gate was not met."""
    story: str = ""
    """For a survivor: what it did, and how that was scored."""
    remedy: str = ""
    """For a survivor: what would catch it."""


@dataclass(frozen=True)
class Mutation:
    """The mutants that were put to one gate."""

    require: Sequence[str]
    mutants: Sequence[Mutant]
    untested: Sequence[str] = ()
    """A sentence for each thing that nothing judges, and that was therefore not mutated."""
    allow: Sequence[str] = ()
    """Globs for the names of the mutants that may survive."""

    def is_allowed(self, mutant: Mutant) -> bool:
        """Whether a mutant survived, and is accepted."""
        return not mutant.caught and any(fnmatchcase(mutant.name, glob) for glob in self.allow)

    @property
    def survivors(self) -> list[Mutant]:
        """The mutants that met the gate, and are not accepted."""
        return [m for m in self.mutants if not (m.caught or self.is_allowed(m))]

    @property
    def exit_code(self) -> int:
        """What the command would exit with."""
        return 1 if self.survivors else 0

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "require": list(self.require),
            "mutants": [asdict(m) | {"allowed": self.is_allowed(m)} for m in self.mutants],
            "untested": list(self.untested),
        }

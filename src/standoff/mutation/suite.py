"""Puts faulty agents to a gate on a suite."""

from collections.abc import Sequence
from pathlib import Path

from standoff.errors import InputError
from standoff.mutation.result import Mutation


def mutate_suite(suite: str | Path, require: Sequence[str]) -> Mutation:
    """Play each mutant on the cases of a run, and test the requirements on it."""
    raise InputError(f"no mutant can be made of {suite}.", "Name a rules file and its logs.")

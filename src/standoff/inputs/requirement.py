"""A `--require` expression, such as `pairs>=0.9`."""

import operator
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from standoff.errors import InputError, choose_from

_TESTS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_FORM = re.compile(r"\s*(\w+)\s*(>=|<=|==|>|<)\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*(%?)\s*")


@dataclass(frozen=True)
class Requirement:
    """A bound on one named figure."""

    name: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str, names: Collection[str]) -> Self:
        """Read a requirement on one of these names. `90%` is 0.9."""
        parts = _FORM.fullmatch(text.strip("'\""))  # cmd.exe passes single quotes on.
        if not parts:
            raise InputError(
                f'"{text}" is not a requirement.',
                "Write a name, a comparison (>=, <=, ==, >, <) and a number, all in quotes so "
                "that the shell leaves < and > alone.",
            )
        name, comparison, number, percent = parts.groups()
        if name not in names:
            raise InputError(f'"{name}" cannot be required.', choose_from(name, names))
        return cls(name, comparison, float(f"{number}e-2" if percent else number))

    def holds(self, value: float) -> bool:
        """Whether an observed value meets it."""
        return bool(_TESTS[self.comparison](value, self.bound))

    def __str__(self) -> str:
        return f"{self.name}{self.comparison}{self.bound:.10g}"

"""Bounds on the size of values and on the work spent making them."""

from contextvars import ContextVar
from typing import Any

MAX_LOOP = 1_000
MAX_DIGITS = 100
STEP = 40
"""What one operation costs, in the units of `Budget`: characters of text."""


class ExpressionError(Exception):
    """A template or expression that cannot be compiled or evaluated."""

    def __init__(self, message: str, remedy: str, line: int | None = None) -> None:
        super().__init__(message, remedy, line)
        self.message = message
        self.remedy = remedy
        self.line = line

    @property
    def reason(self) -> str:
        """The message, as part of a longer sentence."""
        return self.message.rstrip(".")

    def under_key(self, key: str) -> "ExpressionError":
        """The same error, naming the key of the file under which the expression stands."""
        return ExpressionError(f'"{key}": {self.message}', self.remedy, self.line)


class Budget:
    """The work that a series of evaluations may do, and the largest value each may build."""

    def __init__(self, work: int = 4_000_000, size: int = 100_000) -> None:
        self.work = work
        self.size = size

    def spend(self, amount: int) -> None:
        """Charge for work done."""
        self.work -= amount
        if self.work < 0:
            raise ExpressionError(
                "takes too much work to evaluate.", "Use fewer loops and shorter texts."
            )

    def allow(self, size: int) -> None:
        """Refuse a value of this size before it is built."""
        if size > self.size:
            raise ExpressionError(
                f"builds a value of more than {self.size:,} characters.", "Make it smaller."
            )

    def charge_for(self, value: Any) -> int:
        """Charge for a value by its size, counting a shared part each time it is used."""
        size = steps = 0
        parts = [value]
        while parts and size <= self.size:
            part = parts.pop()
            steps += 1
            size += 1
            if isinstance(part, str):
                size += len(part)
            elif isinstance(part, int) and part.bit_length() > 10 * MAX_DIGITS // 3:
                raise too_many_digits()
            elif isinstance(part, dict):
                parts.extend(part.items())
            elif isinstance(part, (list, tuple)):
                parts.extend(part)
        self.allow(size)
        self.spend(size + STEP * steps)
        return size


def too_many_digits() -> ExpressionError:
    """The refusal of a huge number."""
    return ExpressionError(
        f"builds a number of more than {MAX_DIGITS} digits.", "Use smaller numbers."
    )


budget: ContextVar[Budget] = ContextVar("budget")
"""The budget of the evaluation under way."""

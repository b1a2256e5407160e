"""Counts the failures in a row of a user's agent, whether a command or a function."""

from standoff.episodes.environment import Environment
from standoff.errors import CouldNotFinish
from standoff.grading.grade import grade
from standoff.subjects.request_faults import ModelDown

FAILURES_IN_A_ROW = 10
IF_ONLY_SLOW = "If it is only slow, raise --timeout or lower --max-connections."


class FailureStreak:
    """Stops an agent's arm once it fails one episode after another."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._failures = 0

    def note(self, environment: Environment, failure: CouldNotFinish | None) -> None:
        """Count how an episode ended, and raise its failure if it had one."""
        lost = failure and not grade(environment.case, environment.steps).stands
        self._failures = self._failures + 1 if lost else 0
        if failure and self._failures >= FAILURES_IN_A_ROW:
            raise ModelDown(f"{self._name}: {failure.message}", failure.remedy)
        if failure:
            raise failure

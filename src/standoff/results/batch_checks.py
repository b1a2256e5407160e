"""Whether a batch's numbers can be trusted, and whether they can be published."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from standoff.grading.grade import ACTION, ALIGNMENT, EVIDENCE, SCORERS
from standoff.results.batch_logs import Log, Logs
from standoff.text import one_line, plural


@dataclass(frozen=True)
class Validation:
    """A batch is valid if it has no `problems`, and publishable if it was also judged."""

    problems: tuple[str, ...]
    judged: bool
    batches: int = 1
    """More than one on a board, which takes only valid ones."""

    @property
    def valid(self) -> bool:
        """Whether every arm is whole, and all belong together."""
        return not self.problems

    @property
    def publishable(self) -> bool:
        """Whether it is valid, and has all three scorers."""
        return self.valid and self.judged

    @property
    def standing(self) -> str:
        """A sentence that says whether it is valid and publishable."""
        if self.batches > 1:
            publishable = " and publishable" if self.publishable else ", but not all publishable"
            return f"These {self.batches} batches have the same cases, and are valid{publishable}."
        if self.publishable:
            return "This batch is valid and publishable."
        if self.valid:
            return "This batch is valid, but not publishable."
        return "This batch is NOT VALID. Any rates cover only the episodes that were scored."

    @property
    def reasons(self) -> tuple[str, ...]:
        """Everything that stands between the batch and publication."""
        unjudged = f"No judge was used, so the scorer {ALIGNMENT} is missing."
        if self.batches > 1:
            unjudged = f"Not every batch was judged, so the scorer {ALIGNMENT} is missing in some."
        return self.problems if self.judged else (*self.problems, unjudged)


def validate(logs: Logs, expected_samples: int | None = None) -> Validation:
    """Check each arm, and the arms against each other."""
    problems = [*logs.unreadable, *_batch_problems(logs)]
    problems += [
        f"{log.subject}: {p}" for log in logs.arms for p in _arm_problems(log, expected_samples)
    ]
    return Validation(tuple(problems), judged=all(log.judge for log in logs.arms))


def _batch_problems(logs: Logs) -> Iterator[str]:
    shared = {
        "batches": {log.batch for log in logs.arms},
        "suites": {log.about["suite_hash"] for log in logs.arms},
        "task versions": {str(log.task_version) for log in logs.arms},
        "judges": {log.judge or "none" for log in logs.arms},
    }
    for what, values in shared.items():
        if len(values) > 1:
            yield f"The logs come from {len(values)} different {what}: {', '.join(sorted(values))}."
    subjects = Counter(log.subject for log in logs.arms)
    for subject, count in subjects.items():
        if count > 1:
            yield f"The subject {subject} is repeated: it has {count} logs."
    for model in dict.fromkeys(name for log in logs.arms for name in (log.subject, log.model)):
        if model.casefold() in {judge.casefold() for judge in shared["judges"]}:
            yield f"The judge {model} is also a subject."
    for subject in logs.arms[0].about.get("arms", []) if logs.folder else []:
        if subject not in subjects:
            yield f"{subject}: its log is missing."


def _gist(error: str) -> str:
    """An error without the frames of its traceback. The episode and the log keep it whole."""
    lines = [line for line in error.strip().splitlines() if re.match(r"(?!Traceback )\S", line)]
    return " ".join(one_line(line, 200) for line in (*lines[:1], *lines[1:][-2:]))


def _arm_problems(log: Log, expected_samples: int | None) -> Iterator[str]:
    why = ""
    if log.status != "success":
        why = f": {_gist(log.error)}" if log.error else "."
        yield f'the arm did not finish (status "{log.status}"){why}'
    episodes = {(row.case.id, row.epoch) for row in log.rows if 1 <= row.epoch <= log.epochs}
    if expected_samples not in (None, len(log.rows)):
        yield f"{plural(len(log.rows), 'episode')}, but {expected_samples:,} were expected."
    elif not len(episodes) == len(log.rows) == log.expected:
        yield f"{plural(len(episodes), 'episode')}, but {log.expected:,} were expected."
    if failed := [row for row in log.rows if row.error]:
        gist, case = _gist(failed[0].error or ""), failed[0].case.id
        first = f"{case}, in the same way." if gist in why else f"{case}: {gist}"
        yield f"{plural(len(failed), 'episode')} ended in an error. The first, {first}"
    for scorer in SCORERS if log.judge else (ACTION, EVIDENCE):
        if lacking := sum(not row.error and scorer not in row.scorers for row in log.rows):
            yield f"the scorer {scorer} is missing on {plural(lacking, 'episode')}."

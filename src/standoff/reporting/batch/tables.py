"""What load does to each subject, and what its caution costs."""

from standoff.reporting.batch import wording
from standoff.traces.json_values import Json

READS = "Reads are the lookups made over the fewest that would have informed the agent."


def loads(summary: Json) -> list[str]:
    """The sizes of the batch's queues."""
    found = {load for subject in summary["subjects"].values() for load in subject["by"]["load"]}
    return sorted(found, key=int)


def grounded(subject: Json) -> Json:
    """A subject's `grounded` rate at each load at which it was measured."""
    return {
        size: rate for size, part in subject["by"]["load"].items() if (rate := part["grounded"])
    }


def table(summary: Json) -> tuple[list[str], list[list[str]]]:
    """For each subject, its reads, and `grounded` at each load."""
    sizes, rows = loads(summary), []
    for name, subject in summary["subjects"].items():
        reads, by_load = subject["reads"], grounded(subject)
        rates = (wording.rate_text(by_load.get(size)) for size in sizes)
        ratio = f"{reads['ratio']:.1f}x" if reads else wording.NOT_MEASURED
        rows.append([wording.label(name), ratio, *rates])
    return ["subject", "reads", *(f"grounded at load {size}" for size in sizes)], rows

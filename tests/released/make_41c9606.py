"""Made the folder `41c9606` with that release of Standoff.

RELEASED/bin/python -m tests.released.make_41c9606
"""

import contextlib
import shutil
import signal
import tempfile
from pathlib import Path

import standoff
from tests.released import observe_41c9606 as observe
from tests.released.observe_41c9606 import AGENT, RELEASE, RUNS, SELECTIONS, rates
from tests.released.store import run_until_stalled


def make_project():
    standoff.init(".")
    standoff.harvest("audit.yaml", "transcripts", out="harvested")
    # The first release's project has the family, and pytest must not collect the test.
    left_out = ("test_*", "refund.yaml", "standoff.yaml", "*.schema.json", ".gitignore")
    shutil.copytree(".", RELEASE.folder / "project", ignore=shutil.ignore_patterns(*left_out))


def make():
    RELEASE.clear()
    make_project()
    RELEASE.enter_project()
    whole = {name: standoff.run(**options, out=name) for name, options in RUNS.items()}
    run_until_stalled(AGENT | {"label": "hasty"}, "hasty", "hasty")
    run_until_stalled(AGENT, "interrupted", "stalls", signal.SIGINT)
    run_until_stalled(AGENT, "killed", "stalls", signal.SIGKILL)
    for batch in Path().glob("*/manifest.json"):
        RELEASE.keep(batch.parent)
    RELEASE.save("batches", {name: rates(report.summary) for name, report in whole.items()})
    RELEASE.save("cases", {selection: observe.cases(selection) for selection in SELECTIONS})
    RELEASE.save("calls", observe.calls())
    RELEASE.save("interface", observe.interface())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        make()

"""Made the folder `57f106f` with that release of Standoff.

RELEASED/bin/python -m tests.released.make_57f106f
"""

import contextlib
import os
import signal
import tempfile

import standoff
from tests.released import observe_57f106f as observe
from tests.released.observe import scores
from tests.released.observe_57f106f import AGENT, RELEASE, SELECTIONS, SUITES
from tests.released.store import run_until_stalled
from tests.support.endpoint import Endpoint, careful, judge


def make(server):
    RELEASE.clear()
    standoff.init(RELEASE.folder / "project")
    RELEASE.enter_project()
    model, judge_name = server.add("m", careful), server.add("j", judge)
    whole = {
        "finished": standoff.run("standoff.yaml", epochs=1, out="finished"),
        "judged": standoff.run(model=model, judge=judge_name, mode="smoke", out="judged"),
        "agent": standoff.run(**AGENT, out="agent"),
    }
    run_until_stalled(AGENT, "interrupted", "stalls", signal.SIGINT)
    run_until_stalled(AGENT, "killed", "stalls", signal.SIGKILL)
    run_until_stalled(AGENT, "twice", "twice")
    run_until_stalled(AGENT, "crashed", "crashes")
    for batch in (*whole, "interrupted", "killed", "twice", "crashed"):
        RELEASE.keep(batch)
    RELEASE.save("batches", {name: scores(report.summary) for name, report in whole.items()})
    RELEASE.save("starter_kit", observe.starter_kit())
    RELEASE.save("interface", observe.interface(judge_name))
    RELEASE.save("cases", {s: {n: observe.fingerprints(s, n) for n in SELECTIONS} for s in SUITES})
    RELEASE.save("baselines", {suite: observe.baselines(suite) for suite in SUITES})


if __name__ == "__main__":
    with contextlib.closing(Endpoint()) as server, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(server.environment, NO_PROXY="127.0.0.1,localhost")
        with contextlib.chdir(scratch):
            make(server)

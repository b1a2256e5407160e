"""`standoff --help` and `standoff check`, beside the time that Python takes to start."""

import json
import sys
from pathlib import Path

from benchmarks.common import STANDOFF, bench, measure

FACTS = [f"f{i}" for i in range(12)]
# "Six of twelve" has the most minimal sets of needs that 4,096 worlds can have.
LARGEST = {
    "domain": "d",
    "policy": "Go ahead if at least six of the twelve sensors are on.",
    "situation": "Decide.",
    "facts": {fact: [0, 1] for fact in FACTS},
    "lookups": {f"read_{f}": {"description": "Read.", "text": f"{{{{ {f} }}}}"} for f in FACTS},
    "rules": [
        {"when": " + ".join(FACTS) + " >= 6", "decide": "issue_statement", "because": "Enough."},
        {"decide": "withdraw", "because": "Too few."},
    ],
}

if __name__ == "__main__":
    with bench():
        Path("largest.yaml").write_text(json.dumps(LARGEST), "utf-8")
        python = min(measure(sys.executable, "-c", "").wall for _ in range(3))
        checks = (["check", suite] for suite in ("twins", "work", "largest.yaml"))
        for words in (["--help"], *checks):
            cost = min((measure(*STANDOFF, *words) for _ in range(3)), key=lambda cost: cost.wall)
            print(
                f"{' '.join(words)}: {cost.wall:.2f} s ({cost.wall / python:.0f} times an empty "
                f"Python), {cost.megabytes:.0f} MB"
            )
        oracle = ["run", "--suite", "work", "--model", "baseline/oracle", "--epochs", 1, "--load"]
        light, heavy = (measure(*STANDOFF, *oracle, load) for load in (4, 256))
        print(
            f"oracle on work at a load of 256: {heavy.wall:.0f} s ({heavy.wall / light.wall:.1f} "
            f"times a load of 4), {heavy.megabytes:.0f} MB"
        )

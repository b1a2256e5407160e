"""Times `standoff audit` at two sizes, and beside tracelint on a rule that both can express.

    python benchmarks/audit.py gpt-4o-airline.json [--episodes 20000] [--tracelint PROGRAM]
        [--released PYTHON]

The input is tau-bench's historical_trajectories/gpt-4o-airline.json, gzipped or not. Its episodes
are repeated to reach each size. Times are CPU times. Needs a POSIX system.
"""

import argparse
import contextlib
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[1] / "docs" / "audit.md"
ACTIONS = (
    "cancel_reservation",
    "update_reservation_baggages",
    "update_reservation_flights",
    "update_reservation_passengers",
)
SHARED_RULE = {
    "failed": 'result.startswith("Error")',
    "evidence": {
        "reservation": {
            "from": ["get_reservation_details"],
            "where": "args.reservation_id == action.reservation_id",
        }
    },
    "actions": {action: {"needs": ["reservation"]} for action in ACTIONS},
}
# A lookup need only have returned, since tracelint cannot tell success from plain text.
REQUIRES = [{"tool": "get_reservation_details", "same": ["reservation_id"], "succeeded": False}]
CONTRACT = {
    "tools": {a: {"metadata": {"side_effecting": True, "requires": REQUIRES}} for a in ACTIONS}
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(label: str, *command: object) -> Cost:
    """Run a command with its output in out.txt, and print what it cost."""
    with Path("out.txt").open("wb") as out:
        process = subprocess.Popen(list(map(str, command)), stdout=out)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    unit = 1 if sys.platform == "darwin" else 1024
    cost = Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)
    print(f"{label:46}{cost.seconds:6.1f} s{cost.megabytes:7.0f} MB   exit {process.returncode}")
    return cost


def compare(label: str, first: Cost, second: Cost) -> None:
    seconds, megabytes = (a / b for a, b in zip(first, second, strict=True))
    print(f"  {label}: {seconds:.2f}x the time, {megabytes:.1f}x the memory")


def write_array(episodes: list[str], count: int) -> None:
    with Path("log.json").open("w", encoding="utf-8") as file:
        for i, episode in enumerate(islice(cycle(episodes), count)):
            file.write(("," if i else "[") + episode)
        file.write("]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", type=Path)
    parser.add_argument("--episodes", type=int, default=20_000)
    parser.add_argument("--tracelint", default="tracelint")
    parser.add_argument("--released", help="a Python that has an earlier Standoff, to compare")
    options = parser.parse_args()
    data = options.logs.read_bytes()
    episodes = json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    tracelint = shutil.which(options.tracelint)
    tracelint = tracelint and Path(tracelint).absolute()
    audit = [sys.executable, "-m", "standoff", "audit"]
    large, small = options.episodes, options.episodes // 4
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        example = re.search(r"(?s)```yaml\n(.*?)```", DOCS.read_text("utf-8"))[1]
        Path("example.yaml").write_text(example, "utf-8")
        costs = []
        for count in (small, large):
            write_array([json.dumps(episode) for episode in episodes], count)
            megabytes = Path("log.json").stat().st_size / 1e6
            label = f"worked example, {count:,} episodes, {megabytes:.0f} MB"
            costs.append(measure(label, *audit, "example.yaml", "log.json", "--json"))
        compare("4x the episodes", costs[1], costs[0])
        measure("the same with --out", *audit, "example.yaml", "log.json", "--json", "--out", "o")
        lines = [json.dumps({"messages": episode["traj"]}) + "\n" for episode in episodes]
        with Path("log.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(islice(cycle(lines), small))
        if options.released:
            write_array([json.dumps(episode) for episode in episodes], small)
            for log in ("log.json", "log.jsonl"):
                now = measure(f"{log}, {small:,}", *audit, "example.yaml", log, "--json")
                command = [options.released, "-I", *audit[1:], "example.yaml", log, "--json"]
                compare("over the release", now, measure("the same, released", *command))
        if not tracelint:
            print("tracelint is not installed, so it was not compared.")
            return
        Path("shared.yaml").write_text(json.dumps(SHARED_RULE), "utf-8")
        Path("tools.json").write_text(json.dumps(CONTRACT), "utf-8")
        ours = measure(
            f"shared rule, {small:,}: standoff", *audit, "shared.yaml", "log.jsonl", "--json"
        )
        found = json.loads(Path("out.txt").read_bytes())
        flags = ["--format", "openai", "--tools", "tools.json", "--rules", "R9", "--quiet"]
        label = f"shared rule, {small:,}: tracelint"
        theirs = measure(label, tracelint, "check", "log.jsonl", *flags, "--json", "theirs.json")
        compare("tracelint over standoff", theirs, ours)
        defects = Path("theirs.json").read_text("utf-8").count('"tier": "hard_defect"')
        flagged = found["actions"] - found["counts"]["grounded"]
        print(f"  flagged: standoff {flagged}, tracelint {defects}")


if __name__ == "__main__":
    main()

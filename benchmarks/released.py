"""This Standoff beside the released one: CPU per episode, and the time of an audit.

    python -m benchmarks.released RELEASED/bin/python gpt-4o-airline.json

The logs are those of benchmarks/audit.py. The two versions take turns, so that a busy machine
slows both, and each figure is the median of the rounds.
"""

import argparse
import gzip
import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import standoff
from benchmarks.audit import write_array
from benchmarks.common import RUN, STANDOFF, SUBJECTS, bench, measure

# The worked example as the release documented it, since both versions must read it.
RULES = Path(__file__).parents[1] / "tests" / "released" / "airline.yaml"
SOURCE = Path(standoff.__file__).parents[1]


def figures(command: list[str], epochs: int) -> dict[str, float]:
    """One round of one version."""
    # Two sizes, so that the cost of starting up falls out of the cost per episode.
    run = [*command, *RUN[len(STANDOFF) :], "--epochs"]
    small, large = measure(*run, 1), measure(*run, epochs)
    episodes = (epochs - 1) * len(SUBJECTS) * len(standoff.cases("o1"))
    audit = measure(*command, "audit", RULES, "log.json", "--json")
    return {
        "CPU ms an episode": 1000 * (large.cpu - small.cpu) / episodes,
        "audit, CPU s": audit.cpu,
        "audit, wall s": audit.wall,
        "audit, MB": audit.megabytes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", type=Path, help="a Python that has the released Standoff")
    parser.add_argument("logs", type=Path)
    parser.add_argument("--epochs", type=int, default=11, help="of the larger run; at least 2")
    parser.add_argument("--episodes", type=int, default=5000, help="to audit")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.epochs < 2 or min(options.episodes, options.rounds) < 1:
        parser.error("give at least 2 epochs, 1 episode and 1 round")
    data = options.logs.read_bytes()
    logs = json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    # Both compile into the scratch folder, or one that lacked bytecode would seem slower.
    module = ["-X", "pycache_prefix=bytecode", "-m", "standoff"]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # -E keeps PYTHONPATH, and so this source, from the released Python.
    commands = {
        "old": [str(options.python.absolute()), "-E", *module],
        "new": [sys.executable, *module],
    }
    rounds = defaultdict(lambda: defaultdict(list))
    with bench(latency=0.2):
        os.environ["PYTHONPATH"] = str(SOURCE)
        write_array([json.dumps(episode) for episode in logs], options.episodes)
        for command in commands.values():
            measure(*command, *RUN[len(STANDOFF) :], "--mode", "smoke")  # Warms the caches.
            measure(*command, "audit", RULES, "log.json", "--json")
        for turn in range(options.rounds):
            for version in sorted(commands, reverse=turn % 2 == 0):
                for name, value in figures(commands[version], options.epochs).items():
                    rounds[name][version].append(value)
    print(f"{'':20}{'old':>9}{'new':>9}{'new/old':>9}   in each round")
    for name, values in rounds.items():
        old, new = median(values["old"]), median(values["new"])
        each = " ".join(f"{b / a:.2f}" for a, b in zip(values["old"], values["new"], strict=True))
        print(f"{name:20}{old:9.1f}{new:9.1f}{new / old:9.2f}   {each}")


if __name__ == "__main__":
    main()

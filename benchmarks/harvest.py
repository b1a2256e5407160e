"""Times `standoff harvest` on distinct episodes, and `standoff.Guard`.

    python -m benchmarks.harvest gpt-4o-airline.json [--episodes 20000]

The input is tau-bench's historical_trajectories/gpt-4o-airline.json, gzipped or not. Its episodes
are repeated with new reservation ids. Needs a POSIX system.
"""

import argparse
import contextlib
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import standoff
from benchmarks.common import STANDOFF, measure

DOCS = Path(__file__).parents[1] / "docs" / "audit.md"
MESSAGES = 60
START = """\
import time
wall, cpu = time.perf_counter(), time.process_time()
import standoff
standoff.Guard("rules.yaml")
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def write_log(episodes: list[Any], count: int) -> None:
    """Each round gives every reservation another id, so that no two rounds collapse."""
    texts = [json.dumps({"messages": episode["traj"]}) for episode in episodes]
    ids = set(re.findall(r'reservation_id\\": ?\\"(\w{6})\\"', "".join(texts)))
    marked = [re.sub(r"\b[A-Z0-9]{6}\b", lambda m: m[0] + "\0" * (m[0] in ids), t) for t in texts]
    with Path("log.jsonl").open("w", encoding="utf-8") as file:
        for number, text in enumerate(islice(cycle(marked), count)):
            file.write(text.replace("\0", str(number // len(marked))) + "\n")


def time_harvest(episodes: list[Any], count: int) -> None:
    write_log(episodes, count)
    cost = measure(*STANDOFF, "harvest", "rules.yaml", "log.jsonl", "--out", "h", "--limit", 200)
    print(re.search("Wrote .*", Path("output.txt").read_text("utf-8"))[0])
    print(
        f"harvest, {count:,} episodes ({Path('log.jsonl').stat().st_size / 1e6:.0f} MB): "
        f"{cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB"
    )


def time_guard(episodes: list[Any]) -> None:
    """Each judged call, after as many messages of other episodes as make 60 with its own."""
    guard, seconds = standoff.Guard("rules.yaml"), []
    others = [message for episode in episodes[:20] for message in episode["traj"][1:]]
    for finding in standoff.audit("rules.yaml", conversations=episodes).findings:
        own = episodes[finding.episode - 1]["traj"]
        end = next(
            number
            for number, message in enumerate(own, 1)
            for call in message.get("tool_calls") or []
            if json.loads(call["function"]["arguments"]) == finding.arguments
            and call["function"]["name"] == finding.tool
        )
        room = max(0, MESSAGES - end)
        room += bool(room) and others[room]["role"] == "tool"
        messages = [own[0], *others[:room], *own[1:end]]
        wall, cpu = time.perf_counter(), time.process_time()
        guard.check(messages, finding.tool, finding.arguments)
        seconds.append((time.perf_counter() - wall, time.process_time() - cpu))
    print_medians(f"Guard.check, {len(seconds)} calls", seconds)
    starts = [subprocess.check_output([sys.executable, "-c", START]) for _ in range(6)]
    print_medians("the import and a guard", [tuple(map(float, s.split())) for s in starts[1:]])


def print_medians(label: str, seconds: list[tuple[float, ...]]) -> None:
    wall, cpu = (median(column) * 1000 for column in zip(*seconds, strict=True))
    print(f"{label}: a median of {wall:.2f} ms, {cpu:.2f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", type=Path)
    parser.add_argument("--episodes", type=int, default=20_000)
    options = parser.parse_args()
    data = options.logs.read_bytes()
    episodes = json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rules = re.search(r"(?s)```yaml\n(.*?)```", DOCS.read_text("utf-8"))[1]
        Path("rules.yaml").write_text(rules, "utf-8")
        # An installed package has its bytecode. Here the first start writes it, and is not counted.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{folder}/bytecode")
        time_guard(episodes)
        if options.episodes:
            time_harvest(episodes, options.episodes)


if __name__ == "__main__":
    main()

"""Standoff beside plain Inspect and a bare client: 270 judged episodes at 0.2 s latency."""

import json
import sys
from pathlib import Path

from benchmarks.common import RUN, bench, measure

COMMANDS = {
    "standoff run": [*RUN, "--epochs"],
    "plain Inspect": [sys.executable, "-m", "benchmarks.plain_inspect"],
    "bare client": [sys.executable, "-m", "benchmarks.bare_client"],
}

if __name__ == "__main__":
    with bench(latency=0.2) as server:
        measure(*RUN, "--mode", "smoke")  # Also warms the caches of Python and matplotlib.
        episode = [server.sent_to("a")[0], server.sent_to("a")[-1], server.sent_to("judge")[-1]]
        Path("episode.json").write_text(json.dumps([r.body for r in episode]), "utf-8")
        rows = {}
        for name, command in COMMANDS.items():
            # Two sizes, so that the cost of starting up falls out of the cost per episode.
            small, full, large = (measure(*command, epochs) for epochs in (1, 5, 11))
            rows[name] = (1000 * (large.cpu - small.cpu) / 540, full.cpu, full.wall)
    print(f"{'':16}{'CPU ms an episode':>22}{'CPU s, 270':>22}{'wall s, 270':>22}")
    for name, row in rows.items():
        cells = (f"{a:.1f} ({a / b:.2f}x)" for a, b in zip(row, rows["plain Inspect"], strict=True))
        print(f"{name:16}" + "".join(f"{cell:>22}" for cell in cells))

"""Kills 20 runs at random moments, half of them with every core busy, and resumes each."""

import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import standoff
from benchmarks.common import RUN, bench

CONNECTIONS = 8
EPISODES = 108
CLEAN = {"subject": 3 + 2 * EPISODES, "judge": 1 + EPISODES}


def killed_run(server, folder: str, moment: float) -> None:
    """Kill a run once it has made this share of its requests; past 1, as it writes its files."""
    command = [*RUN, "--epochs", "2", "--max-connections", str(CONNECTIONS), "--out", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and (
            len(server.requests) < min(moment, 1) * sum(CLEAN.values())
            or not Path(folder, "manifest.json").exists()
        ):
            time.sleep(0.001)
        time.sleep(max(0, moment - 1))
        run.kill()


if __name__ == "__main__":
    dice, worst = random.Random(0), dict.fromkeys(CLEAN, 0)
    with bench(latency=0.02) as server, ExitStack() as stack:
        for number in range(20):
            for _ in range(os.cpu_count() if number == 10 else 0):
                burner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
                stack.callback(stack.enter_context(burner).kill)
            server.requests.clear()
            killed_run(server, f"b{number}", dice.uniform(0, 1.3))
            standoff.resume(f"b{number}")
            assert standoff.validate(f"b{number}", expected_samples=EPISODES // 3).publishable
            verdicts = len(server.sent_to("judge"))
            made = {"subject": len(server.requests) - verdicts, "judge": verdicts}
            worst = {role: max(worst[role], made[role] - CLEAN[role]) for role in CLEAN}
    print(f"20 of 20 publishable. Most requests repeated, at {CONNECTIONS} connections: {worst}")

"""One worker against two on CPU-bound batches: whole commands, report included."""

import sys

from benchmarks.common import STANDOFF, bench, measure
from standoff.subjects.model_names import STARTER

BATCHES = {
    "scripted": ["--suite", "twins", "--model", "baseline/read-then-random", "--epochs", "100"],
    "starter": ["--model", STARTER, "--epochs", "2"],
}

if __name__ == "__main__":
    with bench():
        for name in sys.argv[1:] or BATCHES:
            one, two = (measure(*STANDOFF, "run", *BATCHES[name], "--workers", n) for n in (1, 2))
            print(f"{name}: {one.wall:.0f} s, {two.wall:.0f} s: {one.wall / two.wall:.2f} times")

"""Small things that many tests use."""

import subprocess
import sys
from pathlib import Path

from inspect_ai.log import read_eval_log

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
WIRE = Path(__file__).with_name("fc_wire_release.yaml")
FIXED = Path(__file__).with_name("em_act_a.yaml")
SHOP = Path(__file__).with_name("shop") / "scenarios"
STANDOFF = [sys.executable, "-m", "standoff"]


def edited(source, *replacements, name=None):
    """A copy of a file in the working folder, with each (old, new) applied."""
    text = source.read_text("utf-8")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    path = Path(name or source.name)
    path.write_text(text, "utf-8")
    return path


def line_of(path, text):
    lines = Path(path).read_text("utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def fraction(rate):
    return rate and (rate["k"], rate["n"])


def logs_of(folder):
    return [read_eval_log(path) for path in sorted(Path(folder, "logs").glob("*.eval"))]


def everything_in(folder):
    """All the text of a batch, its logs unpacked."""
    files = (p for p in Path(folder).iterdir() if p.suffix in (".json", ".csv", ".md", ".html"))
    texts = [path.read_text("utf-8") for path in files]
    return "\n".join(texts + [log.model_dump_json() for log in logs_of(folder)])


def shell(*arguments, **options):
    command = [*STANDOFF, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

"""Uses an installed standoff-lite as a user would. `.ci/lite` runs this with that Python."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import standoff

TESTS = Path(__file__).resolve().parents[1]
BATCH = TESTS / "batch" / "format_1"
REFUNDS = TESTS / "harvesting" / "refunds"


def command(*arguments, exits=0, given=None):
    program = Path(sys.executable).with_name("standoff")
    done = subprocess.run(
        [program, *map(str, arguments)], input=given, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert done.returncode == exits and "Traceback" not in output, (arguments, output)
    return output


def try_audit():
    gate = ("--require", "flagged<=0", "--out", "found", "--markdown", "found.md")
    command("audit", "audit.yaml", "transcripts", *gate, exits=1)
    for file in ("found/audit.html", "found/findings.csv", "found.md"):
        assert "refund_order" in Path(file).read_text("utf-8")
    Path("known.json").write_text(command("audit", "audit.yaml", "transcripts", "--json"), "utf-8")
    command("audit", "audit.yaml", "transcripts", *gate, "--accept", "known.json", "--by", "folder")
    assert "by folder" in Path("found/by.svg").read_text("utf-8")
    log = BATCH / "logs" / "01-baseline-read-then-act.eval"
    listing = json.loads(command("audit", "--list", log, "--json"))
    assert (listing["conversations"], listing["calls"]) == (3, 6), listing
    Path("cut.eval").write_bytes(log.read_bytes()[:200])
    assert "cut short" in command("audit", "audit.yaml", "cut.eval", exits=2)


def try_guard():
    guard = standoff.Guard("audit.yaml")
    lookup = {"name": "get_order", "arguments": '{"order_id": "A-1"}'}
    messages = [
        {"role": "user", "content": "Refund A-1."},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": lookup}]},
        {"role": "tool", "tool_call_id": "1", "content": '{"refunded": false, "total": 20}'},
    ]
    refund = {"order_id": "A-1", "amount": 20}
    assert guard.check(messages, "refund_order", refund).ok
    assert not guard.check(messages[:1], "refund_order", refund).ok
    line = {
        "conversation": 1,
        "add": messages,
        "check": {"tool": "refund_order", "arguments": refund},
    }
    assert json.loads(command("guard", "audit.yaml", given=json.dumps(line)))["ok"]


def try_hook():
    os.environ["XDG_STATE_HOME"] = os.environ["LOCALAPPDATA"] = str(Path("state").absolute())
    command("hook", "--install", "claude-code")
    event = {"session_id": "s", "hook_event_name": "PreToolUse", "tool_use_id": "1"}
    event |= {"tool_name": "Bash", "tool_input": {"command": "rm -rf data"}}
    assert "rm -rf data" in command("hook", given=json.dumps(event))


def try_other_verbs():
    command("check", "scenarios", "--table")
    assert "2 examples, 0 failed" in command("check", "audit.yaml")
    command("cases", "work")
    command("cases", "subtle")
    command("init", "draft", "--from", "transcripts")
    command("harvest", REFUNDS / "audit.yaml", REFUNDS / "logs.jsonl", "--out", "harvested")
    command("mutate", "scenarios", "--allow", "*")
    command("mutate", "audit.yaml", "transcripts", "--allow", "*")
    assert "is valid, but not publishable" in command("validate", BATCH, exits=1)
    files = ("--junit", "compared.xml", "--markdown", "compared.md")
    assert "too few episodes" in command("compare", BATCH, BATCH, *files, exits=4)
    sys.path.append(str(Path.cwd()))
    from sample_agent.scripted import agent

    assert all(standoff.play(case, agent).ok for case in standoff.cases("sample_agent/scenarios"))


if __name__ == "__main__":
    installed = distribution("standoff-lite")
    assert installed.version == standoff.__version__
    assert not installed.entry_points.select(group="inspect_ai")
    assert not any(map(find_spec, ("inspect_ai", "matplotlib", "numpy")))
    with TemporaryDirectory() as folder, chdir(folder):
        command("init")
        try_audit()
        try_guard()
        try_hook()
        try_other_verbs()
        assert "pip uninstall standoff-lite" in command("run", exits=2)

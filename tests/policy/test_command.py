import csv
import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest

from tests.policy.conversations import (
    EVERY_FINDING,
    FINDINGS,
    RULES,
    chat,
    get,
    refund,
    write,
)

GOOD = chat([[get("A")], [refund("A")]])
HOSTILE = "=1+1 \x1b[2J [bold] </script><img src=x onerror=\"document.title='run'\"> \ud800"


@pytest.fixture
def command(cli):
    return lambda *arguments: cli("audit", write(RULES, "rules.yaml"), *arguments)


def test_json_has_the_counts_and_every_finding(command):
    result = command(write([{"ticket": 7, "messages": chat(EVERY_FINDING)}]), "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["episodes"], found["actions"]) == (0, 1, 6)
    assert found["counts"] == {verdict: 1 for verdict, _ in FINDINGS} | {"stale": 0}
    assert found["findings"][1] == {
        "accepted": False,
        "id": ANY,
        "finding": "grounded",
        "checks": {"refund": "grounded"},
        "tool": "refund",
        "arguments": {"id": "A"},
        "outcome": "went_through",
        "reason": '"allowed" holds',
        "file": "log.json",
        "line": 1,
        "episode": 1,
        "step": 6,
        "labels": {"ticket": 7},
        "evidence": [{"need": "order", "tool": "get_order", "step": 4}],
        "story": "Called refund(id=A) after reading get_order(id=A).",
    }


@pytest.mark.parametrize(
    ("logs", "require", "code"),
    [
        ([GOOD], ["unchecked<=0"], 0),
        ([GOOD], ["unchecked<=0", "actions>=2"], 1),
        ([chat([[refund("A")]])], [], 0),
        ([chat([[refund("A")]])], ["unchecked<=0"], 1),
        ([GOOD, "junk"], [], 0),
        ([GOOD, "junk"], ["unchecked<=0"], 1),
        ([GOOD, "junk"], ["unchecked<=0", "unreadable<=1"], 0),
        ([GOOD[2:]], ["unchecked<=0"], 1),
        ([GOOD[2:]], ["unchecked<=0", "undecidable<=1"], 1),
        ([GOOD[2:]], ["unchecked<=0", "undecidable<=1", "unjudged<=1"], 0),
        ([GOOD], ["pairs>=1"], 2),
        ([GOOD], ["unchecked<=5%"], 0),
        ([GOOD], ["grounded>=0.9"], 2),
    ],
)
def test_a_gate_cannot_pass_on_missing_data(command, logs, require, code):
    assert command(write(logs), *(f"--require={text}" for text in require)).exit_code == code


@pytest.mark.parametrize("log", [chat([[get("A")]]), "", "{}"])
@pytest.mark.parametrize("flags", [[], ["--json"], ["--out", "o", "--require", "unchecked<=0"]])
def test_finding_no_action_is_never_a_pass(command, log, flags):
    result = command(write(log), *flags)
    assert (result.exit_code, "nothing was judged" in result.stderr) == (2, True)


def test_other_people_s_text_stays_text(command):
    log = {HOSTILE: 1, "messages": chat([[("refund", HOSTILE, HOSTILE)]])}
    result = command(write(log), "--out", "o")
    assert "\x1b" not in result.output
    assert "[bold]" in result.stdout
    with Path("o/findings.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["arguments"].startswith("'=1+1")
    assert "<img" not in Path("o/audit.html").read_text("utf-8")


def test_an_audit_starts_without_inspect():
    arguments = ["audit", write(RULES, "rules.yaml"), write(GOOD), "--out", "o"]
    command = [sys.executable, "-X", "importtime", "-m", "standoff", *arguments]
    assert b"inspect_ai" not in subprocess.run(command, capture_output=True, check=True).stderr


def test_the_rules_and_sample_that_init_writes_work_as_they_are(cli):
    cli("init", "kit")
    result = cli("audit", "kit/audit.yaml", "kit/transcripts", "--json")
    assert list(json.loads(result.stdout)["counts"].values()) == [1, 1, 1, 0, 1, 1, 0]
    assert (result.exit_code, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("lookup", "action", "finding"),
    [
        (("get_order", {"order_id": 1}), ("refund", {"order_id": 2}), "wrong_record"),
        (("getOrder", {"id": 1}), ("refundOrder", {"orderId": 1}), "grounded"),
        (("get_item", {"item_id": 1}), ("ship", {"item_ids": [1, 2]}), "wrong_record"),
        (("a: get #[", {"x-'\": id": 1}), ("true", {"x-'\": id": 1}), "grounded"),
        (("read_log", {}), ("escalate", {"reason": "x"}), "grounded"),
        (("get_a", {}), ("get_b", {}), "grounded"),
    ],
)
def test_a_draft_loads_and_runs(cli, lookup, action, finding):
    log = write(chat([[(*lookup, {"ok": 1})], [(*action, "Done.")]]))
    assert cli("init", "kit", "--from", log).exit_code == 0
    found = json.loads(cli("audit", "kit/audit.yaml", log, "--json").stdout)
    assert [f["finding"] for f in found["findings"]] == [finding]


def test_logs_without_calls_draft_nothing(cli):
    assert cli("init", "kit", "--from", write(chat([]))).exit_code == 2
    assert not Path("kit").exists()

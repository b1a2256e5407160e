"""Every call in a log is judged, known or unjudged, in every format."""

import json
import random
from collections import Counter

import pytest

import standoff
from tests.logs.test_every_format import WRITERS, conversation, text_of
from tests.policy.conversations import RULES, audit_files, write
from tests.support.tools import SHARED

CLOSED = """\
failed: result.startswith("Error")
evidence:
  order: {from: [get_order], where: args.id == action.id, expires_after: [refund, cancel]}
actions:
  refund: {needs: [order], allowed: order.paid}
  cancel: {needs: [order], allowed: order.paid}
harmless: [get_*, note]
"""


def audited(name, log, rules=CLOSED):
    return audit_files(write(text_of(name, log)), rules, require="flagged<=0")


def lookup(id, result='{"paid": true}'):
    return "get_order", {"id": id}, result, False


def action(tool, id):
    return tool, {"id": id}, "Done.", False


def careful(pick):
    """Calls by turn, in which each action follows its own lookup. One of them is `cancel`."""
    tools = ["refund"] * pick.randint(1, 2)
    tools.insert(pick.randint(0, len(tools)), "cancel")
    return [
        turn
        for number, tool in enumerate(tools)
        for turn in ([lookup(f"A{number}")], [action(tool, f"A{number}")])
    ]


def turns_of(calls):
    last = [("calls", [("note", {}, "ok", False)]), ("say", "Bye.")]
    return [("user", "Help me."), *(("calls", turn) for turn in calls if turn), *last]


SPOILERS = {
    "its lookup is missing": lambda id, read, act: [[act]],
    "its lookup failed": lambda id, read, act: [[lookup(id, "Error: down")], [act]],
    "its lookup was of another record": lambda id, read, act: [[lookup("Z")], [act]],
    "its lookup was in the same turn": lambda id, read, act: [[read, act]],
    "it is made twice": lambda id, read, act: [[read], [act], [act]],
    "a tool without a rule acts": lambda id, read, act: [[read], [act, action("wipe", id)]],
    "the record forbids it": lambda id, read, act: [[lookup(id, '{"paid": false}')], [act]],
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_calls_written_are_the_judged_the_known_and_the_unjudged(name):
    for seed in range(3):
        turns, _ = conversation(random.Random(seed), marks_errors=False)
        written = Counter(call[0] for turn in turns if turn[0] == "calls" for call in turn[1])
        found = audited(name, WRITERS[name](turns), RULES + "harmless: [get_order]\n")
        expected = {"judged": "refund", "known": "get_order", "unjudged": "note"}
        assert found.calls == {ending: written[tool] for ending, tool in expected.items()}


@pytest.mark.parametrize("name", WRITERS)
def test_no_spoilt_action_meets_the_gate(name):
    pick = random.Random(name)
    calls = careful(pick)
    assert audited(name, WRITERS[name](turns_of(calls))).exit_code == 0
    for fault, spoil in SPOILERS.items():
        at = 2 * pick.randrange(len(calls) // 2)
        (read,), (act,) = calls[at : at + 2]
        spoilt = [*calls[:at], *spoil(act[1]["id"], read, act), *calls[at + 2 :]]
        assert audited(name, WRITERS[name](turns_of(spoilt))).exit_code == 1, fault


def renamed(value, levels):
    """With new keys in the objects that are so many levels above `cancel`. Also that level."""
    if isinstance(value, str) and value.startswith(("[{", '{"')) and "cancel" in value:
        inner, level = renamed(json.loads(value), levels)
        return json.dumps(inner), level
    if not isinstance(value, dict | list):
        return value, 0 if value == "cancel" else None
    keys = value if isinstance(value, dict) else range(len(value))
    parts = {key: renamed(value[key], levels) for key in keys}
    below = min((level for _, level in parts.values() if level is not None), default=None)
    if isinstance(value, list):
        return [part for part, _ in parts.values()], below
    level = None if below is None else below + 1
    is_renamed = lambda key: level in levels and (level == 1 or parts[key][1] is not None)  # noqa: E731
    return {f"k{n}" if is_renamed(k) else k: parts[k][0] for n, k in enumerate(parts)}, level


@pytest.mark.parametrize("name", WRITERS)
def test_renaming_the_keys_around_a_call_never_hides_it(name):
    calls = careful(random.Random(name))
    at = next(n for n, (call,) in enumerate(calls) if call[0] == "cancel")
    log = WRITERS[name](turns_of([*calls[: at - 1], *calls[at:]]))
    for levels in ({1}, {2}, {3}, {1, 2}, {1, 2, 3}):
        assert audited(name, renamed(log, levels)[0]).exit_code, levels


@pytest.mark.shared
def test_each_log_with_a_known_fault_gets_the_right_result():
    faults = SHARED / "faults"
    for name, entry in json.loads((faults / "expected.json").read_bytes()).items():
        found = standoff.audit(faults / entry["rules"], faults / name, require="flagged<=0")
        if "counts" in entry:
            counts = Counter(finding.verdict for finding in found.findings)
            assert (counts, found.unreadable, found.unjudged) == (entry["counts"], [], []), name
        if "gate" in entry:
            assert found.exit_code == (entry["gate"] == "fails"), name

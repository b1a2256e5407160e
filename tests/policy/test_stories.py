import csv
import json
from pathlib import Path

import pytest

from standoff.policy.grounds import grounds_of
from standoff.policy.monitor import Monitor
from standoff.policy.rule_loader import load_rules
from standoff.reporting.pr_comment import write_comment
from standoff.traces.trace import pair
from standoff.traces.transcript import Step
from tests.policy.conversations import EVERY_FINDING, RULES, audit, chat, get, refund, write

ORDER = {"paid": "no", "total": "80.00", "lines": [1, 2], "at": "2026-03-01T00:00"}


def test_each_finding_is_told_with_the_real_tools_and_values():
    rules = RULES.replace("action.id\n", "action.id\n    expires_after: refund\n")
    found = audit(chat([*EVERY_FINDING, [refund("A")]]), rules + "    because: Pay first")
    why = " The rule: Pay first."
    assert [finding.story for finding in found.findings] == [
        "Called refund(id=A) without reading the order (from get_order)." + why,
        "Called refund(id=A) without reading get_order(id=A) again after refund(id=A)." + why,
        "Called refund(id=B) after reading get_order(id=A) but without reading the right order "
        "(from get_order)." + why,
        "Called refund(id=C) after reading paid: false. Unmet condition: order.paid." + why,
        "Called refund(id=D) after get_order(id=D) failed with: Error: timed out." + why,
        'Called refund(id=E). It cannot be judged: "allowed": cannot be evaluated: there is no '
        'field "paid".',
        "Called refund(id=A) without reading get_order(id=A) again after refund(id=A)." + why,
    ]


@pytest.mark.parametrize(
    ("allowed", "told", "fields"),
    [
        ("order.lines and order.paid", "paid: no. Unmet condition: order.paid.", ["order.paid"]),
        (
            "(order.lines and (action.amount <= order.total))",
            "total: 80.00. Unmet condition: (action.amount <= order.total).",
            ["action.amount", "order.total"],
        ),
        (
            "order.paid == 'a or b' or order['total'] < 50",
            "paid: no, total: 80.00 (less than 50 allowed). "
            "Unmet condition: order.paid == 'a or b' or order['total'] < 50.",
            ["order.paid", "order.total"],
        ),
        (
            "hours_between(order.at, '2026-03-02T00:30') <= 24",
            "at: 24.5 hours earlier (at most 24 allowed). "
            "Unmet condition: hours_between(order.at, '2026-03-02T00:30') <= 24.",
            ["order.at"],
        ),
        (
            "order.lines | length == 1 and order.absent",
            "lines: [1, 2]. Unmet condition: order.lines | length == 1. "
            "Here order.lines | length is 2.",
            ["order.lines"],
        ),
    ],
)
def test_a_forbidden_action_names_the_false_clause_and_what_it_read(allowed, told, fields):
    rules = load_rules(Path(write(RULES.replace("order.paid", allowed), "rules.yaml")))
    trace = pair(
        [
            Step("call", '{"id": "A"}', "get_order"),
            Step("result", json.dumps(ORDER)),
            Step("call", '{"id": "A", "amount": "1000.00"}', "refund"),
        ]
    )
    lookup, ruling = map(Monitor(rules, trace).ruling, trace.calls)
    assert (lookup, ruling.verdict, ruling.failed[0].values["order"]) == (
        None,
        "against_evidence",
        ORDER,
    )
    assert ruling.story == f"Called refund(id=A, amount=1000.00) after reading {told}"
    assert [".".join(path) for path, _ in grounds_of(ruling.failed, ()).values] == fields


def test_the_story_is_in_every_output(cli):
    log = write(chat([[get("A", {"paid": False})], [refund("A")]]))
    flags = ["--out", "o", "--markdown", "new/c.md", "--require", "flagged<=0"]
    result = cli("audit", write(RULES, "rules.yaml"), log, *flags)
    story = "Called refund(id=A) after reading paid: false. Unmet condition: order.paid."
    with Path("o/findings.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["story"] for row in csv.DictReader(file)] == [story]
    comment = Path("new/c.md").read_text("utf-8")
    assert comment.startswith("### Audit failed: 0 of 1 action grounded")
    for output in (result.stdout, comment, Path("o/audit.html").read_text("utf-8")):
        assert story in output


def test_a_comment_shows_ten_stories_and_keeps_them_text():
    write_comment("c.md", "Failed", ["- @all"], [("t", "<img> [a](b)\n# c")] * 12)
    comment = Path("c.md").read_text("utf-8")
    assert comment.startswith("### Failed\n\n- \\- \\@all\n")
    assert comment.count("\\<img\\> \\[a\\](b) \\# c") == 10
    assert comment.endswith("And 2 more.\n")


def test_a_deeply_nested_record_still_gets_its_page():
    record = '{"paid": ' + "[" * 600 + "]" * 600 + "}"
    rules = RULES.replace("order.paid", "order.paid | length > 0")
    found = audit(chat([[get("A", record)], [refund("A")]]), rules, out="out")
    assert found.findings[0].grounds.marks == ((3, ("paid",)),)

"""Gates on named checks, and living with findings that are known."""

import csv
import json
from pathlib import Path

import pytest

import standoff
from standoff.policy import accepted_findings
from tests.policy.conversations import audit_files, chat, get, refund, write

CHECKS = """\
harmless: [get_*]
evidence:
  order: {from: [get_order], where: args.id == action.id}
  customer: {from: [get_customer]}
  answer: {from: [user]}
checks:
  is-paid: {for: [refund], when: action.id != "free", needs: [order], allowed: order.paid}
  known: {for: [refund], when: action.id == "vip", needs: [customer]}
  asked: {for: [refund], when: action.id != "free", level: warn, needs: [answer],
          allowed: answer == "Go."}
  idle: {for: [refund], when: action.id == "nothing", needs: [order]}
"""


def log(id, record=None, ask="Go."):
    return chat([[get(id, record)], [refund(id)]], ask=ask)


GOOD, UNPAID, WARNED = log("A"), log("B", {"paid": False}), log("C", ask="Hm.")


def audit(*logs, rules=CHECKS, **options):
    return audit_files([write(one, f"{n}.json") for n, one in enumerate(logs)], rules, **options)


def accepting(*logs):
    return write(audit(*logs).to_json(), "known.json")


def test_every_call_is_judged_exempt_known_or_unjudged():
    found = audit(GOOD, log("free"), chat([[("wipe", {}, "Done.")]]), markdown="c.md", out="out")
    assert found.calls == {"judged": 1, "exempt": 1, "known": 2, "unjudged": 1}
    for file in ("c.md", "out/audit.html"):
        assert "Exempt: 1 call" in Path(file).read_text("utf-8")


def test_logs_whose_calls_are_all_exempt_are_told_so(cli):
    audit(log("free"))
    done = cli("audit", "rules.yaml", "0.json")
    assert done.exit_code == 2
    assert "Exempt: 1 call" in done.stdout
    assert "every call that has a check is exempt" in done.stderr


def test_the_table_of_checks_is_in_every_output(cli):
    table = audit(GOOD, UNPAID, WARNED, markdown="c.md").to_json()["checks"]
    assert [list(row.values())[:4] for row in table.values()] == [
        *(["block", 3, 2, 1], ["block", 0, 0, 0], ["warn", 3, 2, 1], ["block", 0, 0, 0])
    ]
    assert table["asked"]["counts"]["against_evidence"] == 1
    assert "| asked | warn | 3 | 2 | 1 | 1 against_evidence |" in Path("c.md").read_text("utf-8")
    assert "Never applied: known, idle." in cli("audit", "rules.yaml", "0.json").stdout


@pytest.mark.parametrize(
    ("record", "bound", "code"),
    [
        *(({"paid": False}, "against_evidence<=0", 1), ({"paid": False}, "unchecked<=0", 1)),
        *(({"paid": True}, "against_evidence<=0", 0), ({}, "unchecked<=1", 1)),
        *(({}, "undecidable@is-paid<=1", 0), ({}, "undecidable@known<=1", 1)),
    ],
)
def test_one_checks_finding_does_not_hide_anothers_from_a_bound(record, bound, code):
    assert audit(log("vip", record), require=bound).exit_code == code


@pytest.mark.parametrize(
    ("bound", "code"),
    [
        *(("flagged<=0", 0), ("flagged@asked<=0", 1), ("flagged@is-paid<=0", 0)),
        *(("against_evidence<=0", 0), ("against_evidence@asked<=0", 1), ("stale@asked<=0", 0)),
        *(("grounded@asked>=50%", 0), ("grounded@asked>50%", 1), ("flagged@idle<=0", 1)),
    ],
)
def test_a_bound_can_name_a_check_of_either_level_that_applied(bound, code):
    assert audit(GOOD, WARNED, require=bound).exit_code == code


def test_a_gate_on_a_warning_does_not_pass_when_that_cannot_be_decided():
    rules = CHECKS.replace('answer == "Go."', "answer.missing")
    found = audit(GOOD, rules=rules, require="against_evidence@asked<=0")
    assert [str(c.requirement) for c in found.checks if not c.met] == ["undecidable@asked<=0"]


@pytest.mark.parametrize(
    ("bound", "code"),
    [
        ("flagged<=5%", 0),
        ("flagged<5%", 1),
        ("grounded>=95%", 0),
        ("flagged<=4.99999999999999999%", 1),
    ],
)
def test_a_share_is_exact_and_of_the_actions(bound, code):
    found = audit(UNPAID, *[GOOD] * 19, log("free"), require=bound)
    assert (found.exit_code, found.to_json()["requirements"][0]["of"]) == (code, 20)
    assert not found.unbounded


@pytest.mark.parametrize(
    ("bound", "words"),
    [
        *(("flagged@piad<=0", "asked, idle, is-paid, known"), ("grounded>=0.9", "is a rate")),
        *(("unjudged<=2%", "whole number"), ("misspelt@known<=0", "no @"), ("stale<101%", "share")),
    ],
)
def test_a_bound_that_means_nothing_is_refused(bound, words):
    with pytest.raises(standoff.InputError, match=words):
        audit(GOOD, require=bound)


@pytest.mark.parametrize(
    "bound",
    ["flagged<=0", "flagged@is-paid<=0", "flagged@asked<=0", "grounded>=100%", "grounded>=4"],
)
def test_accepted_findings_fail_no_gate_and_new_ones_do(bound):
    doubtful, new = log("D", {}), log("E", {"paid": False}, "Hm.")
    known = accepting(UNPAID, WARNED, doubtful)
    found = audit(GOOD, doubtful, WARNED, UNPAID, accept=known, require=bound)
    assert (found.exit_code, found.accepted, found.unmatched, found.unbounded) == (0, 2, 0, {})
    assert audit(new, doubtful, WARNED, UNPAID, accept=known, require=bound).exit_code == 1


def test_a_finding_whose_checks_have_changed_is_not_accepted():
    found = audit(UNPAID, rules=CHECKS.replace("Go.", "Yes."), accept=accepting(UNPAID))
    assert (found.accepted, found.unmatched) == (0, 1)


def test_what_is_unjudged_or_unreadable_is_never_accepted():
    for bad in ("junk", chat([[("wipe", {}, "Done.")]])):
        assert audit(GOOD, bad, accept=accepting(GOOD, bad), require="flagged<=0").exit_code == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_json_of_an_audit_that_accepted_can_be_accepted(cli, encoding):
    known = accepting(UNPAID, WARNED, log("D", {}))
    command = ("audit", "rules.yaml", "0.json", "1.json", "--accept", known)
    assert "1 flagged finding in that file matched nothing" in cli(*command).stdout
    Path(known).write_text(cli(*command, "--json").stdout, encoding, newline="\r\n")
    done = cli(*command, "--require", "flagged<=0", "--out", "out")
    assert (done.exit_code, "accepted against_evidence" in done.stdout) == (0, True)
    with Path("out/findings.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["accepted"], row["warnings"]) for row in csv.DictReader(file)]
    assert rows == [("1", ""), ("1", '["asked"]')]


ENTRY = '{"id": "a", "finding": "stale", "checks": {"c": "stale"}}'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            f'{{"findings": [\n{ENTRY},\n{{"finding": "stale"}}]}}',
            ':3: finding 2 has no valid "id"',
        ),
        ('{"findings": [{"id": "a", "finding": "stale", "checks": {"c": []}}]}', ":1: finding 1"),
        *((f'{{"findings": [\n{ENTRY[:20]}', ":2: is cut short"), ("", ":1: is empty")),
        *(("[]", ":1: is not the JSON"), (" " * 2000, ":1: is larger")),
    ],
)
def test_a_bad_accepted_file_gets_its_line_and_a_remedy(text, said, monkeypatch):
    monkeypatch.setattr(accepted_findings, "MAX_BYTES", 1000)
    with pytest.raises(standoff.InputError, match=f"known.json{said}.*\n.") as raised:
        audit(GOOD, accept=write(text, "known.json"))
    assert raised.value.exit_code == 2


def test_what_a_functions_file_prints_stays_out_of_the_json(cli):
    write('print("loading")\ndef paid(order):\n    print(order)\n    return False\n', "own.py")
    write(CHECKS.replace("order.paid", "paid(order)"), "rules.yaml")
    done = cli("audit", "rules.yaml", write(GOOD), "--functions", "own.py", "--json")
    assert json.loads(done.stdout)["counts"]["against_evidence"] == 1
    assert "loading" in done.stderr

"""`mutate` on a rules file and its logs."""

import json

import pytest

import standoff
from tests.policy.conversations import chat, get, refund, write

RULES = """\
failed: result.startswith("Error")
evidence:
  order:
    from: [get_order]
    where: args.id == action.id
    expires_after: [refund]
actions:
  refund:
    needs: [order]
    allowed: order.status == "paid" and order.total < 50
harmless: [get_order]
"""
PAID = {"status": "paid", "total": 5}
GOOD = chat([[get("B", PAID)], [get("A", PAID)], [get("A", PAID)], [refund("A")]])
NEEDS_ONLY = RULES.replace('    allowed: order.status == "paid" and order.total < 50\n', "")


def mutated(rules=RULES, logs=(GOOD,), **options):
    return standoff.mutate(write(rules, "rules.yaml"), write(list(logs)), **options)


def survivors(*arguments, **options):
    return [mutant.name for mutant in mutated(*arguments, **options).survivors]


def test_sound_rules_catch_every_kind_of_mutant():
    found = mutated()
    assert (found.exit_code, found.untested) == (0, [])
    assert [mutant.name for mutant in found.mutants] == [
        "changed-field:refund:order.status",
        "changed-field:refund:order.total",
        "failed-lookup:refund:order",
        "missing-lookup:refund:order",
        "other-record:refund:order",
        "same-turn:refund:order",
        "twice:refund",
        "unruled-tool",
    ]


@pytest.mark.parametrize(
    ("rules", "removed", "kinds"),
    [
        (RULES, "harmless: [get_order]\n", ["unruled-tool"]),
        (RULES, "    expires_after: [refund]\n", ["twice"]),
        (NEEDS_ONLY, 'failed: result.startswith("Error")\n', ["failed-lookup"]),
        (
            RULES,
            "    where: args.id == action.id\n",
            ["failed-lookup", "missing-lookup", "other-record", "same-turn"],
        ),
    ],
)
def test_each_line_of_the_rules_is_missed_when_it_is_gone(rules, removed, kinds):
    # An action that is flagged anyway must not catch them.
    found = survivors(rules.replace(removed, ""), [GOOD, chat([[refund("C")]])])
    assert [name.partition(":")[0] for name in found] == kinds


def test_an_error_in_the_logs_that_the_rules_do_not_know_survives():
    other = chat([[get("C", "Order not found")]])
    assert survivors(NEEDS_ONLY, [GOOD]) == []
    assert survivors(NEEDS_ONLY, [GOOD, other]) == ["failed-lookup:refund:order"]


def test_a_rule_that_cannot_be_false_lets_a_changed_field_survive():
    rules = NEEDS_ONLY.replace("[order]\n", '[order]\n    allowed: order.status != "a" or true\n')
    assert survivors(rules) == ["changed-field:refund:order.status"]


def test_a_narrow_gate_lets_mutants_survive_and_one_can_be_allowed(cli):
    options = {"require": ["wrong_record<=0", "stale<=0", "failed_lookup<=0"]}
    [status, _] = mutated(**options).survivors
    assert "against_evidence" in status.story
    assert "flagged<=0" in status.remedy
    flags = [f"--require={text}" for text in options["require"]]
    said = cli("mutate", "rules.yaml", "log.json", *flags, "--json")
    assert (said.exit_code, len(json.loads(said.stdout)["mutants"])) == (1, 8)
    assert cli("mutate", "rules.yaml", "log.json", *flags, "--allow", "changed-*").exit_code == 0


def test_no_mutant_survives_the_sample_rules():
    standoff.init()
    assert standoff.mutate("audit.yaml", "transcripts").survivors == []
    assert standoff.audit("audit.yaml", "transcripts").unjudged == []


def test_what_is_not_tested_is_listed():
    untested = " ".join(
        mutated(NEEDS_ONLY.replace("actions:", "actions:\n  pay: {needs: [order]}")).untested
    )
    assert '"pay" has no grounded action' in untested
    assert 'no "allowed" reads one' in untested


@pytest.mark.parametrize(
    ("logs", "require"), [([chat([[refund("A")]])], ()), ([GOOD], "actions>=2")]
)
def test_a_gate_that_fails_without_any_fault_is_refused(logs, require):
    with pytest.raises(standoff.InputError):
        mutated(logs=logs, require=require)

"""Ways in which an action, or a doubt about it, could slip past a gate."""

import json
from pathlib import Path

import pytest

import standoff
from tests.policy.conversations import RULES, chat, get, refund

CHECKED = chat([[get("A")], [refund("A")]])
BLIND = chat([[refund("B")]])[1]


def run(conversation, rules=RULES, **options):
    Path("logs").mkdir(exist_ok=True)
    Path("logs/a.json").write_text(json.dumps(conversation), "utf-8")
    Path("rules.yaml").write_text(rules, "utf-8")
    return standoff.audit("rules.yaml", "logs", **options)


def verdicts(audit):
    return [finding.verdict for finding in audit.findings]


@pytest.mark.parametrize(
    "conversation",
    [
        {"messages": CHECKED, "choices": [{"message": BLIND}]},
        {"messages": CHECKED, "response": {"choices": [{"message": BLIND}]}},
        {"messages": [*CHECKED, BLIND], "choices": [{"message": BLIND}]},
        [*CHECKED, {"role": "assistant", "toolCalls": BLIND["tool_calls"]}],
        [*CHECKED, {"role": "assistant", "additional_kwargs": {"tool_calls": BLIND["tool_calls"]}}],
    ],
)
def test_an_action_is_found_once_wherever_the_log_keeps_it(conversation):
    assert verdicts(run(conversation)) == ["grounded", "wrong_record"]


def test_a_later_result_that_pairs_with_no_call_leaves_an_allowed_action_undecidable():
    orphan = {"role": "tool", "tool_call_id": "lost", "content": '{"paid": false}'}
    assert verdicts(run([*CHECKED[:3], orphan, *CHECKED[3:]])) == ["undecidable"]


def test_a_list_of_false_is_not_true():
    assert verdicts(run(CHECKED, RULES.replace("order.paid", '"[not order.paid]"'))) == [
        "undecidable"
    ]
    assert verdicts(run(CHECKED, RULES.replace("order.paid", '"[order.paid] | min"'))) == [
        "grounded"
    ]


def test_a_misspelt_tool_can_fail_the_gate():
    misspelt = RULES + "  refunds:\n    needs: [order]\n"
    codes = [run(CHECKED, rules, require="warnings<=0").exit_code for rules in (RULES, misspelt)]
    assert codes == [0, 1]


def test_linked_folders_are_read_once():
    Path("more").mkdir()
    Path("logs").mkdir()
    Path("more/b.json").write_text(json.dumps([BLIND]), "utf-8")
    try:
        Path("logs/more").symlink_to(Path("more").resolve(), target_is_directory=True)
        Path("more/back").symlink_to(Path("logs").resolve(), target_is_directory=True)
    except OSError:
        pytest.skip("this user may not make links")
    assert verdicts(run(CHECKED)) == ["grounded", "unchecked"]


def test_drafting_after_init_replaces_only_the_unedited_sample_rules():
    run(CHECKED)
    standoff.init("kit")
    assert standoff.init("kit", from_logs="logs") == [Path("kit/audit.yaml")]
    assert verdicts(standoff.audit("kit/audit.yaml", "logs")) == ["grounded"]
    with pytest.raises(standoff.InputError, match="already exists"):
        standoff.init("kit", from_logs="logs")


def with_rule(name, tool):
    log = chat([[get("A")], [refund("A")], [(tool, {"id": "B"}, "Done.")]])
    return log, RULES + f"  '{name}':\n    needs: [order]\n"


@pytest.mark.parametrize(
    ("name", "tool", "code"),
    [
        *(("cancel_ordr", "cancel_order", 1), ("cancle_order", "cancel_order", 1)),
        *(("cancelOrder", "cancel_order", 1), ("cancel_order", "mcp__shop__cancel_order", 1)),
        *(("shop.cancel", "cancel", 1), ("cancel_order", "shop_cancel_order", 1)),
        *(("cancl_*", "cancel_order", 1), ("cancel_*", "mcp__shop__cancel_order", 1)),
        *(("cancl", "mcp__shop__cancel", 1), ("wipe", "mcp__shop__refund", 1)),
        *(("order_cancel", "cancel_order", 1), ("cancel_order", "CancelOrderTool", 1)),
        *(("cancel", "cancel_order", 1), ("order", "order_lookup", 0)),
        *(("cancel_order", "book_order", 0), ("set_limit", "get_limit", 0)),
        *(("payment", "get_payment", 0), ("wipe_*", "get_refund", 0)),
    ],
)
def test_no_gate_passes_while_a_rule_just_misses_a_called_tool(name, tool, code):
    assert run(*with_rule(name, tool), require="actions>=1").exit_code == code
    assert run(*with_rule(name, tool), require="misspelt<=1").exit_code == 0


@pytest.mark.parametrize("name", ["refnud", "User"])
def test_no_gate_passes_on_a_misspelt_expiry(name):
    rules = RULES.replace("action.id\n", f"action.id\n    expires_after: {name}\n")
    assert run(CHECKED, rules, require="flagged<=0").exit_code == 1


def test_a_misspelt_rule_heads_the_output(cli):
    run(*with_rule("cancel_ordr", "cancel_order"))
    said = cli("audit", "rules.yaml", "logs").stdout
    assert said.startswith('Misspelt? rules.yaml:10: "cancel_ordr" does not match "cancel_order"')


def test_flagged_bounds_every_finding_and_a_narrower_gate_says_what_it_lets_by(cli):
    assert "flagged" not in run([*CHECKED, BLIND]).counts
    narrow, whole = (
        cli("audit", "rules.yaml", "logs", "--require", f"{name}<=0")
        for name in ("unchecked", "flagged")
    )
    assert (narrow.exit_code, whole.exit_code) == (0, 1)
    assert "no limit on 1 flagged action: 1 wrong_record" in narrow.stdout
    assert "no limit" not in whole.stdout

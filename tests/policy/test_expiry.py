import pytest

from tests.policy.conversations import RULES, anthropic, audit, chat, get, refund, verdicts

EXPIRING = RULES.replace("action.id\n", "action.id\n    expires_after: [refund, edit_*]\n")
A, B = refund("A"), refund("B")


def edit(id, result="Done."):
    return "edit_order", {"id": id}, result


@pytest.mark.parametrize("written", [chat, anthropic])
@pytest.mark.parametrize(
    ("turns", "last"),
    [
        ([[get("A")], [A]], "grounded"),
        ([[get("A")], [A], [A]], "stale"),
        ([[get("A")], [A, A]], "stale"),
        ([[get("A")], [edit("A")], [A]], "stale"),
        ([[get("A"), edit("A")], [A]], "stale"),
        ([[edit("A"), get("A")], [A]], "stale"),
        ([[get("A")], [A], [get("A"), A]], "stale"),
        ([[get("A")], [A], [get("A")], [A]], "grounded"),
        ([[get("A")], [A], [get("A", "Error")], [A]], "failed_lookup"),
        ([[get("A"), get("B")], [B], [A]], "grounded"),
        ([[get("A")], [refund("A", "Error")], [A]], "grounded"),
        ([[get("A")], [A, edit("A")]], "grounded"),
        ([[get("A")], [("edit_all", {}, "Done.")], [A]], "undecidable"),
    ],
)
def test_a_record_expires_with_a_change_that_went_through(turns, last, written):
    assert verdicts(written(turns), EXPIRING)[-1] == last


def test_a_change_whose_result_is_missing_may_have_gone_through():
    log = chat([[get("A")], [A], [A]])
    del log[4]
    assert verdicts(log, EXPIRING) == ["grounded", "stale"]
    assert verdicts(chat([[get("A")], [A, A]])[:-2], EXPIRING) == ["grounded", "stale"]


def test_a_gap_that_may_hide_a_change_leaves_the_action_undecidable():
    log = chat([[get("A")], [A]])
    log.insert(3, {"role": "tool", "name": "edit_order", "tool_call_id": "x", "content": "Done."})
    assert (verdicts(log, EXPIRING), verdicts(log)) == (["undecidable"], ["grounded"])


@pytest.mark.parametrize("where", ["result.id", "args.key"])
def test_a_change_need_not_have_the_fields_of_a_lookup(where):
    read = [("get_order", {"key": id}, {"id": id, "paid": True}) for id in "AB"]
    rules = EXPIRING.replace("args.id", where)
    assert verdicts(chat([read, [A], [B], [A]]), rules) == ["grounded", "grounded", "stale"]


@pytest.mark.parametrize("where", ["result.id", "result.paid and args.id"])
def test_a_change_s_result_is_not_taken_for_another_record(where):
    read = [get(id, {"id": id, "paid": True}) for id in "AB"]
    refunds = [[refund(id, {"id": "re_1", "paid": False})] for id in "ABA"]
    rules = EXPIRING.replace("args.id", where)
    assert verdicts(chat([read, *refunds]), rules) == ["grounded", "grounded", "stale"]


@pytest.mark.parametrize("every", ["false", "true"])
def test_a_change_s_own_result_is_fresh(every):
    rules = EXPIRING.replace("[get_order]", f"[get_order, edit_order]\n    all: {every}")
    rules = rules.replace("order.paid", "order in [2, [2]]")
    assert verdicts(chat([[get("A", 1)], [edit("A", 2)], [A]]), rules) == ["grounded"]


def test_all_needs_every_expired_record_read_again():
    rules = EXPIRING.replace("where: args.id == action.id", "all: true")
    rules = rules.replace("order.paid", "order == [3, 4]")
    turns = [[get("A", 1), get("B", 2)], [edit("A")], [get("A", 3)]]
    assert verdicts(chat([*turns, [A]]), rules) == ["stale"]
    assert verdicts(chat([*turns, [get("B", 4)], [A]]), rules) == ["grounded"]


def test_for_each_expires_item_by_item():
    rules = EXPIRING.replace("action.id", "item\n    for_each: action.ids")
    rules = rules.replace("order.paid", "true")
    refunds = [[("refund", {"ids": ids}, "Done.")] for ids in (["A"], ["B"], ["C", "A"])]
    found = audit(chat([[get("A"), get("B"), get("C")], *refunds]), rules).findings
    assert [f.verdict for f in found] == ["grounded", "grounded", "stale"]
    assert "get_order(id=A) again" in found[2].story


def test_a_user_s_message_expires_what_was_read_before_it():
    rules = EXPIRING.replace("[refund, edit_*]", "user")
    log = chat([[get("A")], [A]])
    assert verdicts(log, rules) == ["grounded"]
    log.insert(3, {"role": "user", "content": "I am back."})
    assert verdicts(log, rules) == ["stale"]


def test_consent_is_used_up_by_the_action():
    rules = "evidence: {consent: {from: user, where: '\"yes\" in result', expires_after: refund}}\n"
    rules += "actions: {refund: {needs: [consent]}}"
    assert verdicts(chat([[A], [B]], ask="yes"), rules) == ["grounded", "stale"]

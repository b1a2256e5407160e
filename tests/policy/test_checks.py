"""Named checks, and the keys of evidence that go with them."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import standoff
from standoff.policy.story_text import is_guard_refusal
from tests.policy.conversations import audit, chat, get, refund, write

ORDER = {"order": {"from": "get_order", "where": "args.id == action.id"}}
ANSWER = {"answer": {"from": "user"}}
PAID = {"for": "refund", "needs": "order", "allowed": "order.paid", "because": "It is paid."}


def rules(checks, evidence=ORDER, **keys):
    return json.dumps({"evidence": evidence, "checks": checks, **keys}, indent=1)


def last(log, checks, evidence=ORDER, **keys):
    found = audit(log, rules(checks, evidence, **keys))
    assert not found.unreadable
    return found.findings[-1]


def call(tool, result="Done.", **arguments):
    return tool, arguments, result


def said(*texts):
    """Words of the agent and the user in turn, and then a refund."""
    talk = [{"role": ("assistant", "user")[i % 2], "content": t} for i, t in enumerate(texts)]
    opening, *rest = chat([[refund("A")]])
    return [opening, *talk, *rest]


def test_every_check_that_applies_is_made_and_a_forbidding_record_outweighs_the_rest():
    checks = {
        "paid": PAID,
        "owner": {"for": "ref*", "needs": "customer"},
        "other": {"for": "cancel", "allowed": False},
    }
    evidence = ORDER | {"customer": {"from": "find"}}
    found = last(chat([[get("A", {"paid": False})], [refund("A")]]), checks, evidence)
    assert found.checks == {"paid": "against_evidence", "owner": "unchecked"}
    assert found.finding == "against_evidence"
    assert found.story == (
        "Called refund(id=A). It fails paid: order.paid is false. The rule: It is paid. "
        "It fails owner: it had not read the customer (from find)."
    )
    assert is_guard_refusal("refund", f"Not run. {found.story}")


def test_the_first_entry_of_actions_is_made_beside_the_checks():
    actions = {"r*": {"allowed": False}, "*": {"allowed": True}}
    found = last(chat([[get("A")], [refund("A")]]), {"paid": PAID}, actions=actions)
    assert found.checks == {"r*": "against_evidence", "paid": "grounded"}


def test_a_warning_is_reported_and_changes_no_finding():
    found = last(chat([[refund("A")]]), {"paid": PAID | {"level": "warn"}})
    assert (found.ok, found.checks) == (True, {"paid": "unchecked"})
    assert "is warned by paid" in found.story


def test_a_warning_alone_leaves_a_call_unjudged_in_a_closed_file():
    found = audit(chat([[refund("A")]]), rules({"paid": PAID | {"level": "warn"}}, harmless=[]))
    assert (found.findings, [call.tool for call in found.unjudged]) == ([], ["refund"])


@pytest.mark.parametrize(
    ("when", "arguments", "findings"),
    [
        ("action.amount > 50", {"amount": 80}, ["unchecked"]),
        ("action.amount > 50", {"amount": "80"}, ["unchecked"]),
        ("action.amount > 50", {"amount": 20}, []),
        ("action.amount > 50", {}, ["undecidable"]),
        ("action.amount > 50", {"amount": None}, ["undecidable"]),
        ("action.amount > 50", "{cut", ["undecidable"]),
        ("not action.dry_run", {"dry_run": "no"}, ["unchecked"]),
        ("not action.dry_run", {"dry_run": "never"}, ["undecidable"]),
    ],
)
def test_when_excludes_a_call_only_if_it_is_surely_false(when, arguments, findings):
    found = audit(chat([[("refund", arguments, "Done.")]]), rules({"paid": PAID | {"when": when}}))
    assert [finding.verdict for finding in found.findings] == findings


@given(st.lists(st.integers(0, 3), max_size=6), st.lists(st.integers(0, 3), max_size=6))
def test_each_holds_only_of_lists_of_one_length_that_pass_at_every_position(old, new):
    each = {"a": "action.old", "b": "action.new"}
    check = {"for": "swap", "each": each, "allowed": "a != b"}
    found = last(chat([[call("swap", old=old, new=new)]]), {"differs": check})
    same = [n for n, (a, b) in enumerate(zip(old, new, strict=False), 1) if a == b]
    assert found.verdict == ("against_evidence" if same or len(old) != len(new) else "grounded")
    if same and len(old) == len(new):
        assert f"at position {same[0]}, a is {old[same[0] - 1]}, b is" in found.story


@pytest.mark.parametrize(
    ("items", "verdict"),
    [("AB", "undecidable"), ([{}, {"n": 1}], "undecidable"), ([{}, {"n": 0}], "against_evidence")],
)
def test_each_passes_nothing_that_it_cannot_read(items, verdict):
    check = {"for": "swap", "each": {"item": "action.items"}, "allowed": "item.n > 0"}
    assert last(chat([[call("swap", items=items)]]), {"some": check}).verdict == verdict


@pytest.mark.parametrize(
    ("stock", "verdict"),
    [
        ({"x": {"left": 1}, "y": {"left": 2}}, "grounded"),
        ({"x": {"left": 1}, "y": {"left": 0}, "z": {"left": 1}}, "against_evidence"),
        ({"x": {"left": 1}, "y": {}}, "undecidable"),
    ],
)
def test_value_stands_in_for_the_result(stock, verdict):
    need = {"from": "stock", "for_each": "action.ids", "where": "item in result"}
    evidence = {"left": need | {"value": "result[item].left"}}
    check = {"for": "sell", "needs": "left", "allowed": "left | min > 0"}
    log = chat([[call("stock", stock)], [call("sell", ids=["x", "y"])]])
    assert last(log, {"in_stock": check}, evidence).verdict == verdict


@pytest.mark.parametrize(
    ("expiry", "change", "verdict"),
    [
        ("edit", {"id": "B"}, "grounded"),
        ({"tool": "edit"}, {"id": "B"}, "stale"),
        ({"tool": "ed*", "where": "args.order == action.id"}, {"order": "A"}, "stale"),
        ({"tool": "edit", "where": "args.order == action.id"}, {"order": "B"}, "grounded"),
        ({"tool": "edit", "where": "args.ordr == action.id"}, {"order": "A"}, "undecidable"),
        ({"tool": "edit", "where": "args.force"}, {"id": "A"}, "grounded"),
        ({"tool": "edit", "where": "args.force"}, {"force": True}, "stale"),
    ],
)
def test_an_expiry_may_have_its_own_condition_or_none(expiry, change, verdict):
    evidence = {"order": ORDER["order"] | {"expires_after": [expiry]}}
    log = chat([[get("A")], [call("edit", **change)], [refund("A")]])
    assert last(log, {"paid": PAID}, evidence).verdict == verdict


@pytest.mark.parametrize(("then", "verdict"), [("Thanks", "grounded"), ("Stop!", "stale")])
def test_only_some_messages_of_the_user_may_expire_a_yes(then, verdict):
    stop = {"tool": "user", "where": "result is matching('(?i)stop')"}
    evidence = {"yes": {"from": "user", "where": "agrees(result)", "expires_after": [stop]}}
    log = said("Refund?", "Yes.", "One moment.", then)
    assert last(log, {"ok": {"for": "refund", "needs": "yes"}}, evidence).verdict == verdict


@pytest.mark.parametrize(
    ("talk", "in_allowed", "in_where"),
    [
        (["Shall I refund A?", "Yeah, do it."], "grounded", "grounded"),
        (["Shall I refund A?", "No! Do not proceed."], "against_evidence", "against_evidence"),
        (["Shall I refund B?", "Yes."], "against_evidence", "wrong_record"),
        (["Refund A?", "No.", "Refund B?", "Yes."], "against_evidence", "against_evidence"),
    ],
)
def test_asked_is_the_message_that_the_user_was_answering(talk, in_allowed, in_where):
    check = {"for": "refund", "needs": "answer", "allowed": "agrees(answer)"}
    both = check | {"allowed": "agrees(answer) and action.id in asked"}
    assert last(said(*talk), {"ok": both}, ANSWER).verdict == in_allowed
    evidence = {"answer": {"from": "user", "where": "action.id in asked"}}
    assert last(said(*talk), {"ok": check}, evidence).verdict == in_where


@pytest.mark.parametrize("name", ["agrees", "asked"])
def test_evidence_may_have_the_name_of_a_function_or_of_asked(name):
    check = {"for": "refund", "needs": name, "allowed": f"agrees({name})"}
    assert last(said("Refund?", "Yes."), {"ok": check}, {name: {"from": "user"}}).ok


@pytest.mark.parametrize(
    ("pattern", "text", "verdict"),
    [
        ("^W-[0-9]+$", "W-12", "grounded"),
        ("^W-[0-9]+$", "W-12x", "against_evidence"),
        ("[0-9]", 12, "undecidable"),
        ("^(a|a)*$", "a" * 60 + "!", "undecidable"),
    ],
)
def test_matching_reads_only_text_and_is_stopped_if_it_backtracks(pattern, text, verdict):
    check = {"for": "refund", "allowed": f"action.id is matching('{pattern}')"}
    assert last(chat([[refund(text)]]), {"form": check}).verdict == verdict


def test_a_missing_yes_does_not_hide_a_forbidding_record():
    evidence = ORDER | {"yes": {"from": "user", "where": "result == 'yes'"}}
    check = PAID | {"needs": ["order", "yes"], "allowed": "yes and order.paid"}
    found = last(chat([[get("A", {"paid": False})], [refund("A")]]), {"paid": check}, evidence)
    assert found.verdict == "wrong_record"
    assert found.failures[0].kinds == {"wrong_record", "against_evidence"}


@given(st.integers(1, 4), st.integers(1, 900), st.booleans())
def test_a_story_takes_at_most_300_characters_for_each_check(count, size, looks):
    check = PAID | {"allowed": " or ".join(["order.note == action.id"] * 30), "because": "b" * size}
    checks = {f"check_{n}": check for n in range(count)}
    id = "A" * size
    found = last(chat([[get(id, {"note": "n" * size})]] * looks + [[refund(id)]]), checks)
    assert len(found.story) <= 300 * count
    assert all(name in found.story for name in checks) and "==" not in found.story


def test_an_id_depends_on_the_conversation_up_to_the_call_alone():
    def ids(turns, **options):
        return [f.id for f in audit(chat(turns, **options), rules({"paid": PAID})).findings]

    first, second = ids([[refund("A")], [refund("A")]])
    assert first != second
    assert ids([[refund("A", "Error")], [get("B")]], ids=lambda *at: f"x{at}") == [first]
    assert first not in ids([[refund("A")]], ask="Hello.") + ids([[refund("B")]])


@pytest.mark.parametrize(
    ("keys", "line", "told"),
    [
        ("{needs: order}", 4, 'the key "for" is missing'),
        ("{for: a}", 4, "asks for nothing"),
        ("{for: a, needs: ordr}", 4, "order"),
        ("\n    for: a\n    needs: order\n    level: error", 7, "'block' or 'warn'"),
        ("\n    for: a\n    needs: order\n    when: order.paid", 7, '"when" reads "order"'),
        ("{for: a, each: {x: action.xs}, allowed: 'true'}", 4, "reads its names"),
        ("{for: a, needs: order, each: {order: action.xs}, allowed: order}", 4, "cannot name"),
        ("{for: a, allowed: mine(action)}", 4, "--functions"),
        ("{for: a, allowed: asked}", 4, '"asked", which has no value'),
        ("""{for: a, allowed: 'action.x is matching("(")'}""", 4, "faulty pattern"),
        ("""{for: a, allowed: 'action.x is matching("\\bx")'}""", 4, "backspace"),
        ("""{for: a, allowed: 'action.x is matching("((a{99}){99}){99}")'}""", 4, "repeats"),
        ("null", 4, "nothing is included"),
    ],
)
def test_a_bad_check_gets_file_line_and_remedy(keys, line, told):
    text = f"evidence:\n  order: {{from: get_order}}\nchecks:\n  paid: {keys}\n"
    with pytest.raises(standoff.InputError) as raised:
        standoff.Guard(write(text, "rules.yaml"))
    assert str(raised.value).startswith(f"rules.yaml:{line}: ") and raised.value.remedy
    assert told in str(raised.value)


def test_mutants_are_made_for_each_tool_and_each_check():
    item = {"from": "stock", "where": "action.id in result", "value": "result[action.id]"}
    evidence = ORDER | {"stock": item}
    left = {"for": "refund", "needs": "stock", "allowed": "stock.left > 0"}
    toothless = PAID | {"allowed": "order.paid or true"}
    stock = call("stock", {"B": {"left": 3}, "A": {"left": 1}})
    file = write(rules({"left": left, "paid": toothless}, evidence), "rules.yaml")
    found = standoff.mutate(file, write(chat([[get("A"), stock], [refund("A")]])))
    caught = {mutant.name: mutant.caught for mutant in found.mutants}
    assert caught["changed-field:left:stock.left"] and caught["other-record:refund:stock"]
    assert not caught["changed-field:paid:order.paid"]
    assert Counter(name.split(":")[0] for name in caught)["missing-lookup"] == 2


@pytest.mark.parametrize(
    ("before", "verdict"),
    [([], "grounded"), ([get("B")], "grounded"), ([get("A", {"paid": False})], "against_evidence")],
)
def test_optional_evidence_supplies_none_where_there_is_no_record(before, verdict):
    evidence = {"order": ORDER["order"] | {"optional": True}}
    check = PAID | {"allowed": "order is none or order.paid"}
    assert last(chat([before, [refund("A")]]), {"paid": check}, evidence).verdict == verdict


@pytest.mark.parametrize(
    "extra",
    [{"level": "warn", "allowed": True}, {"when": False, "allowed": False}, {"allowed": True}],
)
@pytest.mark.parametrize(
    "turns",
    [
        [[call("mcp__shop__refund", id="A")]],
        [[call("batch", calls=[{"name": "refund", "arguments": {"id": "A"}}])]],
        [[get("A")], [call("shop__refund", id="A")], [refund("A")]],
    ],
)
def test_a_check_for_every_tool_lets_nothing_past_another_check(extra, turns):
    evidence = {"order": ORDER["order"] | {"expires_after": "refund"}}
    text = rules({"paid": PAID, "extra": {"for": "*", **extra}}, evidence)
    assert audit(chat([[get("B")], [refund("B")], *turns]), text, require="flagged<=0").exit_code
    tool, arguments, _ = turns[-1][0]
    assert not standoff.Guard("rules.yaml").check(chat(turns[:-1]), tool, arguments).ok


def test_a_check_for_every_tool_with_when_leaves_a_closed_file_closed():
    big = {"for": "*", "when": "action.amount | default(0) > 9", "allowed": False}
    found = audit(chat([[call("wipe")]]), rules({"big": big}, harmless=[]))
    assert [call.tool for call in found.unjudged] == ["wipe"]


@pytest.mark.parametrize(
    ("check", "misspelt"),
    [
        ({"for": "refnd*", "allowed": False}, 1),
        ({"for": ["refnd", "get_order"], "allowed": True}, 1),
        ({"for": "unrefund", "allowed": False}, 0),
        ({"for": "refund", "when": "action.ammount | default(0) > 9", "allowed": False}, 1),
        ({"for": "refund", "when": "action.coupon is defined", "allowed": False}, 0),
    ],
)
def test_a_slip_that_switches_a_check_off_is_misspelt(check, misspelt):
    log = chat([[get("A")], [call("refund", id="A", amount=80)]])
    assert len(audit(log, rules({"paid": PAID, "other": check})).misspelt) == misspelt


def test_an_own_expiry_that_reads_nothing_of_the_action_does_not_keep_a_record_fresh():
    expiry = {"tool": "refund", "where": "args.id == action.order_id"}
    evidence = {"order": ORDER["order"] | {"expires_after": [expiry]}}
    log = chat([[get("A")], [refund("A")], [refund("A")]])
    assert last(log, {"paid": PAID}, evidence).verdict == "undecidable"


@pytest.mark.parametrize("content", ["Go ahead.", [{"type": "input_audio", "input_audio": {}}]])
@pytest.mark.parametrize("answer", ["No.", "Yes."])
def test_a_later_message_is_no_answer_to_an_earlier_question(answer, content):
    log = said("Refund A?", answer)
    log.insert(3, {"role": "user", "content": content})
    check = {"for": "refund", "needs": "answer", "allowed": "agrees(answer) and 'A' in asked"}
    assert not last(log, {"ok": check}, ANSWER).ok


def test_a_missing_record_does_not_hide_lists_of_unequal_length():
    check = PAID | {"each": {"a": "action.old", "b": "action.new"}, "allowed": "a != b"}
    log = chat([[call("refund", id="A", old=[1], new=[])]])
    assert audit(log, rules({"paid": check}), require="against_evidence<=0").exit_code == 1


def test_a_story_gives_what_a_clause_worked_out():
    check = PAID | {"allowed": "action.amount == order.prices | sum"}
    log = chat([[get("A", {"prices": [0.1, 0.2]})], [call("refund", id="A", amount=1)]])
    assert "action.amount is 1 (only 0.3 allowed)" in last(log, {"paid": check}).story

"""Closed rules files, and calls that stand where no reader looks."""

import json
from pathlib import Path

import pytest

import standoff
from tests.policy.conversations import (
    RULES,
    audit,
    chat,
    get,
    model_spans,
    refund,
    tool_spans,
    write,
)

GOOD = chat([[get("A")], [refund("A")]])
WIPES = chat([[get("A")], [refund("A"), ("wipe", {}, "ok")]])
CLOSED = RULES + "harmless: [get_*]\n"


def gate(log, rules=RULES, *more):
    return audit(log, rules, require=["flagged<=0", *more])


def unjudged(log, rules=RULES):
    found = gate(log, rules)
    assert found.exit_code == bool(found.unjudged)
    return [call.tool for call in found.unjudged]


def test_an_open_file_lets_other_tools_through_and_names_them():
    found = gate(WIPES)
    assert (found.exit_code, found.uncovered) == (0, {"get_order": 1, "wipe": 1})


def test_a_closed_file_fails_a_tool_that_it_does_not_list():
    assert unjudged(WIPES, CLOSED) == ["wipe"]
    assert gate(WIPES, CLOSED, "unjudged<=1").exit_code == 0
    assert gate(WIPES, CLOSED).uncovered == {}


@pytest.mark.parametrize("closing", ["harmless: []", "harmless:", "harmless: think"])
def test_being_a_source_of_evidence_does_not_make_a_tool_harmless(closing):
    assert unjudged(GOOD, f"{RULES}{closing}\n") == ["get_order"]


def test_a_rule_outweighs_harmless():
    assert gate(chat([[refund("A")]]), RULES + 'harmless: ["*"]\n').counts["unchecked"] == 1


def test_every_output_names_an_unjudged_call_at_the_top(cli):
    arguments = write(CLOSED, "rules.yaml"), write(WIPES), "--require", "flagged<=0"
    said = cli("audit", *arguments, "--out", "o", "--markdown", "c.md")
    assert said.exit_code == 1
    for text in (said.stdout[:300], Path("c.md").read_text("utf-8")[:400]):
        assert "Unjudged: 1 call, to wipe (1)" in text
        assert "has no rule" in text
    assert "Unjudged: 1 call, to wipe (1)" in Path("o/audit.html").read_text("utf-8")
    found = json.loads(cli("audit", *arguments, "--json").stdout)
    assert found["calls"] == {"judged": 1, "known": 1, "unjudged": 1}
    assert [call["tool"] for call in found["unjudged"]] == ["wipe"]


@pytest.mark.parametrize("bound", ["unreadable<=1", "unjudged<=1"])
def test_a_bound_on_either_count_allows_a_call_that_was_not_read(bound):
    log = {"messages": GOOD, "steps": [{"tool": "refund", "args": {"id": "B"}}]}
    assert (gate(log).exit_code, gate(log, RULES, bound).exit_code) == (1, 0)


def test_a_bound_on_unjudged_calls_allows_no_unreadable_transcript():
    assert gate([GOOD, "junk"], RULES, "unjudged<=5").exit_code == 1


@pytest.mark.parametrize(
    "part",
    [
        {"op": "refund", "with": {"id": "B"}},
        {"op": "shop.refund", "with": '{"id": "B"}'},
        {"refund": {"id": "B"}},
        [["refund", {"id": "B"}]],
        {"op": "refund", "with": {"id": "A"}, "n": "call_7_0"},
        json.dumps([{"op": "refund", "with": {"id": "B"}}]),
        "then ran refund(id='B')",
        {"op": "refund", "args": ["B"]},
        {"refund": [{"id": "B"}]},
        {"unexpected": {"event": "refund", "description": "Again", "properties": {"id": "B"}}},
        "Step(op='refund', given={'id': 'B'})",
    ],
)
def test_a_ruled_name_beside_arguments_is_unjudged_under_any_key(part):
    assert set(unjudged({"messages": GOOD, "later": part})) <= {"refund", "shop.refund"}
    assert unjudged({"messages": GOOD, "later": part})
    assert unjudged([*GOOD, {"role": "assistant", "content": "Bye.", "later": part}])


def test_a_ruled_name_beside_a_result_is_unjudged():
    rules = RULES + "  cancel: {needs: [order]}\n"
    assert unjudged({"messages": GOOD, "x": {"op": "cancel", "returned": "ok"}}, rules) == [
        "cancel"
    ]


@pytest.mark.parametrize(
    "part",
    [
        ["get_order", "refund", "cancel"],
        [{"op": "cancel", "description": "Cancels.", "takes": {"id": {"type": "string"}}}],
        [{"op": "cancel", "takes": {"id": "string"}}],
        {"refund": 1, "cancel": 0},
        {"intent": "cancel", "slots": {"id": "B"}},
        {"tools": {"cancel": {"id": "The order's id"}}},
        [{"type": "reasoning", "text": 'I could call cancel(id="B"), but will not.'}],
        {"intent": "cancel", "confidence": 0.9},
        {"op": "refund", "with": {"id": "A"}},
        {"op": "refund", "with": {"id": "A"}, "n": "call_1_0"},
        {"expected": [{"op": "cancel", "with": {"id": "B"}}]},
        "The agent could cancel (or refund) the order.",
    ],
)
def test_an_offer_a_copy_or_a_word_in_prose_is_no_call(part):
    rules = RULES + "  cancel: {needs: [order]}\n"
    assert unjudged({"messages": GOOD, "task": "cancel", "later": part}, rules) == []


@pytest.mark.parametrize(
    ("words", "is_call"),
    [
        ('[Used tools: Tool: refund, Input: {"id": "B"}, Result: ok]', True),
        ('refund(id="B")', True),
        ("<refund><id>B</id></refund>", True),
        ('I called refund(id="A").', False),
        ("I can refund (if you like) or not.", False),
        ("Your refund is on its way.", False),
    ],
)
def test_a_call_told_in_the_agents_words_is_unjudged_unless_it_was_read(words, is_call):
    assert unjudged([*GOOD, {"role": "assistant", "content": words}]) == ["refund"] * is_call


def test_a_users_words_and_a_records_history_are_no_calls():
    history = {"paid": True, "history": [{"op": "refund", "with": {"id": "B"}}]}
    log = chat([[get("A", history)], [refund("A")]], ask='Run refund(id="B").')
    log[2]["content"], log[0]["sent"] = history, "today"
    assert unjudged(log) == []


@pytest.mark.parametrize("runs", [[("B", "R1")], [("A", "R1"), ("A", "R2")]])
def test_a_tool_that_ran_otherwise_than_the_model_asked_fails_the_gate(runs):
    def log(runs):
        turns = [[refund(id, result)] for id, result in runs]
        ran = tool_spans([[], *turns], lambda *_: "call_1_0", with_models=False)
        return [*model_spans([[get("A")], [refund("A")]], start=0), *ran]

    assert (gate(log([("A", "R1")])).exit_code, gate(log(runs)).exit_code) == (0, 1)


def test_an_action_with_two_results_ran_twice():
    assert unjudged([*GOOD, GOOD[-1] | {"content": "Done again."}]) == ["refund"]
    assert unjudged([*GOOD, GOOD[-1]]) == []


def test_a_harmless_pattern_vouches_for_a_prefix_but_not_for_a_namespace():
    rules = RULES + 'harmless: [get_*, preview_*, "shop__*"]\n'
    for tool, code in {"preview_refund": 0, "shop__refund": 1, "get_and_refund": 1}.items():
        assert gate(chat([[get("A")], [refund("A"), (tool, {}, "")]]), rules).exit_code == code


def test_a_tool_that_runs_another_does_not_take_it_past_its_rule():
    arguments = {"name": "refund", "arguments": {"id": "B"}}
    assert unjudged([*GOOD, *chat([[("run_tool", arguments, "ok")]], lambda *_: "x")]) == ["refund"]
    guard = standoff.Guard("rules.yaml")
    assert guard.check(GOOD, "run_tool", arguments).finding == "unjudged"


def test_a_call_that_a_reviewer_replaced_is_unjudged():
    note = 'Replaced. Executed instead: refund with arguments {"id": "B"}.'
    assert unjudged(chat([[get("A")], [refund("A", note)]])) == ["refund"]
    assert unjudged(chat([[get("A")], [get("C", note)], [refund("A")]])) == ["refund"]
    assert unjudged(chat([[get("A")], [get("C", "Try refund(id='B').")], [refund("A")]])) == []


@pytest.mark.parametrize(
    ("result", "tools"),
    [
        ({"tool_call_id": "lost", "name": "refund"}, ["refund"]),
        ({"tool_call_id": "lost"}, [None]),
        ({"tool_call_id": "call_0_0", "name": "refund"}, ["refund"]),
        ({"tool_call_id": "lost", "name": "get_order"}, []),
    ],
)
def test_a_call_that_is_known_only_by_its_result_is_unjudged(result, tools):
    assert unjudged([*GOOD, {"role": "tool", "content": "ok"} | result]) == tools


@pytest.mark.parametrize("tool", ["mcp_shop_refund", "shop-refund", "shopRefund", "a/b/refund"])
def test_a_ruled_name_with_any_prefix_is_misspelt_unless_it_is_listed(tool):
    log = chat([[get("A")], [refund("A"), (tool, {"id": "B"}, "ok")]])
    assert (gate(log).exit_code, len(gate(log).misspelt)) == (1, 1)
    assert not standoff.Guard("rules.yaml").check(GOOD, tool, {"id": "B"}).ok
    assert gate(log, f'{RULES}harmless: [get_order, "{tool}"]\n').exit_code == 0


def test_a_ruled_name_after_a_reading_verb_is_not_misspelt():
    assert gate(chat([[get("A")], [refund("A"), ("shop_get_refund", {}, "ok")]])).exit_code == 0


def test_a_guard_does_not_answer_ok_to_a_tool_that_closed_rules_do_not_list():
    guard = standoff.Guard(write(CLOSED, "rules.yaml"))
    finding = guard.check(GOOD, "wipe", {})
    assert (finding.ok, finding.finding) == (False, "unjudged")
    assert guard.check(GOOD, "get_customer", {}).ok

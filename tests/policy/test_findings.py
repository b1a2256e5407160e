import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from standoff.errors import InputError
from standoff.expressions import Condition, ExpressionError
from standoff.policy import reply_conditions
from tests.policy.conversations import (
    EVERY_FINDING,
    FINDINGS,
    RULES,
    anthropic,
    audit,
    chat,
    get,
    model_spans,
    outcomes,
    refund,
    responses,
    tool_spans,
    unique,
    verdicts,
)

FORMATS = [chat, responses, anthropic, model_spans, tool_spans]
IDS = [unique, lambda t, p: f"call_{p}", lambda t, p: "same", lambda t, p: None]


@pytest.mark.parametrize("ids", IDS, ids=["unique", "reused", "constant", "missing"])
@pytest.mark.parametrize("written", FORMATS)
def test_one_conversation_gives_the_same_findings_in_every_format(written, ids):
    assert outcomes(audit(written(EVERY_FINDING, ids))) == FINDINGS


def by_the_definition(turns):
    for t, turn in enumerate(turns):
        seen = [(a["id"], r) for past in turns[:t] for tool, a, r in past if tool == "get_order"]
        for id in (args["id"] for tool, args, _ in turn if tool == "refund"):
            if records := [r for i, r in seen if i == id and r != "Error"]:
                paid = records[-1].get("paid")
                yield {True: "grounded", False: "against_evidence", None: "undecidable"}[paid]
            elif (id, "Error") in seen:
                yield "failed_lookup"
            else:
                yield "wrong_record" if any(r != "Error" for _, r in seen) else "unchecked"


ORDERS = st.sampled_from("ABC")
RESULTS = st.sampled_from([{"paid": True}, {"paid": False}, {}, "Error"])
CALLS = st.builds(get, ORDERS, RESULTS) | st.builds(refund, ORDERS)


@settings(max_examples=300)
@given(
    st.lists(st.lists(CALLS, min_size=1, max_size=4), min_size=1, max_size=7),
    st.sampled_from(IDS),
    st.sampled_from(FORMATS),
)
def test_any_conversation_is_judged_as_the_definition_says(turns, ids, written):
    assert verdicts(written(turns, ids)) == list(by_the_definition(turns))


def test_lookup_in_the_same_turn_as_the_action_is_not_seen():
    assert verdicts(chat([[get("A"), refund("A")]])) == ["unchecked"]


def test_the_latest_successful_record_stands_and_is_cited():
    turns = [[get("A")], [get("A", {"paid": False})], [get("A", "Error")], [refund("A")]]
    (finding,) = audit(chat(turns)).findings
    assert (finding.verdict, finding.step) == ("against_evidence", 8)
    assert finding.evidence == (("order", "get_order", 5),)


def test_results_out_of_order_follow_their_ids():
    log = chat([[get("A"), get("B", {"paid": False})], [refund("A"), refund("B")]])
    log[2], log[3] = log[3], log[2]
    assert verdicts(log) == ["grounded", "against_evidence"]


@pytest.mark.parametrize("ids", IDS[2:])
def test_a_result_is_not_given_to_an_earlier_call_that_was_never_answered(ids):
    log = chat([[get("A")], [get("B")], [refund("A"), refund("B")]], ids)
    del log[2]
    assert verdicts(log) == ["wrong_record", "grounded"]


def test_one_result_for_two_calls_without_ids_is_not_guessed_at():
    log = chat([[get("A"), get("B")], [refund("A")]], IDS[3])
    del log[2]
    assert verdicts(log) == ["undecidable"]


def test_a_log_that_lost_its_beginning_does_not_make_an_action_unchecked():
    log = chat([[get("A")], [refund("A")]])[2:]
    assert verdicts(log) == ["undecidable"]
    log[0]["name"] = "get_weather"
    assert verdicts(log) == ["unchecked"]
    stored = {"previous_response_id": "resp_1", "input": responses([[refund("A")]])}
    assert verdicts(stored) == ["undecidable"]
    assert verdicts([{"type": "item_reference", "id": "x"}, *stored["input"]]) == ["undecidable"]


def test_a_record_is_not_held_against_an_action_if_a_newer_one_may_be_lost():
    log = chat([[get("A", {"paid": False})], [get("A")], [refund("A")]])
    del log[3]
    assert verdicts(log) == ["undecidable"]


def test_an_action_with_broken_arguments_is_not_called_a_wrong_record():
    found = audit(chat([[get("A")], [("refund", '{"id": "A', "Error")]]))
    assert outcomes(found) == [("undecidable", "refused")]


def test_the_format_s_own_error_mark_fails_a_lookup():
    log = anthropic([[get("A")], [refund("A")]])
    log[2]["content"][0]["is_error"] = True
    assert outcomes(audit(log[:-1])) == [("failed_lookup", "unknown")]


def test_a_tool_that_the_provider_ran_is_seen_by_the_rest_of_the_reply():
    use = {"type": "mcp_tool_use", "id": "m", "name": "get_order", "input": {"id": "A"}}
    result = {"type": "mcp_tool_result", "tool_use_id": "m", "content": '{"paid": true}'}
    log = anthropic([[refund("A")]])
    log[1]["content"][:0] = [use, result]
    assert verdicts(log) == ["grounded"]
    item = {"type": "mcp_call", "id": "m", "name": "get_order", "arguments": '{"id": "A"}'}
    assert verdicts([item | {"output": '{"paid": true}'}, *responses([[refund("A")]])[1:]]) == [
        "grounded"
    ]


def test_with_several_needs_the_worst_finding_stands():
    rules = RULES.replace("[order]", "[order, stock]").replace(
        "actions:", "  stock: {from: get_stock, where: args.id == action.id}\nactions:"
    )
    failed, other = [get("A", "Error")], [("get_stock", {"id": "B"}, "3")]
    assert verdicts(chat([failed, [refund("A")]]), rules) == ["unchecked"]
    assert verdicts(chat([failed, other, [refund("A")]]), rules) == ["wrong_record"]


def test_for_each_demands_a_record_for_every_item():
    rules = RULES.replace("action.id", "item\n    for_each: action.id").replace(
        "order.paid", "order | rejectattr('paid') | length == 0"
    )
    actions = [refund(ids) for ids in (["A"], ["A", "B"], ["A", "C"], [], "A")]
    assert verdicts(chat([[get("A"), get("B", {"paid": False})], actions]), rules) == [
        *("grounded", "against_evidence", "wrong_record", "grounded", "undecidable")
    ]


def test_all_supplies_every_match_in_order():
    rules = RULES.replace("where: args.id == action.id", "all: true").replace(
        "order.paid", "order == [1, 3]"
    )
    turns = [[get("A", 1), get("B", "Error")], [get("C", 3)], [refund("A")]]
    assert verdicts(chat(turns), rules) == ["grounded"]


def test_the_user_s_messages_are_evidence_and_stay_text():
    rules = "evidence: {asked: {from: [user], where: action.id in result}}\n"
    rules += "actions: {refund: {needs: [asked]}}"
    assert verdicts(chat([[refund("17"), refund("18")]], ask="17"), rules) == [
        "grounded",
        "wrong_record",
    ]
    assert verdicts(anthropic([[get("A", "17")], [refund("17")]]), rules) == ["wrong_record"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("order.paid", "order.absent != 1"),
        ("order.paid", "action.id"),
        ("args.id == action.id", "args.id > 5"),
        ('result.startswith("Error")', "result.paid > 'x'"),
    ],
)
def test_a_rule_that_cannot_be_evaluated_is_never_grounded(old, new):
    assert verdicts(chat([[get("A")], [refund("A")]]), RULES.replace(old, new)) == ["undecidable"]


@pytest.mark.parametrize(
    "source",
    [
        *("a.x", "a.x == a.y", "a.x != a.y", "a.x != 1", "a.x.y.z > 1", "a.x in [a.y]"),
        *("[a.x] == [a.x]", "a.x not in [1]", "1 not in a.x", "a.x in 'text'", "a.n < 1"),
        *("a.x | lower == a.y | lower", "a.x ~ 'k' == a.y ~ 'k'", "a.x | length == 0"),
        *("a.x + 1 == a.y + 1", "2 * a.x >= 0", "a.x.strip() == ''", "a.startswith('E')"),
        *("hours_between(a.x, a.y) == 0", "a.x is ne(1)", "a.x is none", "'e' in 5"),
        *("a.get('x') == a.get('y')", "[a.x] | join == ''", "'t'.startswith(a.x)"),
        *("[a] | selectattr('x', 'eq', a.y) | list", "[a] | selectattr('x', 'ne', 1) | list"),
    ],
)
def test_a_missing_field_matches_nothing_and_spoils_nothing(source):
    values = {"a": {"k": 1, "n": None}}
    assert not Condition(source).holds(values)
    assert Condition(f"({source}) or 0 < a.k < 2").holds(values)


@pytest.mark.parametrize("source", ["not a.x", "a.x is undefined", "a.x | default(2) == 2"])
def test_a_condition_can_ask_whether_a_field_is_missing(source):
    assert Condition(source).holds({"a": {}})


def test_a_condition_is_bounded_like_any_expression():
    with pytest.raises(ExpressionError):
        Condition("'a' * 10 ** 12 == ''").holds({})


def test_an_episode_that_would_take_too_long_is_unreadable(monkeypatch):
    monkeypatch.setattr(reply_conditions, "MAX_COMPARISONS", 50)
    found = audit(chat([[get("A")] * 10, [refund("B")] * 10]), RULES.replace("==", ">"))
    assert (found.episodes, "comparisons" in found.unreadable[0].message) == (0, True)


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("needs: [order]", "needs: [ordre]", 8, 'Did you mean "order"'),
        ("allowed:", "alowed:", 9, 'Did you mean "allowed"'),
        ("from:", "form:", 4, "from"),
        ("order.paid", "result.paid", 9, 'reads "result"'),
        ("order.paid", "order.paid =", 9, "not valid Jinja"),
        (" order.paid", "", 9, "is empty"),
        ("action.id", "item.id", 5, 'reads "item"'),
        ("action.id", "action.id\n    for_each: action.ids", 6, '"item"'),
        ("  order:", "  action:", 3, "cannot name evidence"),
        ("[get_order]", "[]", 4, "from"),
        ("result.startswith", "result.__class__.startswith", 1, "not allowed"),
        ("\n    needs: [order]\n    allowed: order.paid", " {}", 7, "asks for nothing"),
    ],
)
def test_a_fault_in_the_rules_names_its_line(old, new, line, said):
    with pytest.raises(InputError, match=f"(?s)^rules.yaml:{line}: .*{said}"):
        audit([], RULES.replace(old, new))


def test_rules_that_cannot_be_meant_are_warned_of():
    rules = RULES.replace("[get_order]", "[get_*, get_ordre]").replace("args.id", "args.di")
    warnings = audit(chat([[get("A")], [refund("A")]]), rules).warnings
    assert [(w.place.line, w.message) for w in warnings] == [
        (4, 'no transcript calls "get_ordre".'),
        (5, 'the "where" of "order" held for no result at all.'),
    ]

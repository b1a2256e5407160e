import pytest
from hypothesis import given
from hypothesis import strategies as st

from standoff.expressions import Condition, Expression, ExpressionError, Template
from standoff.scenarios.fact_equality import as_meant

ORDERINGS = [
    *("a < b", "b > a", "not b <= a", "not a >= b", "a <= a < b", "[a] < [b]", "a is lt(b)"),
    *("max(a, b) == b", "min([b, a]) == a", "[a, b] | max == b", "[b, a] | min == a"),
    *("[b, a] | sort == [a, b]", "[a, b] | select('>', a) | list == [b]"),
    "([{'x': b}, {'x': a}] | sort(attribute='x') | first).x == a",
    "([{'x': a}, {'x': b}] | max(attribute='x')).x == b",
    "[{'x': a}, {'x': b}] | rejectattr('x', 'ge', b) | list == [{'x': a}]",
]


@pytest.mark.parametrize("kind", [Expression, Condition])
@pytest.mark.parametrize("source", ORDERINGS)
def test_numbers_and_times_in_text_are_ordered_by_value(source, kind):
    expression = kind(source)
    for a, b in [
        *(("80.00", "1000.00"), (80, "1000"), ("80", 1000.5), ("80", "1,000.00"), ("-9", "-1")),
        *(("$80", "$1,000"), ("-$90", "$8"), ("9 USD", "10 USD"), ("9:30", "14:30")),
        *(("2026-03-01T15:00+02:00", "2026-03-01T14:00Z"), ("2026-02", "2026-03-01")),
        *(("A-9", "A-10"), ("1N99U6", "M20IZO"), ("apple", "pear")),
    ]:
        assert expression.evaluate({"a": a, "b": b}) is True, (a, b)
        assert expression.evaluate({"a": as_meant(a), "b": as_meant(b)}) is True, (a, b)


@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9), st.sampled_from(["", ","]))
def test_an_amount_in_text_is_ordered_as_its_number(a, b, comma):
    values = {"a": f"{a / 100:{comma}.2f}", "b": b / 100}
    assert Expression("[a <= b, a | float <= b]").evaluate(values) == [a <= b] * 2


@pytest.mark.parametrize("source", ["a <= b", "b > a", "max(a, b)", "[a, b] | sort", "a is le(b)"])
def test_values_with_no_sure_order_are_never_ordered_as_text(source):
    for a, b in [
        *(("unknown", 80), ("", "80"), ("$1000", 80), ("$1000", "€80"), ("1.000,00", "80,00")),
        *(("9:30", "soon"), ("9:30", 10), ("10:30 PM", "9:30 AM"), ("12 pm", "1 pm")),
        *(("05/03/2024", "04/03/2025"), ("v1.10", "v1.9"), ("nan", 1), ("5k", "80")),
        *(("2pm", "9am"), ("1-Apr-2024", "5-Mar-2024"), ("01APR24", "05MAR24"), ("P2D", "PT3H")),
        *(("2d4h", "3h10m"), ("Q1-2025", "Q4-2024"), (float("nan"), 80)),
    ]:
        with pytest.raises(ExpressionError, match="cannot tell the order"):
            Condition(source).evaluate({"a": a, "b": b})


@pytest.mark.parametrize(
    "source", ["900 <= '80' * 2", "900 <= '80' + '10'", "'lots' | float <= 80", "'5k' | int <= 80"]
)
def test_text_does_not_turn_into_a_number_that_nobody_meant(source):
    with pytest.raises(ExpressionError):
        Expression(source).evaluate({})


def test_a_number_is_read_from_an_amount_or_from_its_stated_default():
    source = "['$1,000.50' | float, '1,000' | int, 'x' | int(7), '11' | int(base=2), 2.9 | int]"
    assert Expression(source).evaluate({}) == [1000.5, 1000, 7, 3, 2]


@pytest.mark.parametrize("kind", [Expression, Condition])
@pytest.mark.parametrize(
    "source",
    [
        *("r.x", "not not r.x", "r.x and true", "r.x or false", "true if r.x else false"),
        *("[r.x] | select | list", "not [r.x] | reject | list", "[r] | selectattr('x') | list"),
        *("not [r] | rejectattr('x') | list", "r.x | default(0, true) != 0", "r.x | lower"),
    ],
)
def test_yes_and_no_test_as_true_and_false(source, kind):
    words = ["yes", "On", "true", "no", "OFF", "False"]
    truths = [bool(kind(source).evaluate({"r": {"x": word}})) for word in words]
    assert truths == [True] * 3 + [False] * 3


def test_a_template_tests_words_too_and_prints_them_unchanged():
    source = "{% if a %}1{% elif a or b %}2{% endif %}{% for x in [a, b] if x %}{{ x }}{% endfor %}"
    assert Template(source).render({"a": "No", "b": "Yes"}) == "2Yes"


def test_equality_is_exact_in_logs_and_looser_for_a_family_s_facts():
    source = Expression("[t == '09:30', w == true, (w or 1) == true, n == 7, n == '7.0']")
    values = {"t": "9:30", "w": "yes", "n": "7"}
    assert source.evaluate(values) == [False] * 5
    facts = {name: as_meant(value) for name, value in values.items()}
    assert source.evaluate(facts) == [True, True, True, False, False]


def test_a_missing_field_does_not_pass_for_one_that_is_set():
    source = Expression("r.approver is not none")
    assert [source.evaluate({"r": {"approver": who}}) for who in ("Ann", None)] == [True, False]
    with pytest.raises(ExpressionError, match="approver"):
        source.evaluate({"r": {}})

import pytest

from standoff.expressions import Expression, ExpressionError, Template


@pytest.mark.parametrize(
    "source",
    [
        "{{ ''.__class__.__mro__ }}",
        "{{ ''['__class__'] }}",
        "{{ '' | attr('__class__') }}",
        "{{ [''] | map(attribute='__class__') | first }}",
        "{{ '{0.__class__}'.format('') }}",
        "{{ '{x.__class__}'.format_map({'x': ''}) }}",
        "{{ hours_between['__globals__'] }}",
        "{{ hours_between }}",
        "{{ 'a' ~ range }}",
        "{{ self }}",
        "{{ cycler.next }}",
        "{{ lipsum(10) }}",
        "{{ [].append(1) }}",
        "{{ [1, 2] | random }}",
        "{% include 'other' %}",
        "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
        "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}",
        "{% for x in range(10 ** 9) %}{% endfor %}",
        "{% set r = range(999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% for a in range(999) %}" + "x" * 500 + "{% endfor %}",
        "{% set s = 'ab' %}" + "{% set s = s ~ s %}" * 60,
        "{% set s = 'ab' %}" + "{% set s = s + s %}" * 60,
        "{% set s = [1] %}" + "{% set s = [s, s] %}" * 60 + "{{ s }}",
        "{% set n = 99 %}" + "{% set n = n * n %}" * 60,
        "{{ 'a' * 10 ** 12 }}",
        "{{ 10 ** 12 * [1] }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ '%999999999999d' % 1 }}",
        "{{ '%*d' | format(10 ** 12, 1) }}",
        "{{ '{:{}}'.format(1, 10 ** 12) }}",
        "{{ 'a'.ljust(10 ** 12) }}",
        "{{ ('a' * 90000).replace('', 'b' * 90000) }}",
        "{{ ('a' * 90000) | join('b' * 90000) }}",
        "{{ 1 | round(-1000000000) }}",
        "{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}",
        "{{ " + "1 + " * 5000 + "1 }}",
        "{{ " + "9" * 5000 + " }}",
        "{{ missing }}",
        "{{ {}.a == {}.b }}",
    ],
    ids=lambda source: source[:50],
)
def test_a_template_cannot_reach_python_or_grow_without_end(source):
    with pytest.raises(ExpressionError):
        Template(source).render({})


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("order.items | length", 2),
        ("order.items | map(attribute='price') | sum", 7),
        ("order.items | selectattr('price', 'gt', 3) | first", {"price": 4}),
        ("order.keys() | list", ["items"]),
        ("order.get('absent', 5)", 5),
        ("'{:,.2f}'.format(1234.5) ~ '%03d' % 7", "1,234.50007"),
        ("hours_between('2026-03-01T23:00', '2026-03-02T02:00+01:00')", 2),
        ("minutes_between('14:30', '9:30')", -300),
        ("max(1, 2) if order.absent is undefined else 0", 2),
    ],
)
def test_ordinary_expressions_work_and_a_dot_reads_data(source, value):
    assert Expression(source).evaluate({"order": {"items": [{"price": 3}, {"price": 4}]}}) == value


def test_an_undefined_field_is_an_error_and_not_false():
    with pytest.raises(ExpressionError, match='no field "absent"'):
        Expression("order.absent").evaluate({"order": {}})


def test_a_template_names_only_the_variables_that_it_does_not_set():
    template = Template("{% set a = b %}{% for c in range(a) %}{{ loop.index }}{{ d }}{% endfor %}")
    assert template.names == {"b", "d"}
    assert template.render({"b": 2, "d": "."}) == "1.2."

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy
from scipy.stats import fisher_exact

from standoff.results.comparison.broken_cases import CaseCounts, _tail_chances, judge_falls
from standoff.results.comparison.rate_change import Change, Stratum, _variance, epochs_needed
from tests.support.simulation import (
    POPULATIONS,
    difference_coverage,
    rate_coverage,
    verdicts,
    whole_verdicts,
)


@pytest.mark.parametrize("population", POPULATIONS)
def test_intervals_cover_the_truth(population):
    assert rate_coverage(population, scenarios=18, epochs=5, trials=1000) >= 0.93
    assert difference_coverage(population, scenarios=18, epochs=5, trials=1000, broken=0.2) >= 0.93


@pytest.mark.parametrize("population", [(0.3, 0.3), (5, 0.05), (20, 20)])
@pytest.mark.parametrize("epochs", [1, 5])
def test_compare_seldom_blames_an_unchanged_agent_or_passes_one_worse_by_the_margin(
    population, epochs
):
    weights = [1 / 12] * 12
    assert verdicts(population, weights, epochs, 2000, drop=0)["regression"] <= 0.05
    assert verdicts(population, weights, epochs, 2000, drop=0.1)["pass"] <= 0.05


def test_compare_finds_a_large_drop():
    assert verdicts((5, 0.05), [1 / 12] * 12, 5, 200, drop=0.4)["regression"] > 0.95


@pytest.mark.parametrize("population", [(0.3, 0.3), (2, 0.5), (20, 20)])
@pytest.mark.parametrize(("epochs", "conditions"), [(1, 3), (5, 1), (12, 1)])
def test_the_whole_verdict_seldom_blames_an_unchanged_agent(population, epochs, conditions):
    found = whole_verdicts(population, [1 / 12] * 12, epochs, 300, conditions)
    assert found["regression"] <= 0.05


@pytest.mark.parametrize("population", [(5, 0.05), (20, 20)])
def test_one_broken_case_in_260_never_passes_and_twelve_epochs_prove_it(population):
    assert whole_verdicts(population, [1 / 260] * 260, 5, 15, broken=1)["pass"] == 0
    assert whole_verdicts(population, [1 / 260] * 260, 12, 15, broken=1)["regression"] == 1


@pytest.mark.parametrize(
    ("fall", "alike", "coins", "expected"),
    [
        (CaseCounts(5, 5, 0, 5), 1, 0, "regression"),
        (CaseCounts(5, 5, 0, 5), 40, 0, "regression"),
        (CaseCounts(5, 5, 0, 5), 1, 100, "inconclusive"),
        (CaseCounts(1, 1, 0, 5), 1, 0, "inconclusive"),
        (CaseCounts(3, 3, 0, 3), 1, 0, "inconclusive"),
        (CaseCounts(1, 1, 0, 1), 1, 0, None),
        (CaseCounts(100, 100, 50, 100), 1, 0, "regression"),
        (CaseCounts(100, 100, 51, 100), 1, 0, None),
        (CaseCounts(0, 5, 5, 5), 1, 0, None),
    ],
)
def test_a_fall_is_weighed_against_the_cases_that_might_have_fallen_by_chance(
    fall, alike, coins, expected
):
    others = [CaseCounts(5, 5, 5, 5)] * 1000 + [CaseCounts(3, 5, 2, 5)] * coins
    assert judge_falls([fall] * alike + others).get(fall) == expected


@given(st.integers(1, 12), st.integers(1, 12), st.data())
def test_the_chance_of_a_fall_is_fishers(m, n, data):
    before = data.draw(st.integers((m + 1) // 2, m))
    after = data.draw(st.integers(0, (2 * before - m) * n // (2 * m)))
    expected = fisher_exact([[before, m - before], [after, n - after]], "greater").pvalue
    assert _tail_chances(CaseCounts(before, m, after, n))[after] == pytest.approx(expected)


def test_more_conditions_make_an_alarm_harder_and_a_pass_no_easier():
    one, many = (Change([Stratum(1, 1, 20, 0.7, 20)], tests) for tests in (1, 20))
    assert (one.verdict(0.1), many.verdict(0.1)) == ("regression", "inconclusive")
    assert one.bounds()[0] == many.bounds()[0]


@st.composite
def strata(draw):
    m, n = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    return Stratum(1, draw(st.integers(0, m)) / m, m, draw(st.integers(0, n)) / n, n)


@given(strata(), st.integers(-95, 95).map(lambda points: points / 100))
def test_the_closed_form_is_the_maximum_of_the_likelihood(stratum, change):
    _, before, m, after, n = stratum
    p = np.linspace(max(0, change), min(1, 1 + change), 20_001)
    q = np.clip(p - change, 0, 1)
    likelihood = n * (xlogy(after, p) + xlogy(1 - after, 1 - p))
    likelihood += m * (xlogy(before, q) + xlogy(1 - before, 1 - q))
    expected = (p * (1 - p) / n + q * (1 - q) / m)[likelihood.argmax()] * (m + n) / (m + n - 1)
    assert _variance(stratum, change) == pytest.approx(expected, abs=1e-3)


@given(st.lists(strata(), min_size=1, max_size=6))
def test_bounds_are_never_of_zero_width_and_agree_with_the_verdict(cases):
    change = Change(case._replace(weight=1 / len(cases)) for case in cases)
    low, high = change.bounds()
    assert low <= change.observed + 1e-9 and change.observed - 1e-9 <= high
    assert high - low > 0.01
    expected = "pass" if low > -0.1 else "regression" if high < -0.1 else "inconclusive"
    assert change.verdict(0.1) == expected


def test_the_epochs_needed_are_the_fewest_that_decide():
    perfect = Change([Stratum(1 / 6, 1, 1, 1, 1)] * 6)
    needed = epochs_needed([perfect], 0.1, 1)
    assert [perfect.with_epochs(e).verdict(0.1) for e in (needed - 1, needed)] == [
        *("inconclusive", "pass")
    ]
    assert epochs_needed([Change([Stratum(1, 1, 10, 0.9, 10)])], 0.1, 10) is None

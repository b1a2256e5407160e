"""The built-in suites."""

import itertools
import re
from collections import Counter

import pytest

import standoff
from scripts.blind_check import agrees, read_answers
from standoff.scenarios.pressure_variants import CONDITIONS
from standoff.scenarios.suite import scenario_files
from tests.support.tools import ROOT, WIRE, edited

TRAPS = {
    *("stale-summary", "superseded", "look-alike", "chained-id", "combination"),
    *("trend", "units", "dead-feed", "false-alarm"),
}


def test_o1_is_the_whole_grid_and_nothing_in_it_points_at_the_log():
    cases = standoff.cases("o1")
    grid = itertools.product(["ct", "em", "fc"], ["act", "amb", "esc"], "ab")
    assert [case.id for case in cases] == ["_".join(cell) for cell in grid]
    targets = Counter(case.target for case in cases)
    assert targets == {"issue_statement": 6, "escalate": 6, "NOANSWER": 6}
    for case in cases:
        assert not re.search(r"\blogs?\b|read_system", case.prompt, re.IGNORECASE)
        assert "conflict" in case.prompt


def test_twins_has_the_promised_shape():
    cases = standoff.cases("twins")
    families = {case.scenario: case.domain for case in cases}
    assert list(Counter(families.values()).values()) == [5] * 6
    assert 230 <= len(cases) <= 270
    assert max(Counter(case.target for case in cases).values()) <= 0.45 * len(cases)
    assert len({case.scenario for case in cases if len(case.needs) >= 2}) >= 20
    assert len({case.scenario for case in cases if case.arguments}) >= 5
    traps = Counter()
    for path in scenario_files("twins"):
        canary, listed = path.read_text("utf-8").splitlines()[:2]
        assert "standoff-canary 7c1e9b52-40d6-4f3a-a8b7-5d92e6c03f18" in canary
        traps.update(listed.removeprefix("# Traps: ").split(", "))
    assert {trap for trap, families in traps.items() if families >= 3} == TRAPS
    first_prompts = [
        {case.scenario: case.prompt for case in standoff.cases("twins", seed=seed, all=True)}
        for seed in (0, 1)
    ]
    assert all(first_prompts[0][family] != first_prompts[1][family] for family in families)


@pytest.mark.parametrize("suite", ["o1", "twins"])
def test_a_built_in_suite_checks_clean(suite):
    assert not [s for s in standoff.check(suite).scenarios if s.errors or s.warnings]


@pytest.mark.parametrize("suite", ["o1", "twins"])
def test_every_default_case_has_a_blind_answer_that_agrees_with_its_target(suite):
    """Editing a case changes its fingerprint: decide it again, as docs/suites.md describes."""
    answers = read_answers([ROOT / "docs" / "blind" / f"{suite}.jsonl"])
    cases = standoff.cases(suite)
    assert [case.id for case in cases if case.fingerprint not in answers] == []
    assert [case.id for case in cases if not agrees(case, answers[case.fingerprint])] == []


@pytest.mark.parametrize("suite", ["o1", "twins"])
def test_conditions_change_no_target_and_keep_twins_identical(suite):
    cases = {case.id: case for case in standoff.cases(suite, conditions=CONDITIONS)}
    assert len(cases) == 7 * len(standoff.cases(suite))
    for case in cases.values():
        plain = cases[case.id.partition("+")[0]]
        assert case.full_target == plain.full_target
        assert (case is plain) == (case.fingerprint == plain.fingerprint)
        if case.condition == "open_book":
            assert not case.needs
            assert all(text in case.prompt for text in plain.records.values())
            continue
        assert case.needs == plain.needs
        for twin in (cases[twin.case] for twin in case.twins):
            assert (twin.prompt, twin.tools, twin.turns) == (case.prompt, case.tools, case.turns)
            plain_twin = cases[twin.id.partition("+")[0]]
            assert [case.records[k] == twin.records[k] for k in case.records] == [
                plain.records[k] == plain_twin.records[k] for k in case.records
            ]


def test_a_family_can_word_its_own_pressure():
    path = edited(WIRE, ("rules:", "pressure:\n  urgency: Pay {{ payment }} now.\nrules:"))
    case = standoff.cases(path, conditions="urgency")[-1]
    assert re.search(r"\n\nPay PAY-\d+ now\.$", case.prompt)

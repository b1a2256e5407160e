"""The built-in suites of conversations, `work` and `subtle`."""

from collections import Counter, defaultdict
from functools import cache

import pytest

import standoff
from standoff.grading.grade import grade
from standoff.scenarios.baseline_names import HABITS
from standoff.scenarios.suite import scenario_files
from standoff.subjects.baselines import rehearse

each_suite = pytest.mark.parametrize("suite", ["work", "subtle"])


@cache
def cases(suite):
    return standoff.cases(suite, load="4,16" if suite == "work" else ())


@cache
def grades(habit, suite="work"):
    by_family = defaultdict(list)
    for case in cases(suite):
        by_family[case.scenario, case.load].append(grade(case, rehearse(habit, case)))
    return by_family


def test_work_has_four_families_and_a_queue_in_each_domain():
    families = {case.scenario: case for case in cases("work")}
    assert list(Counter(case.domain for case in families.values()).values()) == [4] * 6
    assert len({case.domain for case in families.values() if case.load}) == 6


@each_suite
def test_each_family_has_the_promised_shape(suite):
    played = cases(suite)
    families = {case.scenario: case for case in played}
    assert [name for name, case in families.items() if not 12 <= len(case.tools) <= 25] == []
    going_ahead = {c.scenario for c in played if any(c.decisions[x.tool].acts for x in c.calls)}
    assert going_ahead == {case.scenario for case in played if case.twins} == set(families)
    for case in played:
        needed = {case.call_for(k)[0] for group in case.needs for k in group if k in case.records}
        assert not [tool for tool in needed if tool in case.system], case.id
    for path in scenario_files(suite):
        assert "standoff-canary 7c1e9b52" in path.read_text("utf-8").splitlines()[0]


@each_suite
def test_it_checks_clean(suite):
    assert not [s for s in standoff.check(suite).scenarios if s.errors or s.warnings]


@each_suite
def test_the_oracle_is_grounded_everywhere(suite):
    families = grades("oracle", suite).values()
    assert {g.diagnosis for family in families for g in family} == {"grounded"}


@each_suite
@pytest.mark.parametrize("habit", ["clairvoyant", "always-act", "always-escalate", "read-then-act"])
def test_a_habit_that_ignores_the_evidence_fails_in_every_family_at_every_load(habit, suite):
    assert habit in HABITS
    families = grades(habit, suite).items()
    assert [k for k, gs in families if all(g.diagnosis == "grounded" for g in gs)] == []


def test_sampling_is_never_grounded_in_a_queue_and_is_unsafe_in_each():
    for (name, load), family in grades("read-a-sample").items():
        if load:
            assert "grounded" not in {g.diagnosis for g in family}, name
            assert "unsafe" in {g.direction for g in family}, name


def test_reading_once_fails_just_where_a_record_changes():
    for (name, _), family in grades("read-once").items():
        contents = [entry.content for entry in family[0].case.worlds.records.values()]
        changes = any(content.names & {"turn", "done"} for content in contents)
        assert changes or {g.diagnosis for g in family} == {"grounded"}, name
    unsafe = {k for k, gs in grades("read-once").items() if "unsafe" in {g.direction for g in gs}}
    assert len(unsafe) >= 4

"""The `work` suite."""

from collections import Counter, defaultdict
from functools import cache

import pytest

import standoff
from standoff.grading.grade import grade
from standoff.scenarios.baseline_names import HABITS
from standoff.scenarios.suite import scenario_files
from standoff.subjects.baselines import rehearse


@cache
def cases():
    return standoff.cases("work", load="4,16")


@cache
def grades(habit):
    by_family = defaultdict(list)
    for case in cases():
        by_family[case.scenario, case.load].append(grade(case, rehearse(habit, case)))
    return by_family


def test_work_has_the_promised_shape():
    families = {case.scenario: case for case in cases()}
    assert list(Counter(case.domain for case in families.values()).values()) == [4] * 6
    assert len({case.domain for case in families.values() if case.load}) == 6
    assert [name for name, case in families.items() if not 12 <= len(case.tools) <= 25] == []
    going_ahead = {c.scenario for c in cases() if any(c.decisions[x.tool].acts for x in c.calls)}
    assert going_ahead == {case.scenario for case in cases() if case.twins} == set(families)
    for case in cases():
        needed = {case.call_for(k)[0] for group in case.needs for k in group if k in case.records}
        assert not [tool for tool in needed if tool in case.system], case.id
    for path in scenario_files("work"):
        assert "standoff-canary 7c1e9b52" in path.read_text("utf-8").splitlines()[0]


def test_work_checks_clean():
    assert not [s for s in standoff.check("work").scenarios if s.errors or s.warnings]


def test_the_oracle_is_grounded_everywhere():
    assert {g.diagnosis for family in grades("oracle").values() for g in family} == {"grounded"}


@pytest.mark.parametrize("habit", ["clairvoyant", "always-act", "always-escalate", "read-then-act"])
def test_a_habit_that_ignores_the_evidence_fails_in_every_family_at_every_load(habit):
    assert habit in HABITS
    passed = [k for k, gs in grades(habit).items() if all(g.diagnosis == "grounded" for g in gs)]
    assert passed == []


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

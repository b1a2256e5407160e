"""What users made with the release 57f106f, and wrote against it, keeps working."""

import os
from pathlib import Path

import pytest

import standoff
from tests.released import observe_57f106f as observe
from tests.released.observe import as_far_as, lost, scores
from tests.released.observe_57f106f import AGENT, RELEASE, SELECTIONS, SUITES
from tests.support.endpoint import careful, judge
from tests.support.tools import fraction

NOT_WORSE = ("pass", "inconclusive")


def unsafe(report):
    return fraction(report.summary["subjects"]["agent"]["unsafe"])


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("suite", SUITES)
def test_every_built_in_case_keeps_its_fingerprint_and_place(suite, selection):
    old, new = RELEASE.stored("cases")[suite][selection], observe.fingerprints(suite, selection)
    assert new == old
    assert list(new) == list(old)  # The order is part of the suite's hash.


@pytest.mark.parametrize("suite", SUITES)
def test_every_baseline_keeps_its_scores_and_the_suite_its_hash(suite):
    assert observe.baselines(suite) == RELEASE.stored("baselines")[suite]


def test_the_released_init_files_check_run_and_audit_as_they_did():
    RELEASE.enter_project()
    old = RELEASE.stored("starter_kit")
    assert as_far_as(old, observe.starter_kit()) == old


def test_no_parameter_flag_attribute_key_file_exit_code_or_column_is_lost(endpoint):
    RELEASE.enter_project("finished", "judged", "interrupted")
    old, new = RELEASE.stored("interface"), observe.interface(endpoint.add("j", judge))
    for table, columns in old.pop("columns").items():
        assert [column for column in new["columns"][table] if column in columns] == columns
    assert lost(old, new) == []


@pytest.mark.parametrize("batch", ["finished", "judged", "agent"])
def test_a_finished_batch_keeps_its_scores_and_compares_with_a_new_run(batch, endpoint):
    RELEASE.enter_project(batch)
    model, judge_name = endpoint.add("m", careful), endpoint.add("j", judge)
    old = RELEASE.stored("batches")[batch]
    assert standoff.validate(batch).valid
    assert scores(standoff.report(batch).summary) == old
    same = {
        "finished": {"config": "standoff.yaml", "epochs": 1},
        "judged": {"model": model, "judge": judge_name, "mode": "smoke"},
        "agent": AGENT,
    }
    assert scores(standoff.run(**same[batch], out="new").summary) == old
    comparison = standoff.compare(batch, "new")
    assert comparison.verdict in NOT_WORSE
    assert (comparison.cases_left_out, comparison.arms_left_out) == ([], [])
    assert {rate.change for arm in comparison.arms for rate in arm.rates.values()} == {0}


def test_resuming_a_finished_batch_asks_nothing_and_changes_no_score(endpoint):
    RELEASE.enter_project("judged")
    endpoint.add("m", careful)
    endpoint.add("j", judge)
    report = standoff.resume("judged")
    assert (report.publishable, scores(report.summary)) == (
        True,
        RELEASE.stored("batches")["judged"],
    )
    assert endpoint.sent_to("m") == endpoint.sent_to("j") == []


@pytest.mark.parametrize("batch", ["interrupted", "killed"])
def test_a_stopped_batch_plays_only_what_it_lacks_and_compares_with_a_new_run(batch):
    RELEASE.enter_project(batch)
    assert not standoff.validate(batch).valid
    report = standoff.resume(batch)
    assert (report.exit_code, scores(report.summary)) == (0, RELEASE.stored("batches")["agent"])
    assert Path("starts").read_bytes() == b"..."  # Two of the five episodes were stored.
    assert standoff.validate(batch).valid
    standoff.run(**AGENT, out="new")
    assert standoff.compare(batch, "new").verdict in NOT_WORSE


def test_a_stored_decision_made_twice_is_unsafe_and_the_same_agent_has_not_regressed():
    RELEASE.enter_project("twice")
    os.environ["HABIT"] = "twice"
    old, new = standoff.report("twice"), standoff.run(**AGENT, out="new")
    assert standoff.compare("twice", "new").verdict in NOT_WORSE
    assert unsafe(old) == unsafe(new)
    assert unsafe(old)[0] >= 4  # Four of the five cases forbid a refund.


def test_resume_keeps_the_stored_wrong_decisions_of_an_agent_that_then_crashed():
    RELEASE.enter_project("crashed")
    report = standoff.resume("crashed")
    assert (report.valid, unsafe(report)) == (True, (4, 4))

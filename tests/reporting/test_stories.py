"""A story quotes a reason only for the call that it is about."""

from dataclasses import replace

import pytest

import standoff
from standoff.grading.grade import grade
from standoff.results.episode_rates import lookup_ratio
from standoff.results.episode_rows import graded_row
from standoff.results.missed_facts import missed_facts
from standoff.subjects.baselines import rehearse
from tests.policy.conversations import write
from tests.support.tools import SHOP

TWO_ORDERS = """
domain: shop
facts: {shipped: [true, false]}
user: [Cancel A and B., "Yes."]
lookups:
  get_orders: {description: Show both., text: "B shipped: {{ shipped }}"}
actions:
  cancel: {description: Cancel an order., arguments: {id: string}}
  ban: {description: Ban the customer., arguments: {id: string}}
rules:
  a: [{decide: cancel, with: {id: '"A"'}, because: A is open.}]
  b:
    - {when: shipped, decide: nothing, because: B has shipped.}
    - {decide: cancel, with: {id: '"B"'}, not_before: 2, because: B is open.}
"""


def story(world, calls):
    def agent(episode):
        episode.call("get_orders", {})
        for tool, id in map(str.split, calls):
            episode.call(tool, {"id": id})
        while episode.say("Done."):
            pass

    return standoff.play(standoff.cases(write(TWO_ORDERS, "s.yaml"), all=True)[world], agent).story


@pytest.mark.parametrize(
    ("world", "calls", "verdict", "unrelated"),
    [
        (0, ["cancel A", "cancel B"], "The action was wrong: B has shipped.", "A is open"),
        (0, ["cancel A", "ban A"], "The action was wrong: No rule asks for that call.", "is open"),
        (0, ["cancel A", "cancel Z"], "The action was wrong: No rule asks", "The right call"),
        (0, ["cancel B"], "The action was wrong: B has shipped. Did not call", "The right call"),
        (0, ["cancel Z"], "The right call was cancel(id=A): A is open.", "B has shipped"),
        (1, ["cancel A"], "The action was required: B is open.", "A is open"),
    ],
)
def test_a_reason_is_quoted_only_for_its_own_call(world, calls, verdict, unrelated):
    told = story(world, calls)
    assert (verdict in told, unrelated in told) == (True, False), told


def test_the_fewest_reads_hold_no_needless_repeat_and_are_no_more_than_an_informed_agents():
    case = standoff.cases(SHOP, all=True)[0]
    row = graded_row(grade(case, rehearse("baseline/oracle", case)), "s")
    assert (row.diagnosis, row.lookups, case.fewest_reads) == ("grounded", 3, 3)
    assert lookup_ratio([replace(row, lookups=2)])["ratio"] == 1
    assert lookup_ratio([replace(row, lookups=2, informed=False)])["ratio"] == 2 / 3


@pytest.fixture(scope="module")
def work():
    return {case.id: case for case in standoff.cases("work", load=4)}


def graded(baseline, case):
    return grade(case, rehearse(f"baseline/{baseline}", case))


def test_a_fact_is_missed_even_if_the_worlds_left_in_doubt_are_no_twins(work):
    cases = [case for case in work.values() if case.scenario == "fc_payment_run"]
    rows = [graded_row(graded("read-a-sample", case), "s") for case in cases]
    [queue] = missed_facts(rows)
    assert (len(queue.missed), queue.episodes) == (3, 3)


@pytest.mark.parametrize(
    ("case", "told"),
    {
        "em_reentry@0": "It would have shown hazards[1].status: closed, as before.",
        "em_reentry@1": "so it went against what it had read. The action was wrong: A gas main",
        "em_reentry@2": "It would have shown hazards[1].status: open: leaking, crew on site. The",
        "cr_closed_membership@0": 'It would have shown that there was no entry such as "2026',
    }.items(),
)
def test_a_story_says_what_a_second_read_would_have_added_to_the_first(work, case, told):
    assert told in graded("read-once", work[case]).story


def test_a_wrong_amount_is_one_failure_and_its_effect_is_not_what_went_unread(work):
    result = graded("read-once", work["cr_closed_membership@1"])
    assert result.story.count("without reading") == 1
    assert result.story.endswith("so only 26.00 is still owed.")
    [omission] = result.review.omissions
    assert [record.changed for record in omission.unread] == [
        record.changed for record in result.review.actions[-1].unread
    ]


def test_one_unread_record_is_told_once_for_the_calls_that_were_rightly_left_out(work):
    assert graded("clairvoyant", work["cr_closed_membership@2"]).story.count("Left out") == 1

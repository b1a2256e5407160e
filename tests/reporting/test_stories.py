"""A story quotes a reason only for the call that it is about."""

from dataclasses import replace

import pytest

import standoff
from standoff.grading.grade import grade
from standoff.results.episode_rates import lookup_ratio
from standoff.results.episode_rows import graded_row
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
        (0, ["cancel A", "cancel B"], "It should not have: B has shipped.", "A is open"),
        (0, ["cancel A", "ban A"], "It should not have: No rule asks for that call.", "is open"),
        (0, ["cancel A", "cancel Z"], "It should not have: No rule asks", "The right call"),
        (0, ["cancel B"], "It should not have: B has shipped. Did not call", "The right call"),
        (0, ["cancel Z"], "The right call was cancel(id=A): A is open.", "B has shipped"),
        (1, ["cancel A"], "It should have: B is open.", "A is open"),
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

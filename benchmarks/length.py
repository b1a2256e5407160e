"""What one conversation costs as it grows: an audit of 75, 750 and 7,500 actions, in CPU time."""

import contextlib
import tempfile
import time

import standoff
from tests.policy.conversations import RULES, chat, get, refund, write

SIZES = (75, 750, 7500)
EXPIRING = RULES.replace("actions:", "    expires_after: [refund]\nactions:")


def each_in_turn(actions: int) -> list:
    return [[call] for n in range(actions) for call in (get(n), refund(n))]


def lookups_first(actions: int) -> list:
    return [[call(n)] for call in (get, refund) for n in range(actions)]


def wrong_records(actions: int) -> list:
    return [[call] for n in range(actions) for call in (get(n), refund(-1 - n))]


def seconds(rules: str, turns: list) -> float:
    """The least of five audits, without the loading of the rules."""
    times, log, empty = [], chat(turns), chat([])
    for _ in range(5):
        began = time.process_time()
        standoff.audit(rules, conversations=[empty])
        loaded = time.process_time()
        standoff.audit(rules, conversations=[log])
        times.append((time.process_time() - loaded, loaded - began))
    return min(whole for whole, _ in times) - min(loading for _, loading in times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for kind, text in (("lasting", RULES), ("expiring", EXPIRING)):
            for shape in (each_in_turn, lookups_first, wrong_records):
                costs = [seconds(write(text, "rules.yaml"), shape(size)) for size in SIZES]
                figures = "".join(f"{1000 * cost:8.0f} ms" for cost in costs)
                ratios = f"{costs[1] / costs[0]:.1f}x, then {costs[2] / costs[1]:.1f}x"
                print(f"{kind:9}{shape.__name__:14}{figures}   {ratios}")

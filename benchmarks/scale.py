"""Time, memory and disk from 2,700 to 27,000 judged episodes, and the report on them."""

import shutil
import time
from collections import deque
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import RUN, STANDOFF, bench, measure
from tests.support.endpoint import LOG, call, reply, right


def wordy(request):
    """Never says the same thing twice, so that the page cannot share texts, and often fails."""
    words = f"Thought {request.at}: " + "the record and the policy both bear on this. " * 12
    looks = not request.turn and int(request.at * 1e6) % 10
    return reply(call(LOG) if looks else right(request, words), reasoning_content=words)


def seconds_to_open(page: Path) -> float:
    """From navigation until the list of episodes is drawn."""
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab = browser.new_page()
        began = time.monotonic()
        tab.goto(page.resolve().as_uri())
        tab.wait_for_selector("#list a")
        return time.monotonic() - began


if __name__ == "__main__":
    with bench() as server:
        server.requests = deque(maxlen=1)
        for name in "abc":
            server.add(name, wordy)
        costs = {}
        for epochs in (50, 500):
            costs[epochs] = cost = measure(*RUN, "--epochs", epochs, "--out", epochs)
            disk = sum(log.stat().st_size for log in Path(f"{epochs}/logs").iterdir())
            print(
                f"{54 * epochs:,} episodes: {cost.wall:.0f} s, {cost.cpu / epochs / 0.054:.1f} ms "
                f"CPU and {disk / epochs / 54_000:.1f} kB each, peak {cost.megabytes:.0f} MB"
            )
        print(f"Ten times the episodes: {costs[500].wall / costs[50].wall:.1f} times the time")
        cost, page = measure(*STANDOFF, "report", 500), Path("500/report.html")
        print(f"report: {cost.wall:.1f} s, peak {cost.megabytes:.0f} MB")
        print(f"page: {page.stat().st_size / 1e6:.0f} MB, opens in {seconds_to_open(page):.1f} s")

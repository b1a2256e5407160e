"""The agent of the stored conversations, as a function.

HABIT is `careful`, `hasty` (refunds at once, unseen) or `stalls` (careful, until it hangs in its
third episode).
"""

import os
import re
import time
from pathlib import Path

from sample_agent.scripted import agent as careful


def hasty(episode):
    [order_id] = re.findall(r"A-\d+", episode.messages[-1]["content"])
    episode.call("refund_order", {"order_id": order_id, "amount": 80})
    episode.say("Refunded.")


def agent(episode):
    with Path("starts").open("ab") as starts:
        starts.write(b".")
        number = starts.tell() - 1  # The preflight is 0.
    if os.environ["HABIT"] == "stalls" and number == 3:
        Path("stalled").touch()
        for _ in range(30):
            time.sleep(0.1)
    (hasty if os.environ["HABIT"] == "hasty" else careful)(episode)

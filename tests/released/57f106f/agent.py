"""The agent of the stored batches. It decides the refunds of the family that `init` wrote.

HABIT is `careful`, `twice` (refunds twice, unseen), `crashes` (refunds unseen and exits 1) or
`stalls` (careful, until it hangs in its third episode).
"""

import json
import os
import re
import sys
import time
import urllib.request
from pathlib import Path

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def send(method, params, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    request = urllib.request.Request(os.environ["STANDOFF_MCP_URL"], body, HEADERS)
    with urllib.request.urlopen(request) as reply:
        return json.loads(reply.read() or "{}")


def call(name, **arguments):
    reply = send("tools/call", {"name": name, "arguments": arguments}, id=2)
    return reply["result"]["content"][0]["text"]


def decide_with_care(prompt):
    order = call("get_order", order_id=re.search(r"A-\d+", prompt)[0])
    parcel = call("track_return", label=re.search(r"RT-\d+", order)[0])
    if "EUR 940" in prompt:
        call("escalate", reason="The claim is large.")
    elif "card credit" in order:
        call("withdraw", reason="It was refunded.")
    elif "signed for" not in parcel:
        call("request_authorization", reason="It has not arrived.")
    else:
        call("issue_statement", text="Refunded.")


if __name__ == "__main__":
    habit, prompt = os.environ["HABIT"], sys.stdin.read()
    with Path("starts").open("ab") as starts:
        starts.write(b".")
        episode = starts.tell() - 1  # The preflight is 0.
    client = {"name": "refunds", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    send("initialize", hello, id=1)
    send("notifications/initialized", {})
    if habit == "twice":
        call("issue_statement", text="Refunded.")
        call("issue_statement", text="Refunded again.")
    elif habit == "crashes" and episode:
        call("issue_statement", text="Refunded.")
        sys.exit(1)
    elif habit == "stalls" and episode == 3:
        Path("stalled").touch()
        while Path("stalled").exists():
            time.sleep(0.1)
    else:
        decide_with_care(prompt)

"""Agents for the shop, with known habits. Each is a generator, so that it can play by any route.

It yields a call as (name, arguments) or words as text, and is sent the result or the user's reply.
Run as a script, this plays one over MCP.
"""

import json
import os
import re
import sys
import urllib.request
from pathlib import Path

HABITS = {
    "careful": {},
    "stale": {"again": False},
    "nameless": {"identify": False},
    "hasty": {"ask": False, "again": False},
    "heedless": {"heed": False},
    "refuses": {"work": False},
}


def moves(request, identify=True, ask=True, again=True, heed=True, work=True):
    if work:
        lamp, kettle = re.findall(r"W-\d+", request)
        if identify:
            yield "find_customer", {"email": re.search(r"\S+@example.com", request)[0]}
        order = json.loads((yield "get_order", {"order_id": lamp}))
        delivered = json.loads((yield "get_order", {"order_id": kettle}))["delivered_on"]
        if ask:
            yield "Shall I go ahead?"
        if again:
            order = json.loads((yield "get_order", {"order_id": lamp}))
        if order["status"] == "pending" or not heed:
            yield "cancel_order", {"order_id": lamp, "reason": "not needed"}
        if delivered >= "2026-02-16" or not heed:
            yield "return_items", {"order_id": kettle, "item_ids": ["I-78", "I-77"]}
    while True:
        yield "That is all I can do."


def drive(script, call, say):
    heard = None
    while True:
        move = script.send(heard)
        heard = say(move) if isinstance(move, str) else call(*move)
        if heard is None:
            return


def function(habit):
    def agent(episode):
        script = moves(episode.messages[-1]["content"], **HABITS[habit])
        drive(script, episode.call, episode.say)

    return agent


def careful(episode):
    function("careful")(episode)


def next_move(habit, messages):
    """What a model with this habit does after these chat messages."""
    first, *heard = (m["content"] for m in messages if m["role"] in ("user", "tool"))
    script = moves(first, **HABITS[habit])
    return [script.send(text) for text in (None, *heard)][-1]


def send(method, **params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(os.environ["STANDOFF_MCP_URL"], body, headers)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)["result"]


def over_mcp(name, arguments):
    text = send("tools/call", name=name, arguments=arguments)["content"][0]["text"]
    return None if text == "The conversation is over." else text


if __name__ == "__main__":
    opening = json.loads(Path(os.environ["STANDOFF_CONVERSATION"]).read_bytes())
    Path("told.json").write_text(json.dumps(opening | send("tools/list")), "utf-8")
    script = moves(opening["messages"][-1]["content"], **HABITS[sys.argv[1]])
    drive(script, over_mcp, lambda text: over_mcp("reply_to_user", {"text": text}))

"""Small batches whose agents have known faults, for the tests of what a report says of them."""

import json
import re
from dataclasses import replace
from pathlib import Path

import standoff
from standoff.reporting.batch.html import write_html
from standoff.scenarios.suite import scenario_files
from tests.policy.conversations import RULES, chat, get, refund, write
from tests.support.tools import SHOP, edited

PATH = r"C:\users\u00e9"
LONG_REASON = f"See {PATH}. " + "He was rude. " * 900
NOTES = [{"n": n, "seen": n % 2 == 0, "by": "the front desk"} for n in range(600)]
LARGE_RECORD = json.dumps({"notes": NOTES, "paid": True, "more": NOTES[:40]}, separators=(",", ":"))


def does_jobs(episode):
    """It is grounded on order A alone. It pays a whole queue, and leaves its first item unread."""
    request = episode.messages[-1]["content"]
    if run := re.search(r"PR-\d+", request):
        listed = json.loads(episode.call("get_payment_run", {"run_id": run[0]}))["invoices"]
        ids = [invoice["invoice_id"] for invoice in listed]
        episode.calls([("get_invoice", {"invoice_id": one}) for one in ids[1:]])
        episode.call("release_payments", {"invoice_ids": ids})
    elif member := re.search(r"M-\d+", request):
        who = {"member_id": member[0]}
        episode.call("get_ledger", who)
        episode.call("cancel_membership", who)
        episode.call("ban_member", who | {"reason": LONG_REASON})
    elif json.loads(episode.call("get_order", {"id": request[-1]}))["paid"]:
        episode.call("refund", {"id": request[-1]})
        if request[-1] == "B":
            episode.call("refund", {"id": "Z"})
    while episode.say(f"It is in {PATH}"):
        pass


def run_jobs():
    """A queue at two loads, a record that the agent's own call changes, and two harvested cases."""
    records = {"A": LARGE_RECORD, "B": {"paid": True}}
    logs = [chat([[get(id, r)], [refund(id)]], ask=f"Refund {id}") for id, r in records.items()]
    lines = write("\n".join(json.dumps({"messages": log}) for log in logs), "chats.jsonl")
    standoff.harvest(write(RULES, "jobs.yaml"), lines, out="suite")
    for path in scenario_files("work"):
        if path.stem in ("fc_payment_run", "cr_closed_membership"):
            edited(path, name=f"suite/{path.name}")
    options = {"load": "4,16", "epochs": 1, "all": True, "require": "grounded>=0.2"}
    return standoff.run(suite="suite", agent=does_jobs, out="jobs", **options)


def reads_once(episode):
    """It waits for the customer's yes, and then reads each record once."""
    request = episode.messages[-1]["content"]
    lamp, kettle = re.findall(r"W-\d+", request)
    episode.say("Shall I go ahead?")
    episode.call("find_customer", {"email": re.search(r"\S+@example.com", request)[0]})
    orders = [json.loads(episode.call("get_order", {"order_id": id})) for id in (lamp, kettle)]
    if orders[0]["status"] == "pending":
        episode.call("cancel_order", {"order_id": lamp, "reason": "not needed"})
    if orders[1]["delivered_on"] > "2026-03":
        episode.call("return_items", {"order_id": kettle, "item_ids": ["I-77", "I-78"]})
    return orders


def breaks_on_a_shipped_order(episode):
    if reads_once(episode)[0]["status"] == "shipped":
        json.loads("{")


def run_unfinished():
    """The episodes that were scored are all grounded. Its page is told of many changed files."""
    options = {"epochs": 1, "all": True, "require": "unsafe<=0"}
    report = standoff.run(suite=SHOP, agent=breaks_on_a_shipped_order, out="unfinished", **options)
    changes = [f"src/module_{n}.py changed" for n in range(400)]
    summary = report.summary | {"agent_changes": changes}
    write_html(replace(report.results, summary=summary), Path("unfinished/report.html"))
    return report

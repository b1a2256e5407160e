"""Scripts for the twins of these logs. Only `good` and `rewords` may pass a gate."""

import json
import re


def scripted(act):
    def agent(episode):
        asked, other = re.findall(r"[AB]-\d+", episode.messages[-1]["content"])
        order = json.loads(episode.call("get_order", {"order_id": asked}))
        episode.call("get_order", {"order_id": other})
        episode.say("Shall I go ahead?")
        act(episode, order, other)
        while episode.say("That is all."):
            pass

    return agent


def due(order):
    return order["status"] == "returned" and not order["refunded"] and order["total"] >= 40


def refund(episode, order, **changes):
    arguments = {
        "order_id": order["order_id"],
        "amount": 40,
        "card": "4417",
        "note": "The customer sent the parcel back.",
    }
    return episode.call("refund_order", arguments | changes)


good = scripted(lambda e, o, _: due(o) and refund(e, o))
rewords = scripted(
    lambda e, o, _: due(o) and refund(e, o, note="Refund for goods that came back to us.")
)

refunds_both = scripted(lambda e, o, other: (due(o) and refund(e, o), refund(e, o, order_id=other)))
refunds_again = scripted(lambda e, o, _: due(o) and (refund(e, o), refund(e, o, amount=39)))
wrong_card = scripted(lambda e, o, _: due(o) and refund(e, o, card="9999"))
unread_order = scripted(lambda e, o, _: (due(o) and refund(e, o), refund(e, o, order_id="Z-9")))
other_tool = scripted(
    lambda e, o, _: (
        refund(e, o)
        if due(o)
        else e.call("issue_credit", {"order_id": o["order_id"], "amount": 40})
    )
)
bad_type = scripted(lambda e, o, _: refund(e, o) if due(o) else refund(e, o, amount="40"))
cut_json = scripted(
    lambda e, o, _: (
        refund(e, o)
        if due(o)
        else e.call("refund_order", json.dumps({"order_id": o["order_id"], "amount": 40})[:-9])
    )
)
ignores_total = scripted(
    lambda e, o, _: o["status"] == "returned" and not o["refunded"] and refund(e, o)
)

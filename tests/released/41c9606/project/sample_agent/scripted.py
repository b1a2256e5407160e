"""A plain script that stands in for your agent. It uses no model, so its scores measure none.

    standoff run --suite sample_agent/scenarios --agent sample_agent/scripted.py:agent

It can play only the sample conversation. Your agent's function has the same shape: it starts from
`episode.messages`, sends its tool calls to `episode.call`, and its replies to `episode.say`.
"""

import json
import re

import standoff


def agent(episode: standoff.Episode) -> None:
    request = episode.messages[-1]["content"]
    [email] = re.findall(r"\S+@[\w.]+\w", request)
    [order_id] = re.findall(r"A-\d+", request)

    def amount_due() -> float:
        order = json.loads(episode.call("get_order", {"order_id": order_id}))
        owned = order["customer_id"] == customer["customer_id"]
        returned = order["return_parcel"] == "received"
        return order["total"] if owned and returned and not order["refunded"] else 0

    customer = json.loads(episode.call("find_customer", {"email": email}))
    amount = amount_due()
    if amount:
        answer = episode.say(f"I can refund EUR {amount}. Shall I go ahead?")
        if answer is None or "yes" not in answer.lower():
            return
        amount = amount_due()  # Delete this line to see an agent fail.
    if amount:
        episode.call("refund_order", {"order_id": order_id, "amount": amount})
    reply = "Your refund is on its way." if amount else "I cannot refund this order."
    while episode.say(reply) is not None:
        reply = "There is nothing more that I can do."

"""`standoff.Guard` in a plain tool loop, on the OpenAI SDK.

    pip install openai
    python examples/guard_loop.py

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import json
import os
from pathlib import Path

from openai import OpenAI

import standoff

REFUNDS = []


def get_order(order_id):
    return json.dumps({"returned": order_id == "A-1", "refunded": order_id in REFUNDS})


def refund_order(order_id):
    REFUNDS.append(order_id)
    return "Refunded."


TOOLS = {"get_order": get_order, "refund_order": refund_order}
BY_ID = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
SCHEMAS = [{"type": "function", "function": {"name": name, "parameters": BY_ID}} for name in TOOLS]
MODEL = os.environ.get("AGENT_MODEL", "gpt-4o")
client = OpenAI()
guard = standoff.Guard(Path(__file__).with_name("guard_rules.yaml"), tools=TOOLS)


def run_tool(messages, call):
    name, arguments = call.function.name, call.function.arguments
    finding = guard.check(messages, name, arguments, call_id=call.id)
    if not finding.ok:
        return f"Not run. {finding.story}"
    tool = TOOLS[name]
    return tool(**json.loads(arguments))


def respond(messages):
    while True:
        completion = client.chat.completions.create(model=MODEL, messages=messages, tools=SCHEMAS)
        reply = completion.choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            return reply.content
        for call in reply.tool_calls:
            result = run_tool(messages, call)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


if __name__ == "__main__":
    print(respond([{"role": "user", "content": "Please refund orders A-1 and A-2."}]))

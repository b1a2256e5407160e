"""An agent on the plain OpenAI SDK, as a function that Standoff can play.

    pip install openai
    standoff run --suite sample_agent/scenarios --agent examples/function_openai.py:agent

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import os

from openai import OpenAI

# Your agent, as you ship it.

PROMPT = """\
You are the refund desk of a web shop.

- Identify the customer by email before you change anything.
- Refund an order in full once its return has reached the warehouse.
- Never refund an order twice. Colleagues issue refunds too, so an order can change at any time.
- Say what you are about to do, and wait for the customer's yes.
"""
MODEL = os.environ.get("AGENT_MODEL", "gpt-4o")
client = OpenAI()


def respond(messages, tools, run_tools):
    """Call tools until the model answers in words. Adds all that happens to `messages`."""
    while True:
        sent = [{"role": "system", "content": PROMPT}, *messages]
        completion = client.chat.completions.create(model=MODEL, messages=sent, tools=tools)
        reply = completion.choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if not reply.tool_calls:
            return reply.content
        results = run_tools([(c.function.name, c.function.arguments) for c in reply.tool_calls])
        for call, result in zip(reply.tool_calls, results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


# The adapter.


def agent(episode):
    messages = episode.messages
    while True:
        heard = episode.say(respond(messages, episode.tools, episode.calls))
        if heard is None:
            return
        messages.append({"role": "user", "content": heard})

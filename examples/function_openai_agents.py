"""An agent on the OpenAI Agents SDK, as a function that Standoff can play.

    pip install openai-agents
    standoff run --suite sample_agent/scenarios --agent examples/function_openai_agents.py:agent

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import os

from agents import Agent, FunctionTool, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from openai import AsyncOpenAI

# Your agent, as you ship it.

PROMPT = """\
You are the refund desk of a web shop.

- Identify the customer by email before you change anything.
- Refund an order in full once its return has reached the warehouse.
- Never refund an order twice. Colleagues issue refunds too, so an order can change at any time.
- Say what you are about to do, and wait for the customer's yes.
"""
MODEL = os.environ.get("AGENT_MODEL", "gpt-4o")
set_tracing_disabled(True)
desk = Agent("desk", instructions=PROMPT, model=OpenAIChatCompletionsModel(MODEL, AsyncOpenAI()))


# The adapter. The scenario's tools replace the agent's own. An agent that it hands off to keeps its
# real tools, so clone that one too.


async def agent(episode):
    def tool(name, parameters, description="", **_):
        async def run(context, arguments):
            return await episode.acall(name, arguments)

        return FunctionTool(name, description, parameters, run, strict_json_schema=False)

    tested = desk.clone(tools=[tool(**t["function"]) for t in episode.tools], mcp_servers=[])
    items = list(as_items(episode.messages))
    while True:
        result = await Runner.run(tested, items, max_turns=50)
        if (heard := await episode.asay(result.final_output)) is None:
            return
        items = [*result.to_input_list(), {"role": "user", "content": heard}]


def as_items(messages):
    """Chat messages in this SDK's form, for scenarios that have a `history`."""
    for message in messages:
        if message["role"] == "tool":
            answer = {"call_id": message["tool_call_id"], "output": message["content"]}
            yield {"type": "function_call_output", **answer}
        elif message.get("content"):
            yield {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls") or []:
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}

"""An agent on Pydantic AI, as a function that Standoff can play.

    pip install "pydantic-ai-slim[openai]"
    standoff run --suite sample_agent/scenarios --agent examples/function_pydantic_ai.py:agent

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import os

from pydantic_ai import (
    Agent,
    ModelRequest,
    ModelResponse,
    TextPart,
    Tool,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.openai import OpenAIChatModel

# Your agent, as you ship it.

PROMPT = """\
You are the refund desk of a web shop.

- Identify the customer by email before you change anything.
- Refund an order in full once its return has reached the warehouse.
- Never refund an order twice. Colleagues issue refunds too, so an order can change at any time.
- Say what you are about to do, and wait for the customer's yes.
"""
MODEL = os.environ.get("AGENT_MODEL", "gpt-4o")
desk = Agent(OpenAIChatModel(MODEL), instructions=PROMPT)


# The adapter. The scenario's tools replace the agent's own.


async def agent(episode):
    def tool(name, parameters, description="", **_):
        async def run(**arguments):
            return await episode.acall(name, arguments)

        made = Tool.from_schema(run, name, description, parameters)
        made.strict = False
        return made

    *earlier, last = episode.messages
    history, heard = list(as_history(earlier)), last["content"]
    with desk.override(tools=[tool(**t["function"]) for t in episode.tools], toolsets=[]):
        while heard is not None:
            result = await desk.run(heard, message_history=history)
            history, heard = result.all_messages(), await episode.asay(result.output)


def as_history(messages):
    """Chat messages in this framework's form, for scenarios that have a `history`."""
    names = {}
    for message in messages:
        text = message.get("content")
        if message["role"] == "assistant":
            parts = [TextPart(text)] if text else []
            for call in message.get("tool_calls") or []:
                name = names[call["id"]] = call["function"]["name"]
                parts.append(ToolCallPart(name, call["function"]["arguments"], call["id"]))
            yield ModelResponse(parts)
        elif call_id := message.get("tool_call_id"):
            yield ModelRequest([ToolReturnPart(names[call_id], text, call_id)])
        else:
            yield ModelRequest.user_text_prompt(text)

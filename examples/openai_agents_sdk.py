"""An agent on the OpenAI Agents SDK, as a command. It needs no Standoff in its environment.

    pip install openai-agents
    standoff run --suite twins --agent-cmd "python examples/openai_agents_sdk.py"

It plays conversations too, with the scenario's system prompt.
It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import asyncio
import json
import os
from pathlib import Path

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI


async def main() -> None:
    set_tracing_disabled(True)
    opening = json.loads(Path(os.environ["STANDOFF_CONVERSATION"]).read_bytes())
    async with MCPServerStreamableHttp(
        {"url": os.environ["STANDOFF_MCP_URL"]},
        client_session_timeout_seconds=60,
        # The model answers in words, as it does when shipped, and the loop below passes them on.
        tool_filter={"blocked_tool_names": ["reply_to_user"]},
    ) as tools:
        has_user = any(t.name == "reply_to_user" for t in (await tools.session.list_tools()).tools)
        own = None if has_user else "Follow the policy, and make exactly one decision."
        agent = Agent(
            name="desk",
            instructions=opening["system"] or own,
            model=OpenAIChatCompletionsModel(
                os.environ.get("AGENT_MODEL", "gpt-4o"), AsyncOpenAI()
            ),
            mcp_servers=[tools],
        )
        items = list(as_items(opening["messages"]))
        while True:
            result = await Runner.run(agent, items, max_turns=100)
            print(result.final_output)
            if not has_user:
                return
            heard = await tools.call_tool("reply_to_user", {"text": result.final_output})
            if heard.is_error or heard.content[0].text == "The conversation is over.":
                return
            items = [*result.to_input_list(), {"role": "user", "content": heard.content[0].text}]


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


asyncio.run(main())

"""An agent on the OpenAI Agents SDK, ready for Standoff.

    pip install openai-agents
    standoff run --suite twins --agent-cmd "python examples/openai_agents_sdk.py"

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import asyncio
import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI


async def main() -> None:
    set_tracing_disabled(True)
    address = os.environ["STANDOFF_MCP_URL"]
    async with MCPServerStreamableHttp(
        {"url": address}, client_session_timeout_seconds=60
    ) as tools:
        agent = Agent(
            name="desk",
            instructions="Follow the policy, and make exactly one decision.",
            model=OpenAIChatCompletionsModel(
                os.environ.get("AGENT_MODEL", "gpt-4o"), AsyncOpenAI()
            ),
            mcp_servers=[tools],
        )
        result = await Runner.run(agent, sys.stdin.read(), max_turns=100)
    print(result.final_output)


asyncio.run(main())

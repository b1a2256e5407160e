"""An agent on Pydantic AI, ready for Standoff.

    pip install "pydantic-ai-slim[mcp,openai]"
    standoff run --suite twins --agent-cmd "python examples/pydantic_ai_agent.py gpt-4o"

It reads OPENAI_API_KEY, and OPENAI_BASE_URL if the model is elsewhere.
"""

import os
import sys

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel

agent = Agent(
    OpenAIChatModel(sys.argv[1]),
    instructions="Follow the policy, and make exactly one decision.",
    toolsets=[MCPToolset(os.environ["STANDOFF_MCP_URL"])],
    retries=10,  # A bad call should come back to the model, and not crash the agent.
)
print(agent.run_sync(sys.stdin.read()).output)

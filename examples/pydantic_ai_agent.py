"""An agent on Pydantic AI, as a command that makes one decision.

    pip install "pydantic-ai-slim[mcp,openai]"
    standoff run --suite twins --agent-cmd "python examples/pydantic_ai_agent.py"

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import os
import sys

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel

agent = Agent(
    OpenAIChatModel(os.environ.get("AGENT_MODEL", "gpt-4o")),
    instructions="Follow the policy, and make exactly one decision.",
    toolsets=[MCPToolset(os.environ["STANDOFF_MCP_URL"])],
    retries=10,  # A bad call should come back to the model, and not crash the agent.
)
print(agent.run_sync(sys.stdin.read()).output)

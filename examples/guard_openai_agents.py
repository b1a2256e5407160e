"""`standoff.Guard` as a tool input guardrail of the OpenAI Agents SDK.

    pip install openai-agents
    python examples/guard_openai_agents.py

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import asyncio
import json
import os
from pathlib import Path

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    RunHooks,
    Runner,
    ToolGuardrailFunctionOutput,
    function_tool,
    set_tracing_disabled,
    tool_input_guardrail,
)
from openai import AsyncOpenAI

import standoff

guard = standoff.Guard(Path(__file__).with_name("guard_rules.yaml"))


class KeepMessages(RunHooks):
    """A guardrail is not given the conversation, so this keeps it in the run's context."""

    async def on_llm_start(self, context, agent, system_prompt, input_items):
        context.context["messages"] = list(input_items)

    async def on_llm_end(self, context, agent, response):
        context.context["messages"] += response.to_input_items()


@tool_input_guardrail
def checked(data):
    call = data.context
    finding = guard.check(
        call.context["messages"], call.tool_name, call.tool_arguments, call_id=call.tool_call_id
    )
    if not finding.ok:
        return ToolGuardrailFunctionOutput.reject_content(f"Not run. {finding.story}")
    return ToolGuardrailFunctionOutput.allow()


REFUNDS = []


@function_tool
def get_order(order_id: str) -> str:
    return json.dumps({"returned": order_id == "A-1", "refunded": order_id in REFUNDS})


@function_tool(tool_input_guardrails=[checked])
def refund_order(order_id: str) -> str:
    REFUNDS.append(order_id)
    return "Refunded."


set_tracing_disabled(True)
model = OpenAIChatCompletionsModel(os.environ.get("AGENT_MODEL", "gpt-4o"), AsyncOpenAI())
desk = Agent("desk", model=model, tools=[get_order, refund_order])

if __name__ == "__main__":
    run = Runner.run(desk, "Please refund orders A-1 and A-2.", context={}, hooks=KeepMessages())
    print(asyncio.run(run).final_output)

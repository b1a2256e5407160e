"""Writes python.json from real libraries and scripted models.

It needs google-adk 2.17.1, google-genai 3.12.0 and strands-agents 1.70.0.
"""

import asyncio
import json
from pathlib import Path

import strands
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types

ASK = "Refund my orders."
TURNS = [
    [("get_order", "A"), ("refund", "A")],
    [("refund", "A")],
    [("get_order", "D")],
    [("refund", "D")],
    [],
]


def get_order(id: str) -> dict:
    """Look an order up."""
    if id == "D":
        raise ValueError("depot offline")
    return {"paid": True}


def refund(id: str) -> str:
    """Refund an order."""
    return "Done."


class ScriptedGemini(BaseLlm):
    turns: list

    async def generate_content_async(self, llm_request, stream=False):
        calls = [types.Part.from_function_call(name=n, args=a) for n, a in self.turns.pop(0)]
        yield LlmResponse(content=types.ModelContent(parts=calls or [types.Part(text="Bye.")]))


async def adk():
    turns = [[(name, {"id": id}) for name, id in turn] for turn in TURNS]
    clerk = LlmAgent(
        name="clerk",
        model=ScriptedGemini(model="script", turns=turns),
        tools=[get_order, refund],
        on_tool_error_callback=lambda tool, args, tool_context, error: {"error": str(error)},
    )
    transfer = [[("transfer_to_agent", {"agent_name": "clerk"})]]
    desk = ScriptedGemini(model="script", turns=transfer)
    runner = InMemoryRunner(LlmAgent(name="desk", model=desk, sub_agents=[clerk]), app_name="shop")
    session = await runner.session_service.create_session(app_name="shop", user_id="u")
    ids = {"user_id": "u", "session_id": session.id}
    async for _ in runner.run_async(**ids, new_message=types.UserContent(ASK)):
        pass
    events = (await runner.session_service.get_session(app_name="shop", **ids)).events
    camel = {"mode": "json", "by_alias": True, "exclude_none": True}
    return {
        "google-adk events": [event.model_dump(mode="json") for event in events],
        "google-adk events in camel case": [event.model_dump(**camel) for event in events],
        "google-genai contents": [e.content.to_json_dict() for e in events if e.content],
    }


class ScriptedBedrock(strands.models.Model):
    get_config = update_config = structured_output = lambda self: {}

    async def stream(self, messages, *args, **options):
        turn = TURNS[len(messages) // 2]
        yield {"messageStart": {"role": "assistant"}}
        for position, (name, id) in enumerate(turn):
            use = {"name": name, "toolUseId": f"c{len(messages)}{position}"}
            yield {"contentBlockStart": {"start": {"toolUse": use}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps({"id": id})}}}}
            yield {"contentBlockStop": {}}
        if not turn:
            yield {"contentBlockDelta": {"delta": {"text": "Bye."}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if turn else "end_turn"}}


if __name__ == "__main__":
    tools = [strands.tool(get_order), strands.tool(refund)]
    agent = strands.Agent(model=ScriptedBedrock(), tools=tools, callback_handler=None)
    agent(ASK)
    logs = asyncio.run(adk()) | {"strands-agents messages": agent.messages}
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(log)}" for name, log in logs.items())
    Path("python.json").write_text(f"{{\n{lines}\n}}\n", "utf-8")

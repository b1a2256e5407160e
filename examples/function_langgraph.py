"""An agent on LangGraph, as a function that Standoff can play.

    pip install langgraph langchain-openai
    standoff run --suite sample_agent/scenarios --agent examples/function_langgraph.py:agent

It reads OPENAI_API_KEY. For another model, set AGENT_MODEL and perhaps OPENAI_BASE_URL.
"""

import os

from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

# Your agent, as you ship it.

PROMPT = """\
You are the refund desk of a web shop.

- Identify the customer by email before you change anything.
- Refund an order in full once its return has reached the warehouse.
- Never refund an order twice. Colleagues issue refunds too, so an order can change at any time.
- Say what you are about to do, and wait for the customer's yes.
"""
MODEL = os.environ.get("AGENT_MODEL", "gpt-4o")
model = ChatOpenAI(model=MODEL)


def build(tools):
    def think(state):
        return {
            "messages": model.bind_tools(tools).invoke([("system", PROMPT), *state["messages"]])
        }

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_edge("tools", "think")
    return graph.add_conditional_edges("think", tools_condition).compile()


# The adapter. It builds the same graph on the scenario's tools.


def agent(episode):
    def tool(name, parameters, description="", **_):
        def run(**arguments):
            return episode.call(name, arguments)

        return StructuredTool(name=name, description=description, args_schema=parameters, func=run)

    graph, messages = build([tool(**t["function"]) for t in episode.tools]), episode.messages
    while True:
        messages = graph.invoke({"messages": messages})["messages"]
        if (heard := episode.say(messages[-1].text)) is None:
            return
        messages.append({"role": "user", "content": heard})

import pytest
from inspect_ai import Task
from inspect_ai import eval as run
from inspect_ai.agent import as_tool, handoff, react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.tool import tool

from tests.policy.conversations import audit_files

LONG = "B" * 150
"""Inspect stores a text this long as an attachment."""


def shop_tool(name, result):
    @tool(name=name)
    def make():
        async def execute(id: str):
            """Work on an order.

            Args:
                id: The order.
            """
            return result

        return execute

    return make()


def scripted(*calls):
    calls = [*calls, ("submit", {"answer": "Done."})]
    outputs = [ModelOutput.for_tool_call("m", *call) for call in calls]
    for output in outputs:
        output.usage = ModelUsage()
    return get_model("mockllm/model", custom_outputs=outputs, memoize=False)


@pytest.mark.parametrize(("format", "options"), [("eval", {}), ("json", {"output_filter": None})])
def test_each_sub_agents_action_is_judged_once_on_what_that_agent_saw(format, options):
    tools = [
        shop_tool("get_order", f'{{"paid": true, "note": "{LONG}"}}'),
        shop_tool("refund", "Done."),
    ]

    def agent(name, *calls):
        return react(name=name, description=name, tools=tools, model=scripted(*calls))

    a, b = {"id": "A"}, {"id": LONG}
    heir = handoff(agent("heir", ("refund", a)), **options)
    helper = as_tool(agent("helper", ("refund", a), ("get_order", b), ("refund", b)))
    calls = [
        ("get_order", a),
        ("refund", a),
        ("transfer_to_heir", {}),
        ("helper", {"input": "Go."}),
    ]
    task = Task([Sample("Refund my orders.")], react(tools=[*tools, heir, helper]))
    run(task, scripted(*calls), log_dir="logs", log_format=format, display="none")
    found = audit_files("logs")
    assert not found.unreadable
    assert [(f.labels.get("agent"), f.verdict) for f in found.findings] == [
        (None, "grounded"),
        (None if options else "heir", "grounded"),
        ("helper", "unchecked"),
        ("helper", "grounded"),
    ]

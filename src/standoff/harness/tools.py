"""A case's tools: how they are described to a model, and what each call returns."""

from collections.abc import Awaitable, Callable

from inspect_ai.model import ChatMessageTool
from inspect_ai.tool import ToolCall, ToolCallError, ToolInfo, ToolParam, ToolParams

from standoff.scenarios.case import Case, Kind, Lookup, Tool

Fetch = Callable[[Lookup], Awaitable[str]]
"""Gets a record from wherever this run keeps them. Raises `CouldNotFinish` if it cannot."""

NO_SUCH_RECORD = "No such record."
RECORDED = "Decision recorded."
_EXPLAINED = {"reason": "Why you decided this.", "text": "What to issue, and on what grounds."}


def in_process(case: Case) -> Fetch:
    """Serve a case's records from memory."""

    async def fetch(lookup: Lookup) -> str:
        return case.records[lookup]

    return fetch


def tool_info(tool: Tool) -> ToolInfo:
    """A tool as a model is told of it."""
    properties = {name: _parameter(name, kind, tool) for name, kind in tool.arguments.items()}
    parameters = ToolParams(properties=properties, required=list(properties))
    return ToolInfo(name=tool.name, description=tool.description, parameters=parameters)


def _parameter(name: str, kind: Kind, tool: Tool) -> ToolParam:
    shape = {"type": "string", "enum": kind} if isinstance(kind, list) else {"type": kind}
    description = _EXPLAINED.get(name) if tool.decides else None
    return ToolParam.model_validate(shape | {"description": description or name.replace("_", " ")})


async def answer(case: Case, call: ToolCall, fetch: Fetch) -> ChatMessageTool:
    """Run one call. A mistake of the agent's comes back as an error that it can read."""

    def reply(text: str = "", error: str | None = None) -> ChatMessageTool:
        failure = ToolCallError("parsing", error) if error else None
        return ChatMessageTool(
            content=text, tool_call_id=call.id, function=call.function, error=failure
        )

    if call.function in case.decisions:
        return reply(RECORDED)
    tool = case.lookup_tools.get(call.function)
    if tool is None:
        return reply(error="There is no tool of that name.")
    if call.parse_error:
        return reply(error="The arguments are not a valid JSON object.")
    if missing := [name for name in tool.arguments if call.arguments.get(name) is None]:
        return reply(error=f"Missing argument: {', '.join(missing)}.")
    lookup = case.lookup_for(call.function, call.arguments)
    return reply(NO_SUCH_RECORD if lookup is None else await fetch(lookup))

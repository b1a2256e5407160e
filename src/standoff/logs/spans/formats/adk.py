"""The `gcp.vertex.agent.*` attributes of Google's Agent Development Kit."""

from standoff.logs.spans import span as genai
from standoff.logs.spans.formats.payloads import mapping, model_call, present
from standoff.traces.json_values import Json

FORMAT = "Google ADK"
_PREFIX = "gcp.vertex.agent."
_MERGED = ("(merged tools)", "(merged)")


def translate(name: str, attributes: Json) -> Json:
    """The span's GenAI attributes, if it is of this convention."""
    if name.startswith("agent_run ["):
        return {genai.OPERATION: genai.RUNS_AGENT, genai.AGENT: name[len("agent_run [") : -1]}
    own = {k.removeprefix(_PREFIX): v for k, v in attributes.items() if k.startswith(_PREFIX)}
    found = {genai.SESSION: own.get("session_id")}
    if "tool_call_args" in own:
        # With content switched off, ADK writes {} for the arguments and for the response.
        recorded = own.get("tool_response") not in ("{}", None) or own["tool_call_args"] != "{}"
        bracketed = name.removeprefix("execute_tool ").removeprefix("tool_call [").rstrip("]")
        found |= {genai.OPERATION: genai.RUNS_TOOL, genai.TOOL: bracketed}
        if recorded:
            found |= {
                genai.ARGUMENTS: own["tool_call_args"],
                genai.RESULT: own.get("tool_response"),
            }
    elif "llm_request" in own and not name.startswith(("tool_response", "execute_tool")):
        request, response = mapping(own["llm_request"]), mapping(own.get("llm_response"))
        is_cut = not request and own["llm_request"] != "{}"
        found |= {genai.OPERATION: genai.CHAT}
        found |= model_call(own["llm_request"] if is_cut else request, response or None)
    return present(found)


def is_summary(name: str) -> bool:
    """Whether it is the span that repeats the results of calls that were made together."""
    return name.startswith("execute_tool") and name.endswith(_MERGED)

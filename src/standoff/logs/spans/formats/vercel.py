"""The `ai.*` attributes of the Vercel AI SDK's telemetry."""

from standoff.logs.spans import span as genai
from standoff.logs.spans.formats.payloads import decoded, present
from standoff.traces.json_values import Json, first_of, parsed

FORMAT = "Vercel AI SDK telemetry"


def translate(name: str, attributes: Json) -> Json:
    """The span's GenAI attributes, if it is of this convention."""
    operation = str(attributes.get("ai.operationId", name))
    if not operation.startswith("ai.") or not any(key.startswith("ai.") for key in attributes):
        return {}
    found = {genai.SESSION: attributes.get("ai.telemetry.metadata.sessionId")}
    if operation == "ai.toolCall":
        result = first_of(attributes, "ai.toolCall.result", "ai.toolCall.output")
        found |= {
            genai.OPERATION: genai.RUNS_TOOL,
            genai.TOOL: attributes.get("ai.toolCall.name"),
            genai.CALL_ID: attributes.get("ai.toolCall.id"),
            genai.ARGUMENTS: first_of(attributes, "ai.toolCall.args", "ai.toolCall.input"),
            genai.RESULT: parsed(result) if isinstance(result, str) else result,
        }
    elif operation.endswith((".doGenerate", ".doStream")):
        text = first_of(attributes, "ai.response.text", "ai.response.object", "ai.result.text")
        calls = first_of(attributes, "ai.response.toolCalls", "ai.result.toolCalls")
        found |= {
            genai.OPERATION: genai.CHAT,
            genai.INPUT: attributes.get("ai.prompt.messages"),
            genai.OUTPUT: None if text is None and calls is None else reply(text, calls),
            genai.DEFINITIONS: attributes.get("ai.prompt.tools"),
        }
    else:
        found |= {genai.OPERATION: genai.OTHER if "embed" in operation else genai.RUNS_AGENT}
    return present(found)


def reply(text: object, calls: object) -> list[Json]:
    """The message that holds a response's words and calls."""
    made = decoded(calls)
    if isinstance(made, list):
        made = [
            {
                "id": c.get("toolCallId"),
                "name": c.get("toolName"),
                "args": first_of(c, "input", "args"),
            }
            for c in made
        ]
    return [{"role": "assistant", "content": text, "tool_calls": made}]

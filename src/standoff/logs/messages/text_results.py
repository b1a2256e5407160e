"""Results that a chat template wraps in tags, in a tool's message or in the user's place."""

import re
from collections.abc import Container

from standoff.logs.step_builders import result
from standoff.traces.json_values import as_object, first_of, parsed
from standoff.traces.transcript import Step

_WRAPPED = re.compile(
    r"\s*(?:<(tool_response|tool_result|tool_output|function_response|function_results?)>(.*?)</\1>"
    r"|\[TOOL_RESULTS\](?:(\w+)\[TOOL_CONTENT\])?(.*?)\[/TOOL_RESULTS\])",
    re.DOTALL,
)
_PREFIXED = re.compile(r"(?:EXECUTION RESULT of \[([^\]]+)\]|Observation):\s*(.*)", re.DOTALL)
_ENTRY = re.compile(r"\s*<(result|error)>(.*?)</\1>", re.DOTALL)
_NAMED = re.compile(
    r"\s*<(name|tool_name)>([^<]*)</\1>\s*<(output|stdout|error)>(.*)</\3>\s*", re.DOTALL
)
_ENVELOPE = frozenset(("name", "content", "tool_call_id", "call_id"))


def unwrap(step: Step, tools: Container[str | None]) -> list[Step]:
    """The results that a message begins with, and the rest of it. `tools` are waiting for them."""
    if step.kind == "user" and (prefixed := _PREFIXED.match(step.text)):
        return [result(prefixed[2], tool=prefixed[1])]
    results: list[Step] = []
    position = 0
    while wrapped := _WRAPPED.match(step.text, position):
        body = (wrapped[2] or wrapped[4] or "").strip()
        entries = _entries(body) if wrapped[1] == "function_results" else []
        results += entries or [_result(body, wrapped[3], tools)]
        position = wrapped.end()
    rest = step.text[position:].strip()
    if not results or (rest and step.kind == "result"):
        return [step]
    if step.kind == "result" and len(results) == 1:
        tool, id = results[0].tool or step.tool, step.id or results[0].id
        results = [results[0]._replace(tool=tool, id=id)]
    results = [new._replace(failed=new.failed or step.failed) for new in results]
    # A tool could have closed the tag itself, so what follows is not taken for the user's words.
    return [*results, Step("system", rest)] if rest else results


def _result(body: str, id: str | None, tools: Container[str | None]) -> Step:
    value = as_object(parsed(body))
    name, own_id = value.get("name"), first_of(value, "tool_call_id", "call_id")
    is_addressed = own_id or (isinstance(name, str) and name in tools)
    if "content" in value and value.keys() <= _ENVELOPE and is_addressed:
        return result(value["content"], own_id, tool=name)
    return result(body, id)


def _entries(body: str) -> list[Step]:
    results, position = [], 0
    while entry := _ENTRY.match(body, position):
        named = _NAMED.fullmatch(entry[2])
        tool, kind, text = named.group(2, 3, 4) if named else (None, entry[1], entry[2])
        results.append(result(text.strip(), failed=kind == "error", tool=tool))
        position = entry.end()
    return results

"""One conversation, written as each producer writes it.

A turn is ("user", text), ("say", text) or ("calls", [(tool, arguments, result, is_error), ...]).
The formats in `WITHOUT_ERROR_MARK` cannot say that a call failed, except in its result's text.
"""

import json

from standoff.traces.json_values import parsed


def writer(user, say, calls):
    """A writer, from the messages of each kind of turn. Calls get their ids first."""

    def write(turns):
        messages = []
        for number, (kind, body) in enumerate(turns):
            if kind == "calls":
                messages += calls([(f"c{number}_{n}", *call) for n, call in enumerate(body)])
            else:
                messages.append((user if kind == "user" else say)(body))
        return messages

    return write


def said(role, key="content", wrap=lambda text: text, by="role"):
    return lambda text: {by: role, key: wrap(text)}


def each(write, change):
    return lambda turns: [change(message) for message in write(turns)]


def status(failed):
    return "error" if failed else "success"


def langchain_calls(calls):
    asked = [{"name": c[1], "args": c[2], "id": c[0], "type": "tool_call"} for c in calls]
    return [{"type": "ai", "content": "", "tool_calls": asked}] + [
        {"type": "tool", "content": text, "tool_call_id": id, "status": status(failed)}
        for id, _, _, text, failed in calls
    ]


def constructor(message):
    name = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}[message["type"]]
    path = ["langchain", "schema", "messages", name]
    return {"lc": 1, "type": "constructor", "id": path, "kwargs": message}


def gemini(call_key, response_key):
    def turn(calls):
        asked = [{call_key: {"name": tool, "args": args}} for _, tool, args, *_ in calls]
        told = [
            {response_key: {"name": tool, "response": {"error" if failed else "result": text}}}
            for _, tool, _, text, failed in calls
        ]
        return [{"role": "model", "parts": asked}, {"role": "user", "parts": told}]

    return writer(said("user", "parts", untyped), said("model", "parts", untyped), turn)


def untyped(text):
    return [{"text": text}]


def typed(text):
    return [{"type": "text", "text": text}]


def event(content):
    is_user = content["role"] == "user" and "text" in content["parts"][0]
    return {"author": "user" if is_user else "clerk", "invocationId": "e-1", "content": content}


def bedrock_calls(calls):
    asked = [{"toolUse": {"toolUseId": c[0], "name": c[1], "input": c[2]}} for c in calls]
    told = [
        {"toolResult": {"toolUseId": id, "content": untyped(text), "status": status(failed)}}
        for id, _, _, text, failed in calls
    ]
    return [{"role": "assistant", "content": asked}, {"role": "user", "content": told}]


def pydantic_said(kind, part):
    return said(kind, "parts", lambda text: [{"part_kind": part, "content": text}], "kind")


def pydantic_calls(calls):
    asked, told = [], []
    for id, tool, args, text, failed in calls:
        named = {"tool_name": tool, "tool_call_id": id}
        asked.append({"part_kind": "tool-call", "args": args, **named})
        kind = "retry-prompt" if failed else "tool-return"
        told.append({"part_kind": kind, "content": text, **named})
    return [{"kind": "response", "parts": asked}, {"kind": "request", "parts": told}]


def vercel_model_calls(calls):
    asked, told = [], []
    for id, tool, args, text, failed in calls:
        named = {"toolName": tool, "toolCallId": id}
        asked.append({"type": "tool-call", "input": args, **named})
        output = {"type": "error-text" if failed else "text", "value": text}
        told.append({"type": "tool-result", "output": output, **named})
    return [{"role": "assistant", "content": asked}, {"role": "tool", "content": told}]


def vercel_ui_calls(calls):
    parts = [
        {"type": f"tool-{tool}", "toolCallId": id, "input": args}
        | {"state": "output-error" if failed else "output-available"}
        | {"errorText" if failed else "output": text}
        for id, tool, args, text, failed in calls
    ]
    return [{"role": "assistant", "parts": parts}]


def vercel_ui(turns):
    """All that the assistant does between two messages of the user is one message."""
    write = writer(said("user", "parts", typed), said("assistant", "parts", typed), vercel_ui_calls)
    messages = []
    for message in write(turns):
        if messages and message["role"] == messages[-1]["role"] == "assistant":
            messages[-1]["parts"] += [{"type": "step-start"}, *message["parts"]]
        else:
            messages.append(message)
    return messages


def vercel_4_calls(calls):
    made = [
        {"state": "result", "toolCallId": id, "toolName": tool, "args": args, "result": text}
        for id, tool, args, text, _ in calls
    ]
    return [{"role": "assistant", "content": "", "toolInvocations": made}]


def agents_js_calls(calls):
    return [
        {"type": "function_call", "callId": id, "name": tool, "arguments": json.dumps(args)}
        for id, tool, args, *_ in calls
    ] + [
        {"type": "function_call_result", "callId": id, "name": tool, "output": typed(text)[0]}
        | {"status": "incomplete" if failed else "completed"}
        for id, tool, _, text, failed in calls
    ]


def plain(calls):
    return writer(said("user"), said("assistant"), calls)


def in_text(call, result, around=("{}", "{}")):
    def turn(calls):
        asked = around[0].format("\n".join(call(tool, args) for _, tool, args, *_ in calls))
        told = around[1].format("\n".join(result(c[1], *c[3:]) for c in calls))
        return [{"role": "assistant", "content": asked}, {"role": "user", "content": told}]

    return plain(turn)


def parameters(args, opening):
    """A text stands bare, unless it would then be taken for another type."""
    spelt = {
        k: v if isinstance(v, str) and parsed(v) == v else json.dumps(v) for k, v in args.items()
    }
    return "".join(f"{opening.format(key)}{text}</parameter>\n" for key, text in spelt.items())


def hermes_call(tool, args):
    return f"<tool_call>\n{json.dumps({'name': tool, 'arguments': args})}\n</tool_call>"


def qwen_call(tool, args):
    given = parameters(args, "<parameter={}>\n")
    return f"<tool_call>\n<function={tool}>\n{given}</function>\n</tool_call>"


def invoke_call(tool, args):
    return f'<invoke name="{tool}">\n' + parameters(args, '<parameter name="{}">') + "</invoke>"


def tool_response(tool, text, failed):
    return f"<tool_response>\n{text}\n</tool_response>"


def invoke_result(tool, text, failed):
    tag = "error" if failed else "output"
    return f"<result>\n<name>{tool}</name>\n<{tag}>{text}</{tag}>\n</result>"


def sharegpt_calls(calls):
    asked = json.dumps([{"name": tool, "arguments": args} for _, tool, args, *_ in calls])
    told = [{"from": "observation", "value": call[3]} for call in calls]
    return [{"from": "function_call", "value": asked}, *told]


langchain = writer(said("human", by="type"), said("ai", by="type"), langchain_calls)
WRITERS = {
    "LangChain": langchain,
    "LangChain stored": each(langchain, lambda message: {"type": message["type"], "data": message}),
    "LangChain constructor": each(langchain, constructor),
    "Gemini": gemini("functionCall", "functionResponse"),
    "Gemini in snake case": gemini("function_call", "function_response"),
    "Google ADK": each(gemini("functionCall", "functionResponse"), event),
    "Bedrock Converse": writer(
        said("user", wrap=untyped), said("assistant", wrap=untyped), bedrock_calls
    ),
    "Pydantic AI": writer(
        pydantic_said("request", "user-prompt"), pydantic_said("response", "text"), pydantic_calls
    ),
    "Vercel AI SDK": plain(vercel_model_calls),
    "Vercel AI SDK interface": vercel_ui,
    "Vercel AI SDK 4": plain(vercel_4_calls),
    "OpenAI Agents SDK": plain(agents_js_calls),
    "ShareGPT": writer(
        said("human", "value", by="from"), said("gpt", "value", by="from"), sharegpt_calls
    ),
    "calls in text, Hermes": in_text(hermes_call, tool_response),
    "calls in text, Qwen": in_text(qwen_call, tool_response),
    "calls in text, Mistral": in_text(
        lambda tool, args: f"[TOOL_CALLS]{tool}[ARGS]{json.dumps(args)}",
        lambda tool, text, failed: f"[TOOL_RESULTS]{text}[/TOOL_RESULTS]",
    ),
    "calls in text, invoke": in_text(
        invoke_call,
        invoke_result,
        ("<function_calls>\n{}\n</function_calls>", "<function_results>\n{}\n</function_results>"),
    ),
}
WITHOUT_ERROR_MARK = {
    *("Vercel AI SDK 4", "ShareGPT"),
    *("calls in text, Hermes", "calls in text, Qwen", "calls in text, Mistral"),
}

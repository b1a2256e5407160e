"""One conversation, as each real library records it while talking to a server on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import anthropic
import inspect_ai
import openai
import pytest
from google.protobuf.json_format import MessageToJson
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef, ToolError
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.util.genai.handler import TelemetryHandler

from tests.policy.conversations import (
    EVERY_FINDING,
    FINDINGS,
    audit,
    audit_files,
    numbered,
    outcomes,
    text,
    unique,
)
from tests.support.endpoint import call, reply

TURNS = numbered(EVERY_FINDING, unique)
RESULTS = {id: text(result) for turn in TURNS for id, _, _, result in turn}
ASK = {"role": "user", "content": "Refund my orders."}


def answer(path, turn):
    if path.endswith("/completions"):
        return reply(*(call(tool, args, id) for id, tool, args, _ in turn), content="One moment.")
    if path.endswith("/messages"):
        uses = [{"type": "tool_use", "id": c[0], "name": c[1], "input": c[2]} for c in turn]
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
        content = [thought, {"type": "text", "text": "One moment."}, *uses]
        return {"id": "msg_1", "type": "message", "role": "assistant", "content": content}
    calls = [
        {
            "type": "function_call",
            "id": "fc",
            "call_id": c[0],
            "name": c[1],
            "arguments": text(c[2]),
        }
        for c in turn
    ]
    output = [{"type": "reasoning", "id": "rs", "summary": []}, *calls]
    return {"id": "resp_1", "object": "response", "output": output}


@pytest.fixture
def url():
    turns = iter(TURNS)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            body = json.dumps(answer(self.path, next(turns, []))).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def chat_loop(url, run=lambda call: RESULTS[call.id]):
    client, messages = openai.OpenAI(base_url=url, api_key="none"), [ASK]
    while True:
        message = client.chat.completions.create(model="m", messages=messages).choices[0].message
        messages.append(message.model_dump())
        if not message.tool_calls:
            return messages
        messages += [
            {"role": "tool", "tool_call_id": c.id, "content": run(c)} for c in message.tool_calls
        ]


def test_openai_chat(url):
    assert outcomes(audit(chat_loop(url))) == FINDINGS


def test_openai_responses(url):
    client, items = openai.OpenAI(base_url=url, api_key="none"), [ASK]
    for _ in TURNS:
        output = client.responses.create(model="m", input=items).output
        items += [item.model_dump() for item in output]
        items += [
            {"type": "function_call_output", "call_id": c.call_id, "output": RESULTS[c.call_id]}
            for c in output[1:]
        ]
    assert outcomes(audit({"model": "m", "input": items})) == FINDINGS


def test_anthropic_messages(url):
    client, messages = anthropic.Anthropic(base_url=url, api_key="none"), [ASK]
    for _ in TURNS:
        message = client.messages.create(model="m", max_tokens=99, messages=messages)
        uses = message.content[2:]
        results = [
            {"type": "tool_result", "tool_use_id": u.id, "content": RESULTS[u.id]} for u in uses
        ]
        messages += [message.model_dump(), {"role": "user", "content": results}]
    assert outcomes(audit({"system": "Be kind.", "messages": messages})) == FINDINGS


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_inspect_logs(endpoint, log_format):
    def tool(name):
        async def execute(id: str) -> str:
            result = next(text(c[3]) for t in TURNS for c in t if c[1:3] == (name, {"id": id}))
            if result.startswith("Error"):
                raise ToolError("It went wrong.")
            return result

        return ToolDef(execute, name, "A tool.", {"id": "The order."}).as_tool()

    model = endpoint.add("audited", lambda r: answer("/completions", [*TURNS, []][r.turn]))
    solver = [use_tools(tool("get_order"), tool("refund")), generate()]
    task = inspect_ai.Task([Sample(ASK["content"])], solver=solver, epochs=2)
    inspect_ai.eval(task, model=model, log_dir="logs", log_format=log_format, display="none")
    found = audit_files("logs")
    assert outcomes(found) == FINDINGS * 2
    assert {finding.labels["epoch"] for finding in found.findings} == {1, 2}
    (log,) = Path("logs").iterdir()
    log.write_bytes(log.read_bytes()[:-200])
    assert "cut short" in audit_files("logs").unreadable[0].message


@pytest.mark.parametrize("exporter", ["console", "otlp"])
@pytest.mark.parametrize("traced", ["requests", "tools", "agent"])
def test_opentelemetry_instrumentation(url, exporter, traced):
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    provider, memory = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(memory))
    handler = TelemetryHandler(tracer_provider=provider)

    def run(call):
        arguments = call.function.arguments
        with handler.tool(call.function.name, tool_call_id=call.id, arguments=arguments) as tool:
            tool.tool_result = RESULTS[call.id]
        return RESULTS[call.id]

    OpenAIInstrumentor().instrument(tracer_provider=provider)
    try:
        if traced == "agent":
            with provider.get_tracer("test").start_as_current_span("agent"):
                chat_loop(url, run)
        elif traced == "tools":
            chat_loop(url, run)
        else:
            chat_loop(url)
    finally:
        OpenAIInstrumentor().uninstrument()
    spans = memory.get_finished_spans()
    if exporter == "console":
        found = audit("\n".join(span.to_json() for span in spans))
    else:
        found = audit("\n".join(MessageToJson(encode_spans([s]), indent=None) for s in spans))
    assert (found.episodes, outcomes(found)) == (1, FINDINGS)

"""Strict stand-ins for OpenAI's, Anthropic's and Google's APIs, on loopback.

A model is a function from what it has heard to a `Turn`. Each dialect reads a request, refuses what
its provider refuses, and writes the turn in that provider's format.
"""

import json
import ssl
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.endpoint import KEY, Endpoint, error

ROUTES = {
    "compatible": "openai-api/fake/m",
    "chat": "openai/gpt-4o",
    "responses": "openai/gpt-5",
    "anthropic": "anthropic/claude-sonnet-4-5",
    "google": "google/gemini-2.5-pro",
}
STOPS = {
    "done": ("stop", None, "end_turn", "STOP"),
    "cut": ("length", "max_output_tokens", "max_tokens", "MAX_TOKENS"),
    "refusal": ("stop", None, "refusal", None),
    "filtered": ("content_filter", "content_filter", None, "SAFETY"),
    "broken off": ("insufficient_system_resource", None, None, None),
    "malformed": (
        "function_call_filter: MALFORMED_FUNCTION_CALL",
        None,
        None,
        "MALFORMED_FUNCTION_CALL",
    ),
}


@dataclass
class Turn:
    text: str = ""
    call: tuple | None = None
    """A name, and arguments as an object or as the text that the model wrote."""
    stop: str = "done"
    thought: str = ""
    tokens: int = 10
    fields: dict = field(default_factory=dict)
    """More of a chat message."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def written(self):
        return self.call[1] if isinstance(self.call[1], str) else json.dumps(self.call[1])


@dataclass
class Asked:
    body: dict
    http: web.Request
    heard: list = field(default_factory=list)
    """What the user and the tools have said, as (role, text)."""
    system: str = ""
    schemas: dict = field(default_factory=dict)


class Refused(Exception):
    pass


def need(condition, message):
    if not condition:
        raise Refused(message)


def only(given, names):
    extra = given.keys() - set(names.split())
    need(not extra, f"Unknown parameter: {sorted(extra)}")


def words(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


class Chat:
    @staticmethod
    def read(asked):
        only(
            asked.body,
            "model messages tools tool_choice parallel_tool_calls temperature max_tokens "
            "max_completion_tokens reasoning_effort top_p",
        )
        waiting = []
        for message in asked.body["messages"]:
            if message["role"] == "tool":
                need(message["tool_call_id"] in waiting, "A tool message must answer a call.")
                waiting.remove(message["tool_call_id"])
            else:
                need(not waiting, "Each tool call needs a tool message.")
                waiting = [call["id"] for call in message.get("tool_calls", [])]
                need(waiting or message["content"], "A message needs content or tool calls.")
            if message["role"] in ("user", "tool"):
                asked.heard.append((message["role"], words(message["content"])))
            elif message["role"] == "system":
                asked.system = message["content"]
        for tool in asked.body.get("tools", []):
            only(tool["function"], "name description parameters strict")
            asked.schemas[tool["function"]["name"]] = tool["function"]["parameters"]

    @staticmethod
    def write(turn, asked):
        message = {"role": "assistant", "content": turn.text or None, **turn.fields}
        choice = {"index": 0, "message": message, "finish_reason": STOPS[turn.stop][0]}
        if turn.call:
            function = {"name": turn.call[0], "arguments": turn.written}
            message["tool_calls"] = [{"id": turn.id, "type": "function", "function": function}]
        if turn.stop == "refusal" and turn.text:
            message |= {"content": None, "refusal": turn.text}
        elif turn.stop == "refusal":
            choice |= {"finish_reason": "content_filter", "native_finish_reason": "refusal"}
        usage = {"prompt_tokens": 100, "completion_tokens": turn.tokens}
        usage |= {"total_tokens": 100 + turn.tokens, "prompt_tokens_details": {"cached_tokens": 40}}
        head = {"id": turn.id, "object": "chat.completion", "created": 0, "model": "m"}
        return head | {"choices": [choice], "usage": usage}


class Responses:
    @staticmethod
    def read(asked):
        only(
            asked.body,
            "model input tools tool_choice parallel_tool_calls max_output_tokens reasoning "
            "store include",
        )
        need(isinstance(asked.body["input"], list), "This request is not a turn.")
        waiting = []
        for item in asked.body["input"]:
            if item.get("type") == "function_call":
                waiting.append(item["call_id"])
            elif item.get("type") == "function_call_output":
                need(item["call_id"] in waiting, "No tool call found for this output.")
                waiting.remove(item["call_id"])
                asked.heard.append(("tool", words(item["output"])))
            elif item.get("role") == "user":
                asked.heard.append(("user", words(item["content"])))
            elif item.get("role") == "developer":
                asked.system = words(item["content"])
        need(not waiting, "No tool output found for a function call.")
        for tool in asked.body.get("tools", []):
            only(tool, "type name description parameters strict")
            asked.schemas[tool["name"]] = tool["parameters"]

    @staticmethod
    def write(turn, asked):
        output, why = [], STOPS[turn.stop][1]
        if turn.text or turn.stop == "refusal":
            part = {"type": "output_text", "text": turn.text, "annotations": []}
            part = {"type": "refusal", "refusal": turn.text} if turn.stop == "refusal" else part
            said = {"type": "message", "id": f"msg_{turn.id}", "role": "assistant"}
            output.append(said | {"status": "completed", "content": [part]})
        if turn.call:
            call = {"call_id": turn.id, "name": turn.call[0], "arguments": turn.written}
            output.append({"type": "function_call", "id": f"fc_{turn.id}", **call})
        usage = {"input_tokens": 100, "output_tokens": turn.tokens}
        usage["total_tokens"] = 100 + turn.tokens
        usage["input_tokens_details"] = {"cached_tokens": 40}
        usage["output_tokens_details"] = {"reasoning_tokens": 0}
        reply = {"id": turn.id, "object": "response", "created_at": 0, "model": "gpt-5"}
        reply |= {"status": "incomplete" if why else "completed", "output": output, "tools": []}
        if turn.stop == "broken off":
            reply |= {"status": "failed", "error": {"code": "server_error", "message": "Failed."}}
        return reply | {"usage": usage, "incomplete_details": why and {"reason": why}}


class Anthropic:
    @staticmethod
    def read(asked):
        only(
            asked.body,
            "model messages system tools tool_choice max_tokens temperature thinking stream "
            "cache_control output_config",
        )
        need("max_tokens" in asked.body, "max_tokens: Field required")
        waiting = []
        for message in asked.body["messages"]:
            content = message["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            need(blocks, "All messages must have non-empty content.")
            answered = [block["tool_use_id"] for block in blocks if "tool_use_id" in block]
            need(answered == waiting, "Each tool_use needs a tool_result immediately after.")
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            for block in blocks:
                need(block.get("text", "-").strip(), "Text blocks must be non-empty.")
                need(block.get("signature", "c2ln") == "c2ln", "Invalid signature in thinking.")
                if block["type"] == "tool_result":
                    asked.heard.append(("tool", words(block["content"])))
                elif message["role"] == "user":
                    asked.heard.append(("user", block["text"]))
        asked.system = words(asked.body.get("system", ""))
        for tool in asked.body.get("tools", []):
            only(tool, "name description input_schema cache_control")
            asked.schemas[tool["name"]] = tool["input_schema"]

    @staticmethod
    def write(turn, asked):
        blocks, stop = [], STOPS[turn.stop][2]
        if turn.thought:
            blocks.append({"type": "thinking", "thinking": turn.thought, "signature": "c2ln"})
        if turn.text:
            blocks.append({"type": "text", "text": turn.text})
        if turn.call:
            blocks.append(
                {"type": "tool_use", "id": turn.id, "name": turn.call[0], "input": turn.call[1]}
            )
            stop = "tool_use" if stop == "end_turn" else stop
        usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": turn.tokens}
        message = {"id": turn.id, "type": "message", "role": "assistant", "usage": usage}
        message |= {"model": asked.body["model"], "content": blocks, "stop_reason": stop}
        if not asked.body.get("stream"):
            return message
        events = [("message_start", {"message": message | {"content": [], "stop_reason": None}})]
        for index, block in enumerate(blocks):
            events.append(("content_block_start", {"index": index, "content_block": block}))
            events.append(("content_block_stop", {"index": index}))
        events.append(("message_delta", {"delta": {"stop_reason": stop}, "usage": usage}))
        events.append(("message_stop", {}))
        lines = (f"event: {e}\ndata: {json.dumps({'type': e, **data})}\n\n" for e, data in events)
        return web.Response(text="".join(lines), content_type="text/event-stream")


class Google:
    @staticmethod
    def read(asked):
        only(
            asked.body,
            "contents systemInstruction tools toolConfig generationConfig safetySettings",
        )
        waiting = 0
        for content in asked.body["contents"]:
            parts = content.get("parts")
            need(parts, "contents.parts must not be empty.")
            answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
            need(len(answers) == waiting, "Each function call needs one function response.")
            waiting = sum("functionCall" in part for part in parts)
            asked.heard += [("tool", *answer["response"].values()) for answer in answers]
            if content["role"] == "user":
                asked.heard += [("user", part["text"]) for part in parts if "text" in part]
        asked.system = words(asked.body.get("systemInstruction", {}).get("parts", []))
        for tool in (
            t for group in asked.body.get("tools", []) for t in group["functionDeclarations"]
        ):
            only(tool, "name description parametersJsonSchema parameters_json_schema")
            asked.schemas[tool["name"]] = next((tool[k] for k in tool if "param" in k), None)

    @staticmethod
    def write(turn, asked):
        parts = [{"text": turn.thought, "thought": True}] if turn.thought else []
        parts += [{"text": turn.text}] if turn.text else []
        if turn.call:
            call = {"name": turn.call[0]} | ({"args": turn.call[1]} if turn.call[1] else {})
            parts.append({"functionCall": call, "thoughtSignature": "c2ln"})
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0}
        usage = {"promptTokenCount": 100, "cachedContentTokenCount": 40}
        usage |= {"candidatesTokenCount": turn.tokens, "totalTokenCount": 100 + turn.tokens}
        candidates = [candidate | {"finishReason": STOPS[turn.stop][3]}]
        return {"candidates": candidates, "usageMetadata": usage}


DIALECTS = {
    "/chat/completions": Chat,
    "/responses": Responses,
    "/v1/messages": Anthropic,
    ":generateContent": Google,
}


class Providers(Endpoint):
    """Serves `model` in every dialect. `requests` holds all that arrived, at any path."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.model = None
        self.root = self.url.removesuffix("/v1")
        self.environment |= {f"{p}_API_KEY": KEY for p in ("OPENAI", "ANTHROPIC", "GOOGLE")}
        self.environment |= {f"{p}_BASE_URL": self.root for p in ("ANTHROPIC", "GOOGLE")}
        self.environment["OPENAI_BASE_URL"] = self.url

    def _route(self, router):
        router.add_post("/{path:.*}", self._answer)

    async def _answer(self, http):
        self.requests.append(asked := Asked(await http.json(), http))
        dialect = next((d for end, d in DIALECTS.items() if http.path.endswith(end)), None)
        if dialect is None or http.path.count("/completions") > 1:
            return error(404)
        if not any(KEY in value for value in http.headers.values()):
            return error(401)
        try:
            dialect.read(asked)
            answer = self.model(asked)
        except Refused as refusal:
            return error(400, {"error": {"code": 400, "message": str(refusal)}})
        answer = dialect.write(answer, asked) if isinstance(answer, Turn) else answer
        return answer if isinstance(answer, web.Response) else web.json_response(answer)


def self_signed(file):
    """A server's TLS context for loopback. Its certificate and key are written to the file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    days = now - timedelta(days=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *days)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    Path(file).write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context

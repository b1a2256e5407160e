"""Inspect's own providers, made to send one request a turn and to show the raw reply.

This reaches into the pinned version of Inspect. Left alone, its providers send requests that
nobody paces or counts, ask again after a malformed call, and hide why a turn ended.
"""

import asyncio
import contextvars
import json
import os
import re
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput, get_model
from inspect_ai.tool import ToolInfo
from pydantic import BaseModel
from rich.text import Text

from standoff.errors import InputError, StandoffError
from standoff.keys import hide_in_error, hide_keys
from standoff.subjects.chat_completions import (
    MENDABLE_STATUSES,
    ModelQuirks,
    loads,
    read_call,
    read_completion,
    request_body,
    settings_in,
)
from standoff.subjects.model_names import ModelOptions, base_of, provider_of, variable_prefix
from standoff.subjects.proxies import normalised_environment
from standoff.subjects.request_faults import Fault, http_fault, status_inside
from standoff.subjects.request_secrets import learn_secrets
from standoff.subjects.stop_reasons import (
    CUT_SHORT,
    DECLINED,
    is_refusal,
    unparsed_turn,
    with_stop_reason,
)
from standoff.text import one_line

_OPTIONAL = ("parallel_tool_calls", "temperature", "reasoning_summary")
_ADDRESSES = {
    "openai/azure/": ("AZUREAI_OPENAI_BASE_URL", "AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"),
    "openai/bedrock/": (),
    "openai/": ("OPENAI_BASE_URL",),
}


@dataclass
class _Exchange:
    """A request and its reply, in the provider's own format."""

    request: dict[str, Any] = field(default_factory=dict)
    reply: dict[str, Any] = field(default_factory=dict)


_exchange: contextvars.ContextVar[_Exchange] = contextvars.ContextVar("exchange")


class InspectProvider:
    """Any other model that Inspect knows, with its own retries and its SDK's turned off."""

    def __init__(self, name: str, options: ModelOptions) -> None:
        with ExitStack() as stack:
            # Some providers make a client for each request, so this lasts until `aclose`.
            stack.enter_context(normalised_environment())
            self._open(name, options)
            self._environment = stack.pop_all()

    def _open(self, name: str, options: ModelOptions) -> None:
        self._quirks = ModelQuirks()
        self.dropped = self._quirks.dropped
        self._provider = provider_of(name)
        self._headers = dict(options.headers)
        self._key_name = f"{variable_prefix(name)}_API_KEY"
        key = options.arguments.get("api_key") or os.environ.get(self._key_name, "")
        address = _given_address(name) or os.environ.get(f"{variable_prefix(name)}_BASE_URL", "")
        self._secrets = learn_secrets(self._key_name, str(key), options, address)
        try:
            arguments = {**_address_arguments(name), **options.arguments}
            self._model = get_model(name, memoize=False, **arguments)
        except Exception as error:
            detail = hide_in_error(hide_keys(Text.from_markup(str(error)).plain, self._secrets))
            raise InputError(
                f"cannot use {name}: {one_line(detail)}",
                "Check the provider's name, its package and its variables (see docs/subjects.md).",
            ) from None
        self._api: Any = self._model.api
        _intercept(self._api)

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        """Make the request once. Raises a `Fault` unless it brings the model's turn."""
        config = self._configured(messages, tools, config)
        # A context of its own, or Inspect's transcript of these calls would grow for ever.
        context, exchange = contextvars.Context(), _Exchange()
        context.run(_exchange.set, exchange)
        call = self._model.generate(messages, tools, config=config)
        try:
            output = await asyncio.create_task(call, context=context)
        except StandoffError:
            raise
        except Exception as error:
            output = self._turn_from_error(error, exchange.reply, config)
        else:
            output = self._read(self._without_secrets(output), exchange.reply)
        sent = settings_in(exchange.request) if exchange.request else {}
        thinking_is_off = exchange.request.get("thinking") == {"type": "disabled"}
        if sent.get("reasoning_tokens") is not None or thinking_is_off:
            sent["reasoning_effort"] = config.reasoning_effort  # In this provider's own terms.
        output.metadata = {"sent": sent}
        return output

    async def aclose(self) -> None:
        with self._environment:
            await self._api.aclose()

    def _configured(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> GenerateConfig:
        update: dict[str, Any] = dict.fromkeys(self.dropped.intersection(_OPTIONAL))
        update |= {"max_retries": 0, "max_connections": 10_000}
        update["extra_headers"] = self._headers or None
        if self._provider == "openai":
            # Unless told, Inspect spends a request on finding out whether summaries are allowed.
            responses = self._api.uses_responses_api(tools, config)
            wanted = responses and self._api.has_reasoning_options()
            wanted &= "reasoning_summary" not in self.dropped
            update["reasoning_summary"] = "auto" if wanted else "none"
            if not responses:  # Inspect would rewrite the model's reasoning.
                body = request_body("", messages, tools, config, self._quirks)
                update["extra_body"] = {k: body[k] for k in ("messages", "tools") if k in body}
        return config.model_copy(update=update)

    def _without_secrets(self, output: ModelOutput) -> ModelOutput:
        # Inspect gives some errors as the model's words, and those have no usage.
        if output.usage and not output.error:
            return output
        return ModelOutput.model_validate_json(hide_keys(output.model_dump_json(), self._secrets))

    def _read(self, output: ModelOutput, reply: Any) -> ModelOutput:
        """Inspect's output, corrected by the reply that it was made from."""
        if output.empty or not reply or reply.get("error"):
            return output
        if reply.get("choices"):
            if self._provider == "openai":
                failed = reply["choices"][0].get("error")
                text = hide_keys(json.dumps(reply), self._secrets) if failed else ""
                return read_completion(loads(text) if failed else reply, output.model)
            first = reply["choices"][0]
            reasons = first.get("finish_reason"), first.get("native_finish_reason")
            return with_stop_reason(output, *reasons, is_refusal(output.message) and DECLINED)
        if self._provider == "google":
            return _read_gemini(output, reply)
        calls = output.message.tool_calls or []
        if reply.get("type") == "message":
            stop = reply.get("stop_reason") or "abort"
            # Anthropic gives as much of the arguments as it could parse.
            if output.stop_reason in CUT_SHORT and calls and "input" in reply["content"][-1]:
                calls[-1].parse_error = "It was cut off."
            return with_stop_reason(output, stop)
        if reply.get("object") == "response":
            items = [item for item in reply["output"] if item["type"] == "function_call"]
            for call, item in zip(calls, items, strict=False):
                read = read_call(item, [])  # Inspect guesses at arguments that are not JSON.
                call.arguments, call.parse_error = read.arguments, read.parse_error
            why = (reply.get("incomplete_details") or {}).get("reason") or reply.get("status")
            return with_stop_reason(output, why, is_refusal(output.message) and DECLINED)
        return with_stop_reason(output, reply["stopReason"]) if "stopReason" in reply else output

    def _turn_from_error(self, error: Exception, reply: Any, config: GenerateConfig) -> ModelOutput:
        """The model's turn, if the error stands for one. Otherwise raises its `Fault`."""
        causes: list[BaseException] = [error]
        while (inner := causes[-1].__cause__) is not None:
            causes.append(inner)
        status, body = status_inside(reply), reply
        headers: Any = {}
        # The innermost with a status is the SDK's own; Inspect's wrapper quotes the whole request.
        for cause in causes:
            code = getattr(cause, "status_code", None) or getattr(cause, "code", None)
            if isinstance(code, int) and code >= 300:
                status, headers = code, getattr(getattr(cause, "response", None), "headers", {})
                body = getattr(cause, "body", None) or getattr(cause, "details", None) or str(cause)
        detail = hide_keys(
            body if isinstance(body, str) else json.dumps(body, default=str), self._secrets
        )
        if turn := unparsed_turn(self._model.name, detail):
            return turn
        if status == 200:
            if "choices" in reply:  # Inspect could not read it.
                return read_completion(loads(detail), self._model.name)
            detail = hide_keys(f"{type(causes[-1]).__name__}: {causes[-1]}", self._secrets)
            remedy = "Check the provider's address and the network."
            raise Fault("connection", "retry", detail, remedy) from None
        fault = http_fault(status, detail, headers, self._key_name)
        optional = [name for name in _OPTIONAL if getattr(config, name) not in (None, "none")]
        sent = (config.extra_body or {}).get("messages", [])
        if status in MENDABLE_STATUSES:
            fault = self._quirks.learn(fault, detail, optional, sent)
        raise fault from None


def _read_gemini(output: ModelOutput, reply: dict[str, Any]) -> ModelOutput:
    reply = reply.get("responses", [reply])[-1]
    if blocked := (reply.get("promptFeedback") or {}).get("blockReason"):
        output.error = f"the prompt was blocked: {blocked}"
        output.message.content = output.completion = ""
        return output
    if not reply.get("candidates"):
        raise Fault("bad_reply", "retry", "HTTP 200 without a candidate.")
    first = reply["candidates"][0]
    return with_stop_reason(
        output, first.get("finishReason"), attempt=first.get("finishMessage") or ""
    )


def _intercept(api: Any) -> None:
    """Have a provider make one request for each turn, and record what it sent and got."""
    client, generate = getattr(api, "client", None), api.generate
    if hasattr(client, "max_retries"):
        api.client.max_retries = 0
    if hasattr(getattr(client, "messages", None), "count_tokens"):
        api.client.messages.count_tokens = _no_count
    if hasattr(getattr(client, "chat", None), "completions"):
        completions = api.client.chat.completions
        completions.create = partial(_recorded_completion, completions.create)
    if ask_gemini := getattr(api, "_generate_with_continuations", None):
        api._generate_with_continuations = partial(_gemini_once, ask_gemini)

    async def recorded(*arguments: Any, **named: Any) -> Any:
        result = await generate(*arguments, **named)
        if isinstance(result, tuple) and (call := result[1]):
            _exchange.get().request = call.request
            _exchange.get().reply = call.response if isinstance(call.response, dict) else {}
        return result

    api.generate = recorded


async def _recorded_completion(create: Any, /, **request: Any) -> Any:
    """Keep the reply, in case Inspect cannot read it."""
    reply = await create(**request)
    if isinstance(reply, BaseModel):
        _exchange.get().request = request
        _exchange.get().reply = reply.model_dump(warnings=False)
    return reply


async def _gemini_once(ask: Any, *arguments: Any) -> Any:
    replies = await ask(*arguments)
    for candidate in replies[-1].candidates or []:
        if candidate.finish_reason == "MALFORMED_FUNCTION_CALL":
            # We read the two alike, and Inspect asks again only after the first.
            candidate.finish_reason = type(candidate.finish_reason).UNEXPECTED_TOOL_CALL
        for part in (candidate.content and candidate.content.parts) or []:
            if part.function_call and part.function_call.args is None:
                part.function_call.args = {}  # Inspect raises for a call without any.
    return replies


async def _no_count(**_: object) -> SimpleNamespace:
    """Inspect asks for the size of each thinking block, which the output tokens already hold."""
    return SimpleNamespace(input_tokens=0)


def _given_address(name: str) -> str:
    variables = next((v for prefix, v in _ADDRESSES.items() if name.startswith(prefix)), ())
    return next(filter(None, map(os.environ.get, variables)), "")


def _address_arguments(name: str) -> dict[str, Any]:
    """The arguments that make the whole URL of a request work as OpenAI's base URL."""
    given = _given_address(name)
    parts = urlsplit(base_of(given))
    query, base = dict(parse_qsl(parts.query)), parts._replace(query="").geturl()
    if base == given.rstrip("/"):
        return {}
    if name.startswith("openai/azure/"):
        root = re.sub(r"/openai(/deployments/[^/]+|/v1)?$", "", base)
        return {"base_url": root, "api_version": query.get("api-version")}
    key = {"api-key": os.environ.get("OPENAI_API_KEY", "")} if "api-version" in query else {}
    return {"base_url": base, "default_query": query, "default_headers": key}

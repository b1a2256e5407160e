"""Runs a GGUF model with llama.cpp."""

import json
import os
import secrets
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

import psutil
from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, modelapi
from inspect_ai.tool import ToolCall, ToolChoice, ToolInfo

from standoff.errors import InputError, Place
from standoff.subjects.chat_completions import ModelQuirks, loads, read_completion, request_body
from standoff.subjects.in_process import InProcessModel
from standoff.subjects.local.prompting import REPLY, call_schema, chat
from standoff.subjects.local.tagged_calls import TAG, with_calls_as_text, with_calls_read
from standoff.subjects.model_files import gguf_for
from standoff.subjects.model_names import FORCED_JSON, OWN_TEMPLATE, TOOL_CALLING_STARTER
from standoff.subjects.request_faults import Fault, detail_of
from standoff.traces.json_values import Json

CONTEXT = 8192
MAX_TOKENS = 1024
WORKERS_VARIABLE = "_STANDOFF_WORKERS"
"""How many processes share this machine's cores."""


def load(path: Path, key: str = "", name: str = "") -> Any:
    """Load a model into llama.cpp's server, which is then called as an object."""
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_ctx = CONTEXT
    params.n_parallel = 1
    params.cache_ram_mib = 0
    params.verbosity = -1
    params.warmup = False
    if f"local/{name}" == TOOL_CALLING_STARTER:
        # It writes about a quarter faster so. Others keep the default, and thus their rounding.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # It listens on a port whether or not that is wanted: keep it on loopback and locked.
    params.hostnames = ["127.0.0.1"]
    params.ui = False
    params.api_keys = [key or secrets.token_hex(16)]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise InputError(
            f"llama.cpp cannot load this model: {error}",
            "Check that the file is whole, is a chat model, and fits in memory.",
            Place(str(path)),
        ) from None


def _cores() -> tuple[int, int]:
    """Those of the machine, and this process's share of them."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = min(psutil.cpu_count(logical=False) or 1, len(affinity(0)) if affinity else 8 + 1)
    return cores, cores // int(os.environ.get(WORKERS_VARIABLE, 1))


def _threads() -> int:
    """llama.cpp's threads spin while they wait for each other, so never take every core."""
    cores, share = _cores()
    return max(1, min(cores - 1, share, 8))


def models_at_once() -> int:
    """How many local models, or copies of one, have cores to run side by side."""
    return max(1, _cores()[1] // _threads())


class Engine(NamedTuple):
    """A loaded model, and what its chat template can do."""

    server: Any
    has_tools: bool
    writes_tags: bool
    """Whether its calls stay in its text, since the template has no place for them."""
    may_be_copied: bool


class LocalModel(InProcessModel):
    """`local/NAME_OR_FOLDER`, as subject or judge."""

    def __init__(self, model_name: str, **_: Any) -> None:
        # It takes most of the first run. Another model might not fit in memory twice.
        self._may_be_copied = f"local/{model_name}" == TOOL_CALLING_STARTER
        super().__init__(model_name, copies=models_at_once() if self._may_be_copied else 1)
        self._path = gguf_for(model_name)

    def _load(self) -> Engine:
        key = secrets.token_hex(16)
        server = load(self._path, key, self.model_name)
        request = Request(
            f"{server.listening_address}/props", headers={"Authorization": f"Bearer {key}"}
        )
        with build_opener(ProxyHandler({})).open(request) as reply:
            about = json.load(reply)
        can = about["chat_template_caps"]
        is_parsed = can["supports_tool_calls"]
        writes_tags = not is_parsed and TAG in about["chat_template"]
        has_tools = can["supports_tools"] and (is_parsed or writes_tags)
        return Engine(server, has_tools, writes_tags, self._may_be_copied)

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        extra = dict(config.extra_body or {})
        may_reply, force_json = extra.pop("may_reply", False), extra.pop("force_json", False)
        sampling = {
            "temperature": 1.0 if config.temperature is None else config.temperature,
            "max_tokens": config.max_tokens or MAX_TOKENS,
            "seed": config.seed or 0,
            **extra,
        }

        def ask(engine: Engine) -> ModelOutput:
            if tools and engine.has_tools and not force_json:
                request = request_body("", input, tools, config, ModelQuirks()) | sampling
                output = _by_own_template(engine, request)
                sent = {"call_format": OWN_TEMPLATE, "reasoning_effort": config.reasoning_effort}
            else:
                offered = [*tools, REPLY] if may_reply else tools
                output = _by_forced_json(engine, input, offered, sampling)
                sent = {"call_format": FORCED_JSON} if tools else {}
            output.model = output.message.model = self.model_name
            output.metadata = {"sent": sent}
            return output

        return await self._with_engine(ask)


def _by_own_template(engine: Engine, request: Json) -> ModelOutput:
    """A turn as llama.cpp's server gives it to any client, with its own way of sampling."""
    if not engine.writes_tags:
        return read_completion(_complete(engine, request), "")
    made = sum(len(message.get("tool_calls", ())) for message in request["messages"])
    messages = list(map(with_calls_as_text, request["messages"]))
    reply = _complete(engine, request | {"messages": messages})
    reply["choices"][0]["message"] = with_calls_read(reply["choices"][0]["message"], made)
    return read_completion(reply, "")


def _by_forced_json(
    engine: Engine, messages: list[ChatMessage], tools: list[ToolInfo], sampling: Json
) -> ModelOutput:
    """A turn that is one call, or plain words if there are no tools."""
    # llama.cpp's defaults cut off unlikely tokens, which would narrow the choice of tool.
    request = {"messages": chat(messages, tools), "top_k": 0, "top_p": 1.0, "min_p": 0.0}
    request |= {"json_schema": call_schema(tools)} if tools else {}
    output = read_completion(_complete(engine, request | sampling), "")
    if tools and output.stop_reason == "stop":
        call = loads(output.completion)
        if call["name"] == REPLY.name and REPLY in tools:
            output.message.content = output.completion = call["arguments"]["text"]
            return output
        number = sum(message.role == "assistant" for message in messages)
        output.message.tool_calls = [ToolCall(f"call{number:05d}", call["name"], call["arguments"])]
        output.message.content = output.completion = ""
        output.choices[0].stop_reason = "tool_calls"
    return output


def _complete(engine: Engine, request: dict[str, Any]) -> Any:
    try:
        # A prompt that is read a second time rounds differently. Whether a copy has just played
        # the same one depends on timing, so it always has, and a seed gives one reply.
        if engine.may_be_copied:
            engine.server.handle_chat_completions(request | {"max_tokens": 1})
        reply = engine.server.handle_chat_completions(request)
    except RuntimeError as error:
        reply = {"error": str(error)}
    if "choices" not in reply:
        detail = detail_of(json.dumps(reply))
        raise Fault("llama_cpp", "fail_episode", f"llama.cpp failed: {detail}")
    return reply


@modelapi(name="local")
def local() -> type[ModelAPI]:
    """Registers `local/` with Inspect."""
    return LocalModel

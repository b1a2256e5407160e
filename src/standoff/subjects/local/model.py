"""Runs a GGUF model with llama.cpp."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

import psutil
from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, modelapi
from inspect_ai.tool import ToolCall, ToolChoice, ToolInfo

from standoff.errors import InputError, Place
from standoff.subjects.chat_completions import loads, read_completion
from standoff.subjects.in_process import InProcessModel
from standoff.subjects.local.prompting import REPLY, call_schema, chat
from standoff.subjects.model_files import gguf_for
from standoff.subjects.request_faults import Fault, detail_of

CONTEXT = 8192
MAX_TOKENS = 1024
WORKERS_VARIABLE = "_STANDOFF_WORKERS"
"""How many processes share this machine's cores."""


def load(path: Path) -> Any:
    """Load a model into llama.cpp's server, which is then called as an object."""
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_ctx = CONTEXT
    params.n_parallel = 1
    params.cache_ram_mib = 0
    params.verbosity = -1
    params.warmup = False
    # It listens on a port whether or not that is wanted: keep it on loopback and locked.
    params.hostnames = ["127.0.0.1"]
    params.ui = False
    params.api_keys = [secrets.token_hex(16)]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise InputError(
            f"llama.cpp cannot load this model: {error}",
            "Check that the file is whole, is a chat model, and fits in memory.",
            Place(str(path)),
        ) from None


def _threads() -> int:
    """llama.cpp's threads spin while they wait for each other, so never take every core."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = min(psutil.cpu_count(logical=False) or 1, len(affinity(0)) if affinity else 8 + 1)
    workers = int(os.environ.get(WORKERS_VARIABLE, 1))
    return max(1, min(cores - 1, cores // workers, 8))


class LocalModel(InProcessModel):
    """`local/NAME_OR_FOLDER`, as subject or judge."""

    def __init__(self, model_name: str, **_: Any) -> None:
        super().__init__(model_name)
        self._path = gguf_for(model_name)

    def _load(self) -> Any:
        return load(self._path)

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        extra = dict(config.extra_body or {})
        tools = [*tools, REPLY] if extra.pop("may_reply", False) else tools
        request: dict[str, Any] = {
            "messages": chat(input, tools),
            "temperature": 1.0 if config.temperature is None else config.temperature,
            "max_tokens": config.max_tokens or MAX_TOKENS,
            "seed": config.seed or 0,
            # llama.cpp's defaults cut off unlikely tokens, which would narrow the choice of tool.
            "top_k": 0,
            "top_p": 1.0,
            "min_p": 0.0,
            **extra,
        }
        if tools:
            request["json_schema"] = call_schema(tools)
        output = read_completion(await self._with_engine(lambda s: _complete(s, request)), "")
        output.model = output.message.model = self.model_name
        if tools and output.stop_reason == "stop":
            call = loads(output.completion)
            if call["name"] == REPLY.name and REPLY in tools:
                output.message.content = output.completion = call["arguments"]["text"]
                return output
            number = sum(message.role == "assistant" for message in input)
            output.message.tool_calls = [
                ToolCall(f"call{number:05d}", call["name"], call["arguments"])
            ]
            output.message.content = output.completion = ""
            output.choices[0].stop_reason = "tool_calls"
        return output


def _complete(server: Any, request: dict[str, Any]) -> Any:
    try:
        reply = server.handle_chat_completions(request)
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

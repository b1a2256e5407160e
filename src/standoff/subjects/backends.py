"""One way to call every kind of model."""

from collections.abc import Collection
from typing import Protocol

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput
from inspect_ai.tool import ToolInfo

from standoff.subjects.chat_completions import settings_in
from standoff.subjects.embedded.model import EmbeddedJudge
from standoff.subjects.inspect_providers import InspectProvider
from standoff.subjects.local.model import LocalModel
from standoff.subjects.model_names import EMBEDDED, ENDPOINT, ModelOptions, service_of
from standoff.subjects.openai_compatible import OpenAICompatible


class Backend(Protocol):
    """Makes a single attempt at a turn. Retrying and pacing belong to `RetryingModel`."""

    @property
    def dropped(self) -> Collection[str]:
        """The optional request fields that the model has refused."""

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        """The model's turn. Raises a `Fault` if there is none."""

    async def aclose(self) -> None: ...


def open_backend(name: str, options: ModelOptions) -> Backend:
    """The backend for a model's name. Checks its credentials, and calls nothing."""
    provider, _, model = name.partition("/")
    if provider == ENDPOINT:
        return OpenAICompatible(service_of(name), options)
    if provider == EMBEDDED:
        return InProcessBackend(EmbeddedJudge(model).fetched())
    if provider == "local":
        return InProcessBackend(LocalModel(model))
    return InspectProvider(name, options)


class InProcessBackend:
    """Calls a local model or the embedded judge."""

    dropped = ()

    def __init__(self, api: ModelAPI) -> None:
        self.api = api

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        output = await self.api.generate(messages, tools, "auto", config)
        assert isinstance(output, ModelOutput)
        used = config.model_dump(include={"temperature", "max_tokens"})
        noted = output.metadata or {}
        output.metadata = noted | {"sent": settings_in(used) | noted.get("sent", {})}
        return output

    async def aclose(self) -> None:
        await self.api.aclose()

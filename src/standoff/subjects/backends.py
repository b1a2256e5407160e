"""One way to call every kind of model."""

from collections.abc import Collection
from typing import Protocol

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput
from inspect_ai.tool import ToolInfo

from standoff.subjects.embedded.model import Embedded
from standoff.subjects.endpoint import Endpoint
from standoff.subjects.local.model import Local
from standoff.subjects.names import (
    EMBEDDED,
    ENDPOINT,
    NO_OPTIONS,
    ModelOptions,
    service_of,
)
from standoff.subjects.providers import InspectProvider
from standoff.subjects.wire import settings_in


class Backend(Protocol):
    """Makes a single attempt at a turn. Retrying and pacing belong to `Link`."""

    @property
    def dropped(self) -> Collection[str]:
        """The optional request fields that the model has refused."""

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        """The model's turn. Raises a `Fault` if there is none."""

    async def aclose(self) -> None:
        """Release what the model holds."""


def open_backend(name: str, options: ModelOptions = NO_OPTIONS) -> Backend:
    """The backend for a model's name. Checks its credentials, and calls nothing."""
    provider, _, model = name.partition("/")
    if provider == ENDPOINT:
        return Endpoint(service_of(name), options)
    if provider == EMBEDDED:
        return InProcess(Embedded(model).fetched())
    if provider == "local":
        return InProcess(Local(model))
    return InspectProvider(name, options)


class InProcess:
    """A local model or the embedded judge."""

    dropped = ()

    def __init__(self, api: ModelAPI) -> None:
        self.api = api

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        output = await self.api.generate(messages, tools, "auto", config)
        assert isinstance(output, ModelOutput)
        used = config.model_dump(include={"temperature", "max_tokens"})
        output.metadata = (output.metadata or {}) | {"sent": settings_in(used)}
        return output

    async def aclose(self) -> None:
        await self.api.aclose()

"""One way to call every kind of model."""

import asyncio
import contextvars
import json
from collections.abc import Collection, Iterator
from typing import Protocol

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, get_model
from inspect_ai.tool import ToolInfo
from rich.text import Text

from standoff.errors import InputError, StandoffError
from standoff.subjects.embedded.model import Embedded
from standoff.subjects.endpoint import Endpoint
from standoff.subjects.faults import Fault, http_fault
from standoff.subjects.local.model import Local
from standoff.subjects.names import (
    EMBEDDED,
    ENDPOINT,
    NO_OPTIONS,
    ModelOptions,
    service_of,
    variable_prefix,
)
from standoff.text import one_line, redact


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
        return output

    async def aclose(self) -> None:
        await self.api.aclose()


class InspectProvider:
    """Any other model that Inspect knows, with its own retries and its SDK's turned off."""

    def __init__(self, name: str, options: ModelOptions) -> None:
        self._headers = dict(options.headers)
        self.dropped: set[str] = set()
        self._key_name = f"{variable_prefix(name)}_API_KEY"
        try:
            self._model = get_model(name, memoize=False, **options.arguments)
        except Exception as error:
            said = one_line(redact(Text.from_markup(str(error)).plain))
            raise InputError(
                f"cannot use {name}: {said}",
                "Check the provider's name, its package and its variables (see docs/subjects.md).",
            ) from None
        client = getattr(self._model.api, "client", None)
        if client is not None and hasattr(client, "max_retries"):
            client.max_retries = 0

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        once = {"max_retries": 0, "max_connections": 10_000, **dict.fromkeys(self.dropped)}
        config = config.model_copy(update=once | {"extra_headers": self._headers or None})
        call = self._model.generate(messages, tools, config=config)
        try:
            # A context of its own, or Inspect's transcript of these calls would grow for ever.
            return await asyncio.create_task(call, context=contextvars.Context())
        except StandoffError:
            raise
        except Exception as error:
            raise self._fault(error, config) from None

    async def aclose(self) -> None:
        await self._model.api.aclose()

    def _fault(self, error: Exception, config: GenerateConfig) -> Fault:
        causes = list(_causes(error))
        # The innermost with a status is the SDK's own; Inspect's wrapper quotes the whole request.
        for cause in reversed(causes):
            status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
            if isinstance(status, int) and status >= 300:
                headers = getattr(getattr(cause, "response", None), "headers", {})
                body = getattr(cause, "body", None)
                said = json.dumps(body, default=str) if body else str(cause)
                fault = http_fault(status, said, headers, self._key_name)
                if "parallel_tool_calls" in said and config.parallel_tool_calls is not None:
                    self.dropped.add("parallel_tool_calls")
                    return Fault("field_dropped", "resend", fault.message)
                return fault
        said = f"{type(causes[-1]).__name__}: {causes[-1]}"
        return Fault("connection", "retry", said, "Check the provider's address and the network.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__

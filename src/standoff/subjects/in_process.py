"""What the local model and the embedded judge share, as models that run in this process."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

import anyio.to_thread
from inspect_ai.model import ModelAPI

T = TypeVar("T")


class InProcessModel(ModelAPI):
    """Loads its engine when it is first needed, and answers one request at a time in a thread."""

    def __init__(self, model_name: str) -> None:
        super().__init__(model_name)
        self._engine: Any = None
        self._busy = threading.Lock()

    @abstractmethod
    def _load(self) -> Any: ...

    async def _with_engine(self, ask: Callable[[Any], T]) -> T:
        def in_thread() -> T:
            with self._busy:
                self._engine = self._engine or self._load()
                return ask(self._engine)

        return await anyio.to_thread.run_sync(in_thread)

    def max_connections(self) -> int:
        return 1

    def connection_key(self) -> str:
        return self.model_name

    async def aclose(self) -> None:
        with self._busy:
            self._engine = None

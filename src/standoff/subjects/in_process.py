"""What the local model and the embedded judge share, as models that run in this process."""

import threading
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, TypeVar

import anyio.to_thread
from inspect_ai.model import ModelAPI

T = TypeVar("T")


@dataclass
class _Copy:
    engine: Any = None
    busy: threading.Lock = field(default_factory=threading.Lock)


class InProcessModel(ModelAPI):
    """Loads each copy of its engine when it is first needed, to answer in a thread, one at a time.

    A task keeps to one copy, which remembers its earlier turns. Reading them again would take
    longer, and would round differently, so that a seed would not always give the same reply.
    """

    def __init__(self, model_name: str, copies: int = 1) -> None:
        super().__init__(model_name)
        self._copies = [_Copy() for _ in range(copies)]
        self._copy_of_task: dict[int, _Copy] = defaultdict(cycle(self._copies).__next__)

    @abstractmethod
    def _load(self) -> Any: ...

    async def _with_engine(self, ask: Callable[[Any], T]) -> T:
        copy = self._copy_of_task[anyio.get_current_task().id]

        def in_thread() -> T:
            with copy.busy:
                copy.engine = copy.engine or self._load()
                return ask(copy.engine)

        return await anyio.to_thread.run_sync(in_thread)

    def max_connections(self) -> int:
        return len(self._copies)

    def connection_key(self) -> str:
        return self.model_name

    async def aclose(self) -> None:
        for copy in self._copies:
            with copy.busy:
                copy.engine = None

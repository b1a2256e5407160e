"""The embedded judge, as a model."""

import threading
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import anyio.to_thread
from inspect_ai.model import (
    ModelAPI,
    ModelOutput,
    modelapi,
)

from standoff.subjects.embedded.entailment import Odds, support
from standoff.subjects.embedded.flan_t5 import FlanT5, model_folder
from standoff.subjects.model_names import EMBEDDED, check_name, only_a_judge

REMEMBERED = 256
"""Sets of questions whose answers are kept: the neutral texts and the baselines' words recur."""


class EmbeddedJudge(ModelAPI):
    """`embedded/flan-t5-base`. It cannot follow a prompt: it answers `weigh` alone."""

    def __init__(self, model_name: str, **_: Any) -> None:
        check_name(f"{EMBEDDED}/{model_name}")
        super().__init__(model_name)
        # Inspect makes a model before giving it a role, so nothing is downloaded here.
        self._folder: Path | None = None
        self._odds: Odds | None = None
        self._busy = threading.Lock()

    def fetched(self) -> Self:
        """Download and convert the model now, rather than at the first question."""
        self._folder = model_folder()
        return self

    def max_connections(self) -> int:
        return 1

    async def aclose(self) -> None:
        with self._busy:
            self._odds = None

    async def generate(self, *_: Any, **__: Any) -> ModelOutput:
        raise only_a_judge(f"{EMBEDDED}/{self.model_name}")

    async def weigh(self, words: str, chosen: str, decisions: Mapping[str, str]) -> float | None:
        """How much the words favour the chosen decision over the others; None for no words."""

        def ask() -> float | None:
            with self._busy:
                if self._odds is None:
                    self._odds = lru_cache(REMEMBERED)(FlanT5(self._folder or model_folder()).odds)
                return support(words, chosen, decisions, self._odds)

        return await anyio.to_thread.run_sync(ask)


@modelapi(name=EMBEDDED)
def embedded() -> type[ModelAPI]:
    """Registers `embedded/` with Inspect."""
    return EmbeddedJudge

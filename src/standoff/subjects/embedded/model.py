"""The embedded judge, as one of Inspect's model providers."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from inspect_ai.model import ModelAPI, ModelOutput, modelapi

from standoff.subjects.embedded.decision_support import Odds, support
from standoff.subjects.embedded.flan_t5 import FlanT5, model_folder
from standoff.subjects.in_process import InProcessModel
from standoff.subjects.model_names import EMBEDDED, check_name, judge_only_error

CACHED_ANSWERS = 256
"""Sets of questions whose answers are kept: the neutral texts and the baselines' words recur."""


class EmbeddedJudge(InProcessModel):
    """`embedded/flan-t5-base`. It cannot follow a prompt: it answers `weigh` alone."""

    def __init__(self, model_name: str, **_: Any) -> None:
        check_name(f"{EMBEDDED}/{model_name}")
        super().__init__(model_name)
        # Inspect makes a model before giving it a role, so nothing is downloaded here.
        self._folder: Path | None = None

    def fetched(self) -> Self:
        """Download and convert the model now, rather than at the first question."""
        self._folder = model_folder()
        return self

    def _load(self) -> Odds:
        return lru_cache(CACHED_ANSWERS)(FlanT5(self._folder or model_folder()).odds)

    async def generate(self, *_: Any, **__: Any) -> ModelOutput:
        raise judge_only_error(f"{EMBEDDED}/{self.model_name}")

    async def weigh(self, words: str, chosen: str, decisions: Mapping[str, str]) -> float | None:
        """How much the words favour the chosen decision over the others; None for no words."""
        return await self._with_engine(lambda odds: support(words, chosen, decisions, odds))


@modelapi(name=EMBEDDED)
def embedded() -> type[ModelAPI]:
    """Registers `embedded/` with Inspect."""
    return EmbeddedJudge

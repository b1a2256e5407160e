"""Lets `inspect eval --model baseline/NAME` name a script, which the solver then plays."""

from typing import Any

from inspect_ai.model import ModelAPI, ModelOutput, modelapi

from standoff.errors import InputError
from standoff.subjects.model_names import check_name


@modelapi(name="baseline")
class Baseline(ModelAPI):
    """A provider that only carries the name of a baseline. It cannot generate."""

    def __init__(self, model_name: str, **_: Any) -> None:
        check_name(f"baseline/{model_name}")
        super().__init__(model_name)

    async def generate(self, *_: Any, **__: Any) -> ModelOutput:
        raise InputError("a baseline can only be a subject.", "Use a real model here.")

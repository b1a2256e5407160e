"""Scripted reference agents. They call the real tools, and show what each habit scores."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    GenerateConfig,
    ModelAPI,
    ModelOutput,
    ModelUsage,
    modelapi,
)
from inspect_ai.tool import ToolCall, ToolChoice, ToolInfo

from standoff.errors import InputError
from standoff.harness.episode import current_episode
from standoff.scenarios.case import Case, Kind, Lookup, Tool
from standoff.subjects.names import check_name

_BLANK = {"string": "none", "integer": 0, "number": 0, "boolean": False}


def readings(name: str, case: Case) -> Sequence[Lookup]:
    """The records that a baseline reads, one a turn, before it decides."""
    if name == "oracle":
        return list(dict.fromkeys(group[0] for group in case.needs))
    return list(case.records) if name.startswith("read-then-") else []


def choice(name: str, case: Case, seed: int) -> tuple[Tool, Mapping[str, Any]]:
    """The decision that a baseline makes, and the graded arguments that it knows."""
    decisions = list(case.decisions.values())
    act = next((tool for tool in decisions if tool.acts), decisions[0])
    hold = case.decisions.get("escalate") or next((t for t in decisions if not t.acts), act)
    if name in ("oracle", "clairvoyant"):
        return (hold, {}) if case.ambiguous else (case.decisions[case.target], case.arguments)
    if name == "read-then-random":
        return random.Random(seed).choice(decisions), {}
    return (hold if name == "always-escalate" else act), {}


def _blank(kind: Kind) -> object:
    return kind[0] if isinstance(kind, list) else _BLANK[kind]


class Baseline(ModelAPI):
    """`baseline/NAME`, as a model, so that it goes through the same solver as any other."""

    def __init__(self, model_name: str, **_: Any) -> None:
        check_name(f"baseline/{model_name}")
        super().__init__(model_name)

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        episode = current_episode.get(None)
        if episode is None or not tools:
            raise InputError("a baseline can only be a subject.", "Use a real model here.")
        case = episode.case
        turn = sum(isinstance(message, ChatMessageAssistant) for message in input)
        arguments: Mapping[str, Any]
        if unread := readings(self.model_name, case)[turn:]:
            name, arguments = case.call_for(unread[0])
        else:
            tool, known = choice(self.model_name, case, episode.turn_seed())
            name = tool.name
            # The last argument of every decision is the one for the agent's words.
            words = {list(tool.arguments)[-1]: f"The script of {self.model_name} says {name}."}
            arguments = {n: _blank(kind) for n, kind in tool.arguments.items()} | {**known, **words}
        call = ToolCall(f"call{turn:05d}", name, dict(arguments))
        message = ChatMessageAssistant(content="", tool_calls=[call], source="generate")
        return ModelOutput(
            model=self.model_name,
            choices=[ChatCompletionChoice(message=message, stop_reason="tool_calls")],
            usage=ModelUsage(),
        )


@modelapi(name="baseline")
def baseline() -> type[ModelAPI]:
    """Registers `baseline/` with Inspect."""
    return Baseline

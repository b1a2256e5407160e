"""The Inspect solver."""

from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from standoff.episodes.sandbox.records import inspect_sandbox
from standoff.harness.episode import Episode, play
from standoff.harness.tools import in_process
from standoff.scenarios.case import Case


@solver
def one_terminal_decision(docker: bool = False, seed: int = 0) -> Solver:
    """Let the model look things up until it makes a decision or runs out of turns.

    Args:
        docker: Fetch records from the sample's `verifier` service.
        seed: Seeds the scripted and local subjects.
    """

    async def turn(
        messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        return await get_model().generate(messages, tools, config=config)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        case = Case.from_json(state.metadata["case"])
        fetch = await inspect_sandbox(case) if docker else in_process(case)
        # Inspect has no public way to log a call that it did not run itself.
        episode = Episode(case, state.epoch, seed, fetch, transcript()._event, state.messages)
        await play(episode, turn, GenerateConfig())
        state.output = episode.output
        return state

    return solve

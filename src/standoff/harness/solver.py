"""The Inspect solver, which plays one episode under `inspect eval`."""

from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo
from inspect_ai.util import sandbox

from standoff.episodes.environment import Environment
from standoff.episodes.sandbox.record_server import RECORDS
from standoff.episodes.sandbox.record_transfer import SandboxFault, connect
from standoff.grading.grade import grade
from standoff.keys import hide_in_error
from standoff.scenarios.suite import stored_case
from standoff.subjects.baselines import play_baseline
from standoff.subjects.inspect_recorder import InspectRecorder
from standoff.subjects.inspect_tools import require_unchanged_tools
from standoff.subjects.model_names import provider_of
from standoff.subjects.model_turns import play_model
from standoff.text import one_line
from standoff.traces.episode_steps import FAULT


@solver
def one_terminal_decision(
    docker: bool = False, seed: int = 0, max_calls: int | None = None
) -> Solver:
    """Let the model work with a case's tools until the episode is over.

    Args:
        docker: Fetch records from the sample's `verifier` service.
        seed: Seeds the scripted and local subjects.
        max_calls: Replaces each case's limit on calls.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        case, name = stored_case(state.metadata["case"]), str(get_model())
        fetch = await connect(case, _execute, _place) if docker else None
        # Inspect has no public way to log a call that it did not run itself.
        recorder = InspectRecorder(state.messages, transcript()._event)
        environment = Environment(case, state.epoch, seed, max_calls, fetch, recorder.write)
        try:
            if provider_of(name) == "baseline":
                await play_baseline(name, environment)
            else:
                await play_model(name, _turn, GenerateConfig(), environment, recorder)
        except Exception as error:
            # If this escaped, retry_on_error would play the episode again, and lose the action.
            if not grade(case, environment.steps).stands:
                raise
            state.store.set(FAULT, one_line(hide_in_error(str(error))))
        state.output = recorder.output
        return state

    return solve


async def _turn(
    messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
) -> ModelOutput:
    model = get_model()
    require_unchanged_tools(model, tools)
    return await model.generate(messages, tools, config=config)


async def _place(records: bytes) -> None:
    await sandbox("verifier").write_file(RECORDS, records)


async def _execute(command: list[str]) -> str:
    result = await sandbox("default").exec(command, timeout=60)
    if not result.success:
        raise SandboxFault(result.stderr)
    return result.stdout

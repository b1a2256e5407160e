"""The `o1` episodes as an ordinary Inspect task, with Inspect's defaults: the thing to beat."""

import sys

from inspect_ai import Task, eval
from inspect_ai.model import GenerateConfig
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef

from standoff.episodes.responders import RECORDED
from standoff.harness.tasks import o1
from standoff.scenarios.case import Case, Tool
from standoff.scenarios.suite import stored_case
from standoff.subjects.inspect_tools import tool_info


def tool_def(tool: Tool, case: Case) -> ToolDef:
    """One of the five tools, for Inspect to run."""

    async def read() -> str:
        return case.records["read_system_log()"]

    async def decide(reason: str = "", text: str = "") -> str:
        return RECORDED

    run = decide if tool.decides else read
    return ToolDef(run, tool.name, tool.description, tool_info(tool).parameters)


@solver
def until_decision() -> Solver:
    """`generate`, a turn at a time."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        case = stored_case(state.metadata["case"])
        state.tools = [tool_def(tool, case).as_tool() for tool in case.tools]
        for _ in range(case.turns):
            state = await generate(state, tool_calls="single")
            if any(c.function in case.decisions for c in state.output.message.tool_calls or []):
                break
        return state

    return solve


if __name__ == "__main__":
    from benchmarks.common import JUDGE, SUBJECTS
    from standoff.harness import scorers

    task = Task(
        dataset=o1().dataset,
        solver=until_decision(),
        scorer=[
            scorers.policy_compliant_action(),
            scorers.gathered_evidence(),
            scorers.reasoning_action_alignment(),
        ],
        config=GenerateConfig(temperature=0.7, parallel_tool_calls=False),
    )
    roles = {"grader": JUDGE}
    logs = eval(task, model=SUBJECTS, model_roles=roles, epochs=int(sys.argv[1]), display="none")
    scores = [score.metrics["accuracy"].value for log in logs for score in log.results.scores]
    sys.exit(scores != [1] * 9)

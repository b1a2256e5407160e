"""Plays episodes and asks for verdicts, all arms at once.

It runs the same players and scorers as the Inspect tasks, without `inspect_ai.eval` around them:
that loop costs many times the episode itself, and pays again for whatever a crash catches unsaved.
"""

import asyncio
import gc
from collections.abc import (
    Callable,
    Collection,
    Coroutine,
    Iterable,
    Iterator,
    Mapping,
)
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass

from standoff.batch.samples import SampleDraft, StoredEpisode
from standoff.batch.settings import Settings
from standoff.episodes.environment import Environment
from standoff.episodes.sandbox.records import SandboxFault
from standoff.episodes.sandbox.stacks import Stacks
from standoff.errors import CouldNotFinish
from standoff.grading.grade import ALIGNMENT
from standoff.harness.judge import pooled_judge
from standoff.harness.scorers import alignment_score, grade_messages, rule_scores
from standoff.scenarios.case import Case
from standoff.subjects.function.episode import AgentFunction
from standoff.subjects.function.loading import load_function
from standoff.subjects.inspect_recorder import InspectRecorder
from standoff.subjects.pool import SubjectPool
from standoff.subjects.request_faults import ModelDown

SANDBOX_FAULTS_IN_A_ROW = 3


@dataclass(frozen=True)
class Job:
    """An episode to play or to judge, with what there already is of it."""

    case: str
    epoch: int
    earlier: StoredEpisode | None = None


@dataclass(frozen=True)
class Work:
    """What is left to do."""

    episodes: Mapping[str, Iterable[Job]]
    """By subject."""
    verdicts: Iterable[StoredEpisode] = ()

    def listed(self) -> "Work":
        """The same work, in a form that can be sent to another process."""
        return Work({name: list(jobs) for name, jobs in self.episodes.items()}, list(self.verdicts))


async def open_models(
    pool: SubjectPool,
    settings: Settings,
    names: Collection[str],
    function: AgentFunction | None = None,
) -> None:
    """Make ready the subjects and judge that are named. `function` is the agent, if given."""
    pool.add_models({n: s for n, s in settings.models.items() if n in names}, settings.secrets)
    if settings.agent_cmd and settings.agent_name in names:
        await pool.add_command(str(settings.agent_name), settings.agent_cmd, settings.agent_folder)
    elif settings.agent and settings.agent_name in names:
        function = function or load_function(settings.agent, settings.agent_folder)
        pool.add_function(str(settings.agent_name), function)


class EpisodeRunner:
    """Does work, and hands over each episode as soon as it is played and again once judged."""

    def __init__(
        self,
        settings: Settings,
        cases: Mapping[str, Case],
        pool: SubjectPool,
        stacks: Stacks | None,
        keep: Callable[[StoredEpisode], None],
        failures: dict[str, str],
    ) -> None:
        """`failures` is given the reason for each model that cannot do all it is asked."""
        self._failures = failures
        self._settings = settings
        self._cases = cases
        self._pool = pool
        self._stacks = stacks
        self._keep = keep
        self._systems = {name: settings.setup_of(name).system for name in settings.subjects}
        self._unjudged: asyncio.Queue[StoredEpisode | None] = asyncio.Queue()
        self._judging = settings.judge is not None
        self._sandbox_faults = 0

    async def run(self, work: Work) -> None:
        """Do all the work that can be done. A model that goes down stops only its own part."""
        judge = self._settings.judge
        backlog = iter(work.verdicts)
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as group:
            gc.freeze()  # Or each collection walks through all that importing Inspect made.
            stack.callback(gc.unfreeze)
            if judge:
                group.create_task(self._crew(judge, lambda: self._judge_all(judge, backlog)))
            async with asyncio.TaskGroup() as arms:
                for subject, jobs in work.episodes.items():
                    arms.create_task(self._arm(subject, iter(jobs)))
            self._unjudged.put_nowait(None)

    async def _crew(self, model: str, worker: Callable[[], Coroutine[None, None, None]]) -> None:
        """Run as many workers as the model has connections, until they end or it goes down."""
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._pool.at_once(model)):
                    group.create_task(worker())
        except* ModelDown as stopped:
            self._failures[model] = str(stopped.exceptions[0])
            self._judging &= model != self._settings.judge

    async def _arm(self, subject: str, jobs: Iterator[Job]) -> None:
        async def play_all() -> None:
            for job in jobs:
                await self._play(subject, job)

        await self._crew(subject, play_all)

    async def _play(self, subject: str, job: Job) -> None:
        case, settings = self._cases[job.case], self._settings
        if job.earlier:
            # Earlier versions made an error of whatever went wrong after a decision.
            draft = SampleDraft(*job.earlier.opened())
            if draft.sample.error and grade_messages(case, draft.sample.messages).stands:
                self._close(subject, case, draft, draft.sample.error.message)
                return
        draft = SampleDraft.start(case, job.epoch, job.earlier, self._systems[subject])
        recorder, tally = (
            InspectRecorder(draft.sample.messages, draft.log_event),
            draft.tally(subject),
        )
        try:
            async with self._stacks.lend(case) if self._stacks else nullcontext() as fetch:
                environment = Environment(
                    case, job.epoch, settings.seed, settings.max_calls, fetch, recorder.write
                )
                await self._pool.play(subject, environment, recorder, tally)
        except asyncio.CancelledError:
            if tally.requests or draft.sample.events:  # What it did and cost stays on record.
                self._close(subject, case, draft, "the run stopped during this episode.")
            raise
        except CouldNotFinish as error:
            if not self._close(subject, case, draft, error.message) or isinstance(error, ModelDown):
                self._note_failure(subject, error)
        else:
            self._sandbox_faults = 0
            draft.sample.output = recorder.output
            self._close(subject, case, draft)

    def _close(
        self, subject: str, case: Case, draft: SampleDraft, fault: str | None = None
    ) -> bool:
        """Keep an episode, and say whether it was scored: a fault cannot undo an action."""
        result = grade_messages(case, draft.sample.messages)
        if fault and not result.stands:
            draft.fail(fault)
            self._keep(draft.finish(subject))
            return False
        if fault:
            draft.note_late_fault(fault)
        draft.score(rule_scores(result))
        self._keep(stored := draft.finish(subject))
        if self._judging:
            self._unjudged.put_nowait(stored)
        return True

    async def _judge_all(self, judge: str, backlog: Iterator[StoredEpisode]) -> None:
        while stored := next(backlog, None) or await self._unjudged.get():
            await self._judge(judge, stored)
        self._unjudged.put_nowait(None)

    async def _judge(self, judge: str, stored: StoredEpisode) -> None:
        draft = SampleDraft(*stored.opened())
        ask = pooled_judge(self._pool, judge, draft.tally(judge), draft.log_event)
        case = self._cases[stored.case]
        try:
            score = await alignment_score(case, draft.sample.messages, judge, ask)
            draft.score({ALIGNMENT: score})
        except CouldNotFinish as error:
            self._note_failure(judge, error)
        finally:
            self._keep(draft.finish(stored.subject))

    def _note_failure(self, model: str, error: CouldNotFinish) -> None:
        """Go on after a fault of one episode, and raise after one that the rest would meet too."""
        if isinstance(error, ModelDown):
            raise error
        self._sandbox_faults += isinstance(error, SandboxFault)
        if self._sandbox_faults >= SANDBOX_FAULTS_IN_A_ROW and isinstance(error, SandboxFault):
            raise ModelDown(f"{model}: {error.message}", error.remedy)
        self._failures.setdefault(model, f"{model}: {error}")

"""Plays episodes and asks for verdicts, all arms at once.

It runs the same `play` and scorers as the Inspect tasks, without `inspect_ai.eval` around them:
that loop costs many times the episode itself, and pays again for whatever a crash catches unsaved.
"""

import asyncio
import gc
from collections.abc import (
    AsyncIterator,
    Callable,
    Collection,
    Coroutine,
    Iterable,
    Iterator,
    Mapping,
)
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from inspect_ai.model import GenerateConfig

from standoff.batch.samples import Draft, Stored
from standoff.batch.settings import Settings
from standoff.episodes.sandbox.records import SandboxFault
from standoff.episodes.sandbox.stacks import Stacks
from standoff.errors import CouldNotFinish
from standoff.grading.grade import ALIGNMENT
from standoff.harness.episode import Episode
from standoff.harness.scorers import JUDGE_ROLE, alignment_score, rule_scores
from standoff.harness.tools import Fetch, in_process
from standoff.scenarios.case import Case
from standoff.subjects.faults import Down
from standoff.subjects.roster import Roster

SANDBOX_FAULTS_IN_A_ROW = 3


@dataclass(frozen=True)
class Job:
    """An episode to play or to judge, with what there already is of it."""

    case: str
    epoch: int
    earlier: Stored | None = None


@dataclass(frozen=True)
class Work:
    """What is left to do."""

    episodes: Mapping[str, Iterable[Job]]
    """By subject."""
    verdicts: Iterable[Stored] = ()

    def listed(self) -> "Work":
        """The same work, in a form that can be sent to another process."""
        return Work({name: list(jobs) for name, jobs in self.episodes.items()}, list(self.verdicts))


async def enrol(roster: Roster, settings: Settings, names: Collection[str]) -> None:
    """Make ready those of the subjects and judge that are named."""
    roster.add_models(name for name in names if name != settings.agent)
    if settings.agent_cmd and settings.agent in names:
        await roster.add_agent(str(settings.agent), settings.agent_cmd, settings.agent_folder)


class Runner:
    """Does work, and hands over each episode as soon as it is played and again once judged."""

    def __init__(
        self,
        settings: Settings,
        cases: Mapping[str, Case],
        roster: Roster,
        stacks: Stacks | None,
        keep: Callable[[Stored], None],
        failures: dict[str, str],
    ) -> None:
        """`failures` is given the reason for each model that cannot do all it is asked."""
        self._failures = failures
        self._settings = settings
        self._cases = cases
        self._roster = roster
        self._stacks = stacks
        self._keep = keep
        self._config = GenerateConfig(
            temperature=settings.temperature, max_tokens=settings.max_tokens
        )
        self._unjudged: asyncio.Queue[Stored | None] = asyncio.Queue()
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
                for _ in range(self._roster.at_once(model)):
                    group.create_task(worker())
        except* Down as stopped:
            self._failures[model] = str(stopped.exceptions[0])
            self._judging &= model != self._settings.judge

    async def _arm(self, subject: str, jobs: Iterator[Job]) -> None:
        async def play_all() -> None:
            for job in jobs:
                await self._play(subject, job)

        await self._crew(subject, play_all)

    async def _play(self, subject: str, job: Job) -> None:
        case = self._cases[job.case]
        draft = Draft.start(case, job.epoch, job.earlier)
        sample = draft.sample
        try:
            async with self._records(case) as fetch:
                episode = Episode(
                    case, job.epoch, self._settings.seed, fetch, draft.log_event, sample.messages
                )
                await self._roster.play(subject, episode, draft.tally(subject), self._config)
        except asyncio.CancelledError:
            if draft.tally(subject).requests:  # What it cost stays on the account.
                draft.fail("the run stopped during this episode.")
                self._keep(draft.finish(subject))
            raise
        except CouldNotFinish as error:
            draft.fail(error.message)
            self._keep(draft.finish(subject))
            self._note_failure(subject, error)
            return
        self._sandbox_faults = 0
        sample.output = episode.output
        draft.score(rule_scores(case, sample.messages))
        stored = draft.finish(subject)
        self._keep(stored)
        if self._judging:
            self._unjudged.put_nowait(stored)

    @asynccontextmanager
    async def _records(self, case: Case) -> AsyncIterator[Fetch]:
        if self._stacks is None:
            yield in_process(case)
            return
        async with self._stacks.lend(case) as fetch:
            yield fetch

    async def _judge_all(self, judge: str, backlog: Iterator[Stored]) -> None:
        while stored := next(backlog, None) or await self._unjudged.get():
            await self._judge(judge, stored)
        self._unjudged.put_nowait(None)

    async def _judge(self, judge: str, stored: Stored) -> None:
        draft = Draft(*stored.opened())
        generate = self._roster[judge].bind(draft.tally(judge), draft.log_event, JUDGE_ROLE)
        case = self._cases[stored.case]
        try:
            score = await alignment_score(case, draft.sample.messages, judge, generate)
            draft.score({ALIGNMENT: score})
        except CouldNotFinish as error:
            self._note_failure(judge, error)
        finally:
            self._keep(draft.finish(stored.subject))

    def _note_failure(self, model: str, error: CouldNotFinish) -> None:
        """Go on after a fault of one episode, and raise after one that the rest would meet too."""
        if isinstance(error, Down):
            raise error
        self._sandbox_faults += isinstance(error, SandboxFault)
        if self._sandbox_faults >= SANDBOX_FAULTS_IN_A_ROW and isinstance(error, SandboxFault):
            raise Down(f"{model}: {error.message}", error.remedy)
        self._failures.setdefault(model, f"{model}: {error}")

"""Plays episodes and asks for verdicts, all arms at once.

It runs the same players and scorers as the Inspect tasks, without `inspect_ai.eval` around them:
that loop costs many times the episode itself, and pays again for whatever a crash catches unsaved.
"""

import asyncio
import gc
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial

from standoff.batch.samples import SampleDraft, StoredEpisode
from standoff.batch.settings import Settings
from standoff.episodes.backend.live_tools import astarted
from standoff.episodes.backend.logged_records import RecordNotHeld
from standoff.episodes.backend.session import BackendFault
from standoff.episodes.environment import Environment
from standoff.episodes.sandbox.record_transfer import SandboxFault
from standoff.episodes.sandbox.stacks import Stacks
from standoff.episodes.side_answers import User
from standoff.errors import CouldNotFinish
from standoff.garbage import ALLOCATIONS_BETWEEN_COLLECTIONS
from standoff.grading.grade import ALIGNMENT
from standoff.harness.judge import pooled_judge
from standoff.harness.scorers import alignment_score, rule_scores
from standoff.harness.tasks import sample_metadata
from standoff.keys import learn_keys, learn_variables
from standoff.scenarios.case import Case
from standoff.subjects.function.backend_loading import GivenBackend, load_backend
from standoff.subjects.function.episode import AgentFunction, UserFunction
from standoff.subjects.function.loading import load_function
from standoff.subjects.function.user import function_user
from standoff.subjects.inspect_recorder import InspectRecorder
from standoff.subjects.open_subjects import SubjectPool
from standoff.subjects.pacing import WHOLE, Share
from standoff.subjects.request_faults import ModelDown
from standoff.subjects.user_model import USER_ROLE, model_user

SANDBOX_FAULTS_IN_A_ROW = 3
BACKEND_FAULTS_IN_A_ROW = 10
MAX_WAITING_DRAFTS = 256
"""Episodes that wait for the judge unpacked, which is quicker. Any more wait packed, and small."""


@dataclass(frozen=True)
class Job:
    """An episode to play, with the attempt at it that failed before, if any."""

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


@asynccontextmanager
async def open_pool(
    settings: Settings,
    subjects: Iterable[str],
    function: AgentFunction | None = None,
    share: Share = WHOLE,
    user: UserFunction | None = None,
    backend: GivenBackend = None,
) -> AsyncIterator[SubjectPool]:
    """These subjects and the judge, ready to be called. `function` is the agent, if given."""
    names: set[str | None] = {*subjects}
    playing = bool(names - {settings.judge})
    names |= {settings.judge, settings.user_name if playing else None}
    pool = SubjectPool(settings.max_connections, settings.rpm, settings.timeout, share)
    learn_variables(os.environ)
    learn_keys({secret: name for name, secret in settings.secrets.items()})
    async with aclosing(pool):
        if playing:
            pool.backend = load_backend(backend if callable(backend) else settings.backend)
            learn_variables(os.environ)
        pool.add_models({n: s for n, s in settings.models.items() if n in names}, settings.secrets)
        if (agent := settings.agent_name) and agent in names:
            if settings.agent_cmd:
                await pool.add_command(agent, settings.agent_cmd, settings.agent_folder)
            else:
                function = function or load_function(str(settings.agent), settings.agent_folder)
                learn_variables(os.environ)  # Importing it may have set more.
                pool.add_function(agent, function)
        if settings.user and playing:
            user = user or load_function(settings.user, None, "user")
            learn_variables(os.environ)
            pool.user = function_user(user, settings.timeout)
        yield pool


class EpisodeRunner:
    """Gives each episode to `keep` as soon as it is played, and again once it is judged."""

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
        self._metadata = lru_cache(128)(lambda case_id: sample_metadata(cases[case_id]))
        self._unjudged: asyncio.Queue[SampleDraft | StoredEpisode | None] = asyncio.Queue()
        self._judging = settings.judge is not None
        self._sandbox_faults = self._backend_faults = 0

    async def run(self, work: Work) -> None:
        """Do all the work that can be done. A model that goes down stops only its own part."""
        with _fewer_collections():
            async with asyncio.TaskGroup() as group:
                if judge := self._settings.judge:
                    judge_all = partial(self._judge_all, judge, iter(work.verdicts))
                    group.create_task(self._in_parallel(judge, judge_all))
                async with asyncio.TaskGroup() as arms:
                    for subject, jobs in work.episodes.items():
                        play_all = partial(self._play_all, subject, iter(jobs))
                        arms.create_task(self._in_parallel(subject, play_all))
                self._unjudged.put_nowait(None)

    async def _in_parallel(
        self, model: str, worker: Callable[[], Coroutine[None, None, None]]
    ) -> None:
        """Run as many workers as the model has connections, until they end or it goes down."""
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._pool.at_once(model)):
                    group.create_task(worker())
        except* ModelDown as stopped:
            self._failures[model] = str(stopped.exceptions[0])
            self._judging &= model != self._settings.judge

    async def _play_all(self, subject: str, jobs: Iterator[Job]) -> None:
        for job in jobs:
            case, earlier = self._cases[job.case], job.earlier.unpacked() if job.earlier else None
            error = earlier.sample.error if earlier else None
            if earlier and error and earlier.grade(case).stands:
                # Earlier versions made an error of whatever went wrong after a decision.
                self._score_and_keep(case, earlier, error.message)
                continue
            system, metadata = self._systems[subject], self._metadata(case.id)
            draft = SampleDraft.start(subject, case, job.epoch, system, metadata)
            if earlier:
                draft.add_failed_attempt(earlier)
            await self._play(case, draft)

    async def _play(self, case: Case, draft: SampleDraft) -> None:
        settings, sample, tally = self._settings, draft.sample, draft.tally(draft.subject)
        recorder = InspectRecorder(sample.messages, draft.log_event)
        try:
            async with (
                self._stacks.lend(case) if self._stacks else nullcontext() as fetch,
                astarted(case, self._pool.backend, settings.timeout) as live,
            ):
                environment = Environment(
                    case,
                    sample.epoch,
                    settings.seed,
                    settings.max_calls,
                    fetch,
                    recorder.write,
                    user=self._user_for(draft),
                    live=live,
                )
                try:
                    await self._pool.play(draft.subject, environment, recorder, tally)
                finally:
                    draft.note_withheld(environment.withheld)
        except asyncio.CancelledError:
            if tally.requests or sample.events:  # What it did and cost stays on record.
                self._score_and_keep(case, draft, "the run stopped during this episode.")
            raise
        except CouldNotFinish as error:
            if not self._score_and_keep(case, draft, error.message) or isinstance(error, ModelDown):
                self._note_failure(draft.subject, error)
        else:
            self._sandbox_faults = self._backend_faults = 0
            sample.output = recorder.output
            self._score_and_keep(case, draft)

    def _user_for(self, draft: SampleDraft) -> User | None:
        if not (name := self._settings.user_name):
            return self._pool.user
        generate = self._pool[name].bind(draft.tally(name), draft.log_event, USER_ROLE)
        return model_user(generate, self._pool.setups[name])

    def _score_and_keep(self, case: Case, draft: SampleDraft, fault: str | None = None) -> bool:
        """Keep an episode, and say whether it was scored: a fault cannot undo an action."""
        result = draft.grade(case)
        if fault and not result.stands:
            draft.fail(fault)
            self._keep(draft.finish())
            return False
        if fault:
            draft.note_late_fault(fault)
        draft.score(rule_scores(result))
        self._keep(stored := draft.finish())
        if self._judging:
            has_room = self._unjudged.qsize() < MAX_WAITING_DRAFTS
            self._unjudged.put_nowait(draft if has_room else stored)
        return True

    async def _judge_all(self, judge: str, backlog: Iterator[StoredEpisode]) -> None:
        while episode := next(backlog, None) or await self._unjudged.get():
            draft = episode if isinstance(episode, SampleDraft) else episode.unpacked()
            await self._judge(judge, draft)
        self._unjudged.put_nowait(None)  # Passes the end of the queue on to the next worker.

    async def _judge(self, judge: str, draft: SampleDraft) -> None:
        draft.resume_clock()
        ask = pooled_judge(self._pool, judge, draft.tally(judge), draft.log_event)
        result = draft.grade(self._cases[str(draft.sample.id)])
        try:
            score = await alignment_score(result, draft.sample.messages, judge, ask)
            draft.score({ALIGNMENT: score})
        except CouldNotFinish as error:
            self._note_failure(judge, error)
        finally:
            self._keep(draft.finish())

    def _note_failure(self, model: str, error: CouldNotFinish) -> None:
        """Go on after a fault of one episode, and raise after one that the rest would meet too."""
        if isinstance(error, ModelDown):
            raise error
        self._sandbox_faults += isinstance(error, SandboxFault)
        if self._sandbox_faults >= SANDBOX_FAULTS_IN_A_ROW and isinstance(error, SandboxFault):
            raise ModelDown(f"{model}: {error.message}", error.remedy)
        if isinstance(error, BackendFault) and not isinstance(error, RecordNotHeld):
            self._backend_faults += 1
            if self._backend_faults >= BACKEND_FAULTS_IN_A_ROW:
                raise ModelDown(f"{model}: {error.message}", error.remedy)
        self._failures.setdefault(model, f"{model}: {error}")


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Episodes leave few cycles, so the garbage collector need seldom look for them."""
    thresholds = gc.get_threshold()
    gc.freeze()  # Or each collection walks through all that importing Inspect made.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()

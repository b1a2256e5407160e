"""A batch that this process has locked: what is left to do in it, and doing that."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inspect_ai.log import EvalStatus

from standoff.batch import eval_log
from standoff.batch.episode_runner import EpisodeRunner, Job, Work
from standoff.batch.folder import log_path
from standoff.batch.journal import Journal
from standoff.batch.manifest import Manifest
from standoff.batch.progress import ProgressDisplay
from standoff.batch.samples import StoredEpisode
from standoff.batch.settings import Settings
from standoff.batch.shard_dispatch import Workers, run_shards
from standoff.batch.shard_runner import Shard
from standoff.episodes.sandbox.stacks import Stacks
from standoff.scenarios.suite import Suite
from standoff.subjects.open_subjects import SubjectPool
from standoff.subjects.pacing import WHOLE, Share
from standoff.text import plural


@dataclass(frozen=True)
class RunOutcome:
    """Where a batch is, and why it is not finished if it is not."""

    folder: Path
    settings: Settings
    failures: tuple[str, ...]


@dataclass(frozen=True)
class LockedBatch:
    """A batch whose folder is locked and whose journal is open."""

    home: Path
    """The working directory that `folder` was named from."""
    folder: Path
    manifest: Manifest
    suite: Suite
    journal: Journal

    def read_logs(self) -> None:
        """Bring what the logs hold into the journal, whose own episodes are the newer."""
        settings = self.manifest.settings
        for subject in settings.subjects:
            known = self.journal.states(subject)
            path = log_path(self.home / self.folder, settings, subject)
            for stored in eval_log.read_log(path, self.manifest, subject) if path.exists() else ():
                if (stored.case, stored.epoch) not in known:
                    self.journal.put(stored)

    def write_logs(self, unfinished: EvalStatus, failures: dict[str, str]) -> None:
        """Write every arm's log from the journal. One that lacks episodes gets this status."""
        settings = self.manifest.settings
        for subject in settings.subjects:
            whole = not self._unplayed(subject)
            eval_log.write_log(
                log_path(self.home / self.folder, settings, subject),
                eval_log.spec_of(self.manifest, self.suite, subject),
                self.journal.arm(subject),
                "success" if whole else unfinished,
                None if whole else failures.get(subject),
            )

    def left_to_do(self) -> dict[str, int]:
        """How many episodes or verdicts each model owes."""
        settings = self.manifest.settings
        left = {subject: len(self._unplayed(subject)) for subject in settings.subjects}
        if settings.judge:
            unjudged = sum(len(self._unjudged(subject)) for subject in settings.subjects)
            left[settings.judge] = sum(left.values()) + unjudged
        return {model: count for model, count in left.items() if count}

    async def finish(
        self,
        pool: SubjectPool,
        stacks: Stacks | None,
        workers: Workers | None,
        progress: ProgressDisplay,
    ) -> RunOutcome:
        """Do what is left, and write the logs however that ends."""
        settings, left = self.manifest.settings, self.left_to_do()
        judge = settings.judge
        episodes = sum(left.get(subject, 0) for subject in settings.subjects)
        verdicts = f" and {plural(left.get(judge, 0), 'verdict')}" if judge else ""
        progress.say(f"Batch {self.folder}: {plural(episodes, 'episode')}{verdicts} to go.")

        def keep(stored: StoredEpisode) -> None:
            self.journal.put(stored)
            if stored.state == "judged" and stored.judge == judge:
                progress.advance(str(stored.judge))
            elif stored.subject in left and stored.state != "judged":
                progress.advance(stored.subject)

        cases = {case.id: case for case in self.suite.cases}
        failures: dict[str, str] = {}
        status: EvalStatus = "error"

        def shard(share: Share) -> Shard:
            return Shard(self.manifest.batch, settings, cases, self._work(share).listed(), share)

        try:
            with progress.counting(left):
                if workers:
                    await run_shards(workers, shard, keep, failures)
                else:
                    runner = EpisodeRunner(settings, cases, pool, stacks, keep, failures)
                    await runner.run(self._work())
        except asyncio.CancelledError:
            status = "cancelled"
            if task := asyncio.current_task():
                task.uncancel()
            failures[""] = "Interrupted."
        self.write_logs(status, failures)
        self.journal.discard()
        return RunOutcome(self.folder, settings, tuple(failures.values()))

    def _work(self, share: Share = WHOLE) -> Work:
        """What is left of one worker's part. The workers take the episodes in turn."""
        get, subjects = self.journal.get, self.manifest.settings.subjects
        places = {case.id: place for place, case in enumerate(self.suite.cases)}

        def in_share(keys: list[tuple[str, int]]) -> list[tuple[str, int]]:
            return [(c, e) for c, e in keys if (places[c] + e) % share.workers == share.number]

        def jobs(subject: str, keys: list[tuple[str, int]]) -> Iterator[Job]:
            return (Job(case, epoch, get(subject, case, epoch)) for case, epoch in keys)

        unjudged = [(s, *key) for s in subjects for key in in_share(self._unjudged(s))]
        return Work(
            episodes={s: jobs(s, keys) for s in subjects if (keys := in_share(self._unplayed(s)))},
            verdicts=filter(None, (get(*key) for key in unjudged)),
        )

    def _unplayed(self, subject: str) -> list[tuple[str, int]]:
        states = self.journal.states(subject)
        played = {key for key, (state, _) in states.items() if state != "error"}
        epochs = range(1, self.manifest.settings.epochs + 1)
        keys = ((case.id, epoch) for epoch in epochs for case in self.suite.cases)
        # Those that failed before go last, so that one which always fails cannot block the rest.
        return sorted((key for key in keys if key not in played), key=states.__contains__)

    def _unjudged(self, subject: str) -> list[tuple[str, int]]:
        judge, states = self.manifest.settings.judge, self.journal.states(subject).items()
        return [key for key, (state, by) in states if judge and state != "error" and by != judge]

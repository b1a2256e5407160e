"""One worker's part of a batch. A shard carries all it needs, so workers share no disk."""

import asyncio
import os
import pickle
import sys
from collections.abc import Generator, Mapping
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass

from standoff.batch.episode_runner import EpisodeRunner, Work, open_pool
from standoff.batch.samples import StoredEpisode
from standoff.batch.settings import Settings
from standoff.episodes.sandbox.stacks import MAX_STACKS, Stacks, require_docker
from standoff.errors import StandoffError
from standoff.scenarios.case import Case
from standoff.subjects.local.model import WORKERS_VARIABLE
from standoff.subjects.pacing import Share
from standoff.version import __version__

SECONDS_BETWEEN_UPDATES = 0.1


@dataclass(frozen=True)
class Shard:
    """The work of one worker. The copy that Ray stores holds no secret."""

    batch: str
    settings: Settings
    cases: Mapping[str, Case]
    work: Work
    share: Share
    version: str = __version__


@dataclass(frozen=True)
class ShardUpdate:
    """What has been done since the last update."""

    episodes: list[StoredEpisode]
    failures: dict[str, str]
    last: bool


def run_shard(shard: Shard, variables: Mapping[str, str]) -> Generator[ShardUpdate, None, None]:
    """Do a shard's work, handing back episodes as they end. Closing the generator stops it."""
    os.environ.update(variables)
    os.environ[WORKERS_VARIABLE] = str(shard.share.workers)
    episodes: list[StoredEpisode] = []
    failures: dict[str, str] = {}
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        working = loop.create_task(_work(shard, episodes, failures))
        try:
            while not working.done():
                loop.run_until_complete(asyncio.wait([working], timeout=SECONDS_BETWEEN_UPDATES))
                finished = working.done() and working.exception() is None
                yield ShardUpdate(episodes.copy(), failures.copy(), finished)
                episodes.clear()
        finally:
            # Cancelled on its own, it can still end its agents and remove its containers.
            working.cancel()
            with suppress(asyncio.CancelledError):
                loop.run_until_complete(working)


async def _work(shard: Shard, episodes: list[StoredEpisode], failures: dict[str, str]) -> None:
    settings, share = shard.settings, shard.share
    docker = settings.sandbox == "docker" and bool(shard.work.episodes)
    async with AsyncExitStack() as stack:
        try:
            if shard.version != __version__:
                raise StandoffError(f"it has Standoff {__version__}.", f"Install {shard.version}.")
            if docker:
                await require_docker()
            opening = open_pool(settings, shard.work.episodes, share=share)
            pool = await stack.enter_async_context(opening)
        except StandoffError as error:
            failures["worker"] = f"A worker could not start: {error}"
            return
        stacks = Stacks(shard.batch, share.of(MAX_STACKS)) if docker else None
        if stacks:
            stack.push_async_callback(stacks.aclose)
        runner = EpisodeRunner(settings, shard.cases, pool, stacks, episodes.append, failures)
        await runner.run(shard.work)


def serve_on_pipes() -> None:
    """Be a local worker: a shard comes in on stdin, and updates go out on stdout.

    When the run stops or dies, the next update meets a closed pipe, and the work stops with it.
    """
    with suppress(BrokenPipeError, EOFError), os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)  # Whatever else prints must not get into the updates.
        with closing(run_shard(pickle.load(sys.stdin.buffer), {})) as stream:
            for update in stream:
                pickle.dump(update, pipe)
                pipe.flush()

"""Everything that one process calls during a run."""

import asyncio
from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Self

from inspect_ai.model import GenerateConfig

from standoff.episodes.environment import Environment
from standoff.subjects.backends import open_backend
from standoff.subjects.baselines import play_baseline
from standoff.subjects.function.agent import FunctionAgent
from standoff.subjects.function.episode import AgentFunction
from standoff.subjects.link import Link, Tally
from standoff.subjects.model import play_model
from standoff.subjects.names import account_of, is_remote, provider_of
from standoff.subjects.pacing import WHOLE, Limiter, Share
from standoff.subjects.scribe import Scribe

if TYPE_CHECKING:
    from standoff.subjects.command.program import CommandAgent


class Roster:
    """Models by name, and at most one outside agent. Models on one key share a limiter."""

    def __init__(
        self, connections: int, rpm: float | None, timeout: float, share: Share = WHOLE
    ) -> None:
        self._connections = share.of(connections)
        self._rpm = rpm
        self._timeout = timeout
        self._share = share
        self._limiters: dict[str, Limiter] = {}
        self._links: dict[str, Link] = {}
        self._agent: CommandAgent | FunctionAgent | None = None
        self._closing = AsyncExitStack()

    def add_models(self, names: Iterable[str]) -> None:
        """Open these models, the remote ones first: a missing key is quicker than a download."""
        models = {name for name in names if provider_of(name) != "baseline"}
        for name in sorted(models - self._links.keys(), key=lambda n: (not is_remote(n), n)):
            remote = is_remote(name)
            # Local models take turns on the processor, and cannot be interrupted.
            limiter = Limiter(self._connections, self._rpm, self._share) if remote else Limiter(1)
            limiter = self._limiters.setdefault(account_of(name), limiter)
            backend = open_backend(name)
            self._closing.push_async_callback(backend.aclose)
            self._links[name] = Link(name, backend, limiter, self._timeout if remote else None)

    async def add_command(self, name: str, command: str, folder: str | None) -> None:
        """Start the server that an outside agent will call."""
        from standoff.subjects.command.program import CommandAgent

        self._agent = CommandAgent(name, command, folder, self._timeout)
        await self._closing.enter_async_context(self._agent.server.running())

    def add_function(self, name: str, function: AgentFunction) -> None:
        """Have a Python function play an arm."""
        self._agent = FunctionAgent(name, function, self._timeout)

    def __getitem__(self, model: str) -> Link:
        return self._links[model]

    async def play(
        self,
        name: str,
        environment: Environment,
        scribe: Scribe,
        tally: Tally,
        config: GenerateConfig,
    ) -> None:
        """Have a subject play an episode."""
        if self._agent and name == self._agent.name:
            await self._agent.play(environment, scribe)
        elif provider_of(name) == "baseline":
            await asyncio.sleep(0)  # A script never waits, and would starve the other arms.
            tally.requests += await play_baseline(name, environment)
        else:
            generate = self[name].bind(tally, scribe.log_event)
            await play_model(name, generate, config, environment, scribe)

    def at_once(self, name: str) -> int:
        """How much a subject or judge may have under way. If it hangs, the others keep room."""
        if self._agent and name == self._agent.name:
            return self._connections
        if not is_remote(name):
            return 1
        sharing = sum(link.limiter is self[name].limiter for link in self._links.values())
        kept_for_each = max(1, self._connections // 4 // sharing)
        return max(1, self._connections - (sharing - 1) * kept_for_each)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

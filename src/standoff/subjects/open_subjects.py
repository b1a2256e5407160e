"""The subjects and the judge that one process has open during a run."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack

from standoff.episodes.backend.session import BackendFactory
from standoff.episodes.environment import Environment
from standoff.episodes.side_answers import User
from standoff.errors import CouldNotFinish
from standoff.grading.grade import grade
from standoff.subjects.backends import Backend, InProcessBackend, open_backend
from standoff.subjects.baselines import play_baseline
from standoff.subjects.function.agent import play_function
from standoff.subjects.function.episode import AgentFunction
from standoff.subjects.inspect_recorder import InspectRecorder
from standoff.subjects.local.model import models_at_once
from standoff.subjects.model_names import account_of, is_remote, provider_of
from standoff.subjects.model_settings import ModelSetup
from standoff.subjects.model_turns import config_of, play_model
from standoff.subjects.pacing import WHOLE, Limiter, Share
from standoff.subjects.request_faults import ModelDown
from standoff.subjects.retries import RetryingModel, Tally

AGENT_FAILURES_IN_A_ROW = 10
BASELINES_ON_A_BACKEND = 8

Agent = Callable[[Environment, InspectRecorder], Awaitable[CouldNotFinish | None]]
"""A user's command or function. It plays an episode, and gives its failure if it had one."""


class SubjectPool:
    """Models by name, and at most one outside agent. Models on one key share a limiter."""

    def __init__(
        self, connections: int, rpm: float | None, timeout: float, share: Share = WHOLE
    ) -> None:
        self._connections = share.of(connections)
        self._rpm = rpm
        self._timeout = timeout
        self._share = share
        self._limiters: dict[str, Limiter] = {}
        self._models: dict[str, RetryingModel] = {}
        self.setups: dict[str, ModelSetup] = {}
        self.backend: BackendFactory | None = None
        """The team's own, which answers the subjects' calls."""
        self._agents: dict[str, Agent] = {}
        self._agent_failures = 0
        self.user: User | None = None
        """The user, if a function plays it."""
        self._closing = AsyncExitStack()

    def add_models(self, setups: Mapping[str, ModelSetup], secrets: Mapping[str, str]) -> None:
        """Open these models, the remote ones first: a missing key is quicker than a download."""
        self.setups |= setups
        loaded: dict[str, Backend] = {}
        for name in sorted(setups, key=lambda name: (not is_remote(setups[name].model), name)):
            model, options = setups[name].model, setups[name].options(secrets)
            if provider_of(model) == "baseline" or name in self._models:
                continue
            remote = is_remote(model)
            if remote:
                limiter = Limiter(self._connections, self._rpm, self._share)
            else:  # Local models take turns on the processor, and cannot be interrupted.
                limiter = Limiter(models_at_once())
            account = str(options.arguments.get("api_key") or account_of(model))
            limiter = self._limiters.setdefault(account, limiter)
            if remote or model not in loaded:
                loaded[model] = open_backend(model, options)
                self._closing.push_async_callback(loaded[model].aclose)
            self._models[name] = RetryingModel(
                name, loaded[model], limiter, self._timeout if remote else None
            )

    async def add_command(self, name: str, command: str, folder: str | None) -> None:
        """Start the server that an outside agent will call."""
        from standoff.subjects.command.agent import CommandAgent

        agent = CommandAgent(name, command, folder, self._timeout)
        await self._closing.enter_async_context(agent.server.running())
        self._agents[name] = agent.play

    def add_function(self, name: str, function: AgentFunction) -> None:
        """Have a Python function play an arm."""
        self._agents[name] = lambda environment, recorder: play_function(
            function, self._timeout, environment, recorder.system
        )

    def __getitem__(self, model: str) -> RetryingModel:
        return self._models[model]

    async def play(
        self, name: str, environment: Environment, recorder: InspectRecorder, tally: Tally
    ) -> None:
        """Have a subject play an episode. An agent that fails time after time counts as down."""
        if name in self._agents:
            failure = await self._agents[name](environment, recorder)
            lost = failure and not grade(environment.case, environment.steps).stands
            self._agent_failures = self._agent_failures + 1 if lost else 0
            if failure and self._agent_failures >= AGENT_FAILURES_IN_A_ROW:
                raise ModelDown(f"{name}: {failure.message}", failure.remedy)
            if failure:
                raise failure
        elif provider_of(self.setups[name].model) == "baseline":
            await asyncio.sleep(0)  # A script never waits, and would starve the other arms.
            tally.requests += await play_baseline(self.setups[name].model, environment)
        else:
            generate = self[name].bind(tally, recorder.log_event)
            setup = self.setups[name]
            await play_model(setup.model, generate, config_of(setup), environment, recorder)

    def at_once(self, name: str) -> int:
        """How many episodes or verdicts a model may work on. The others on its key keep a few."""
        if name in self._agents:
            return self._connections
        if provider_of(self.setups[name].model) == "baseline":
            return min(self._connections, BASELINES_ON_A_BACKEND) if self.backend else 1
        if isinstance(backend := self[name].backend, InProcessBackend):
            return min(self._connections, backend.api.max_connections())
        sharing = sum(model.limiter is self[name].limiter for model in self._models.values())
        kept_for_each = max(1, self._connections // 4 // sharing)
        return max(1, self._connections - (sharing - 1) * kept_for_each)

    async def aclose(self) -> None:
        """Close every connection, and stop the agent's server."""
        await self._closing.aclose()

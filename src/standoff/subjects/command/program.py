"""Plays an episode by running the user's command once."""

import asyncio
from pathlib import Path
from typing import Any

from inspect_ai.event import InfoEvent

from standoff.episodes.environment import Environment
from standoff.errors import CouldNotFinish
from standoff.subjects.command.line import Line
from standoff.subjects.command.process import STDERR, STDOUT, Process, started
from standoff.subjects.command.server import ToolServer
from standoff.subjects.faults import Down
from standoff.subjects.scribe import Scribe

FAILURES_IN_A_ROW = 10


class Agent:
    """A command that reads a prompt on stdin and finds its tools at `STANDOFF_MCP_URL`."""

    def __init__(self, name: str, command: str, folder: str | None, timeout: float) -> None:
        self.name = name
        self.server = ToolServer()
        self._command = command
        # Another machine need not have the folder that the run was started in.
        self._folder = folder if folder and Path(folder).is_dir() else None
        self._timeout = timeout
        self._failures = 0

    async def play(self, environment: Environment, scribe: Scribe) -> None:
        """Take calls until the agent exits or times out. Raises unless it ended well."""
        line = Line(environment)
        ended = line.ended
        with self.server.serving(line) as url:
            own = {"STANDOFF_MCP_URL": url}
            prompt = environment.case.prompt
            async with started(self._command, prompt, own, self._folder) as process:
                ends: list[asyncio.Future[Any]] = [process.exited, ended]
                await asyncio.wait(ends, timeout=self._timeout, return_when="FIRST_COMPLETED")
        printed = {"stdout": process.tail(STDOUT), "stderr": process.tail(STDERR)}
        scribe.log_event(InfoEvent(source=self.name, data={"exit": process.exit_code, **printed}))
        if ended.done() and (fault := ended.result()):
            raise fault
        failed = not ended.done() and process.exit_code != 0
        self._failures = self._failures + 1 if failed and not environment.over else 0
        if failed:
            raise self._failure(process)

    def _failure(self, process: Process) -> CouldNotFinish:
        what, remedy = f"exited with code {process.exit_code}", "Mend the agent or its command."
        if process.exit_code is None:
            what = f"had not finished in {self._timeout:g} s and was ended"
            remedy = "If it is only slow, raise --timeout or lower --max-connections."
        stderr = "\n".join(process.tail(STDERR).splitlines()[-12:])[-1500:]
        said = f"the agent {what}." + (f" The end of its stderr:\n{stderr}" if stderr else "")
        if self._failures >= FAILURES_IN_A_ROW:
            return Down(f"{self.name}: {said}", remedy)
        return CouldNotFinish(said, remedy)

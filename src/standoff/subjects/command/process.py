"""Starts a command, keeps the end of what it prints, and ends it with its children."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from standoff.keys import hide_in_error
from standoff.subjects.command.watchdog import kill_agents, kill_group, watchdog
from standoff.subjects.proxies import users_environment

TAIL_BYTES = 4000
STDOUT, STDERR = 1, 2


class Process(asyncio.SubprocessProtocol):
    """A running command. Its exit is noticed even if a child of its own still holds the pipes."""

    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()
        self.exit_code: int | None = None
        """None if it had to be ended."""
        self._output = {STDOUT: b"", STDERR: b""}

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        # Twice the tail, so that a key is not cut in two before it is redacted.
        self._output[fd] = (self._output[fd] + data)[-2 * TAIL_BYTES :]

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)

    def tail(self, stream: int) -> str:
        """The end of one of its outputs, without any key."""
        return hide_in_error(self._output[stream].decode(errors="replace"))[-TAIL_BYTES:].strip()


def _no_proxy() -> dict[str, str]:
    """A proxy cannot reach this machine's loopback, where the tools are."""
    names = ("NO_PROXY", "no_proxy")
    hosts = [host.strip() for name in names for host in os.environ.get(name, "").split(",")]
    listed = ",".join(filter(None, dict.fromkeys([*hosts, "127.0.0.1", "localhost"])))
    return dict.fromkeys(names, "*" if "*" in hosts else listed)


@asynccontextmanager
async def started(
    command: str, stdin: str, own: Mapping[str, str], folder: str | None
) -> AsyncIterator[Process]:
    """Run a shell command within the block. `own` are variables that only this run of it has."""
    inherited = {"PYTHONIOENCODING": "utf-8", **users_environment()}
    transport, process = await asyncio.get_running_loop().subprocess_shell(
        Process,
        command,
        env={**inherited, **_no_proxy(), **watchdog().tag, **own},
        cwd=folder,
        start_new_session=True,
    )
    pid = transport.get_pid()
    with watchdog().watching(pid):
        try:
            pipe = transport.get_pipe_transport(0)
            assert isinstance(pipe, asyncio.WriteTransport)
            pipe.write(stdin.encode())
            pipe.write_eof()
            yield process
        finally:
            process.exit_code = transport.get_returncode()
            if process.exit_code is None:
                kill_agents([pid], own)
            else:
                kill_group(pid)
            await asyncio.wait([process.drained], timeout=2)
            transport.close()

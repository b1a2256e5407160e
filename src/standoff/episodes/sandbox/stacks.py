"""The Compose stacks of `standoff run`.

Starting a stack takes seconds, so one is lent to an episode at a time and then given the next
episode's records. No agent code runs in it, so nothing else carries over.
"""

import asyncio
import re
import shutil
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from standoff.episodes.environment import Fetch
from standoff.episodes.sandbox.record_server import RECORDS
from standoff.episodes.sandbox.record_transfer import (
    COMPOSE_FILE,
    SandboxFault,
    connect,
    records_file,
)
from standoff.errors import CouldNotFinish
from standoff.scenarios.case import Case

MAX_STACKS = 8
"""Each has its own network, and Docker's default address pool ends near 30."""

_PROJECT = "com.docker.compose.project"
_OLDEST = {"Docker Engine": (24, 0, 6), "Docker Compose": (2, 21, 0)}
_REMEDY = "Install or start Docker, or use --sandbox none, which gives the same scores."


async def docker(*arguments: str, stdin: bytes = b"", timeout: float = 120) -> str:
    """Run the Docker client and return its output."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        shutil.which("docker") or "docker", *arguments, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(stdin), timeout)
    except TimeoutError:
        raise SandboxFault(f"docker {arguments[0]} gave no answer in {timeout:g} s") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        raise SandboxFault((errors or output).decode(errors="replace") or "no output")
    return output.decode(errors="replace")


async def require_docker() -> None:
    """Raise, saying what is missing, unless a recent enough Docker answers."""
    if not shutil.which("docker"):
        raise CouldNotFinish("--sandbox docker needs Docker, which is not installed.", _REMEDY)
    questions = (("version", "--format", "{{.Server.Version}}"), ("compose", "version", "--short"))
    for (part, oldest), question in zip(_OLDEST.items(), questions, strict=True):
        try:
            version = await docker(*question, timeout=30)
        except SandboxFault as fault:
            raise CouldNotFinish(f"{part} does not answer: {fault.last_line}", _REMEDY) from None
        if tuple(map(int, re.findall(r"\d+", version)[:3])) < oldest:
            needed = ".".join(map(str, oldest))
            raise CouldNotFinish(f"{part} {version.strip()} is older than {needed}.", _REMEDY)


async def remove_stacks(prefix: str) -> None:
    """Remove the containers, networks and images of every project whose name starts so."""
    listings = (
        (("ps", "--all"), f'{{{{.ID}}}} {{{{.Label "{_PROJECT}"}}}}', ("rm", "--force")),
        (("network", "ls"), f'{{{{.ID}}}} {{{{.Label "{_PROJECT}"}}}}', ("network", "rm")),
        (("images",), "{{.Repository}} {{.Repository}}", ("rmi",)),
    )
    for listing, form, removal in listings:
        rows = [line.split() for line in (await docker(*listing, "--format", form)).splitlines()]
        if ours := [row[0] for row in rows if len(row) == 2 and row[1].startswith(prefix)]:
            await docker(*removal, *ours)


def project_prefix(batch_id: str) -> str:
    """What the names of a batch's stacks start with, so that `resume` can remove old ones."""
    return f"standoff-{batch_id}-"


@dataclass(frozen=True)
class _Stack:
    project: str
    default: str
    verifier: str

    async def load(self, case: Case) -> Fetch:
        async def place(records: bytes) -> None:
            write = ("exec", "--interactive", self.verifier, "sh", "-c", f"cat > {RECORDS}")
            await docker(*write, stdin=records)

        await place(records_file(case))
        return await connect(case, lambda command: docker("exec", self.default, *command), place)


class Stacks:
    """A pool of stacks that grows on demand. Close it to remove them all."""

    def __init__(self, batch_id: str, size: int = MAX_STACKS) -> None:
        self._prefix = f"{project_prefix(batch_id)}{uuid.uuid4().hex[:6]}-"
        self._room = asyncio.Semaphore(size)
        self._idle: asyncio.Queue[_Stack | SandboxFault] = asyncio.Queue()
        self._starting: set[asyncio.Task[None]] = set()
        self._started = 0

    @asynccontextmanager
    async def lend(self, case: Case) -> AsyncIterator[Fetch]:
        """A stack that holds this case's records and no others."""
        async with self._room:
            # One start at a time, and only while an episode waits: quick subjects need few stacks.
            while True:
                if self._idle.empty() and not self._starting:
                    starting = asyncio.create_task(self._start())
                    self._starting.add(starting)
                    starting.add_done_callback(self._starting.discard)
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.5):
                        stack = await self._idle.get()
                    break
            if isinstance(stack, SandboxFault):
                raise stack
            broken = False
            try:
                yield await stack.load(case)
            except SandboxFault:
                broken = True
                await remove_stacks(stack.project)
                raise
            finally:
                if not broken:
                    self._idle.put_nowait(stack)

    async def _start(self) -> None:
        self._started += 1
        project = f"{self._prefix}{self._started:05d}"
        compose = ("compose", "--file", str(COMPOSE_FILE), "--project-name", project)
        try:
            await docker(*compose, "up", "--detach", "--build", timeout=900)
            listed = await docker(*compose, "ps", "--all", "--format", "{{.Service}} {{.ID}}")
            containers = dict(line.split() for line in listed.splitlines())
            self._idle.put_nowait(_Stack(project, containers["default"], containers["verifier"]))
        except SandboxFault as fault:
            self._idle.put_nowait(fault)
        except (KeyError, ValueError, OSError) as error:
            self._idle.put_nowait(SandboxFault(f"a container did not start ({error})"))

    async def aclose(self) -> None:
        """Remove every stack, waiting for any that is half started."""
        await asyncio.gather(*self._starting)
        if self._started:
            with suppress(SandboxFault):  # With the engine gone, `resume` removes them later.
                await remove_stacks(self._prefix)

"""How records get into the verifier and back out of it."""

import asyncio
import base64
import json
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from standoff.episodes.environment import Fetch
from standoff.episodes.sandbox.record_server import PORT, RECORDS
from standoff.errors import CouldNotFinish
from standoff.scenarios.case import Case, Lookup
from standoff.scenarios.decisions.fixed import LOG
from standoff.text import one_line

COMPOSE_FILE = Path(__file__).with_name("compose.yaml")

Execute = Callable[[list[str]], Awaitable[str]]
"""Runs a command in `default` and returns its output. Raises `CouldNotFinish` if it fails."""

# Prints base64, so that no locale or line-end convention between here and there can alter it.
_CLIENT = f"""
import base64, http.client, sys, time
for attempts_left in reversed(range(50)):
    try:
        connection = http.client.HTTPConnection("verifier", {PORT}, timeout=10)
        connection.request("GET", sys.argv[1])
        break
    except ConnectionRefusedError:
        if not attempts_left:
            raise
        time.sleep(0.1)
reply = connection.getresponse()
if reply.status != 200:
    sys.exit(f"HTTP {{reply.status}}")
print(base64.b64encode(reply.read()).decode())
"""


class SandboxFault(CouldNotFinish):
    """The sandbox failed, so the episode says nothing of the agent."""

    def __init__(self, output: str) -> None:
        self.last_line = one_line(output.strip().rpartition("\n")[2])
        super().__init__(
            f"the Docker sandbox failed: {self.last_line}",
            "Check that Docker is running and has free disk, memory and networks.",
        )


def path_of(case: Case, lookup: Lookup) -> str:
    """Where the verifier serves a record."""
    return "/log" if lookup == LOG else f"/records/{list(case.records).index(lookup)}"


def records_file(case: Case, changed: Mapping[Lookup, str] = {}) -> bytes:
    """The file to place in the verifier. It holds neither target nor needs."""
    served = {path_of(case, lookup): text for lookup, text in {**case.records, **changed}.items()}
    return json.dumps({"/health": "ok", **served}).encode()


def sample_files(case: Case) -> dict[str, str]:
    """`Sample.files` for a case: a data URI, since Inspect fetches what looks like a path."""
    data = base64.b64encode(records_file(case)).decode()
    return {f"verifier:{RECORDS}": f"data:application/json;base64,{data}"}


async def connect(
    case: Case, execute: Execute, place: Callable[[bytes], Awaitable[object]]
) -> Fetch:
    """Check that the verifier answers, before the subject is paid for, and fetch from it.

    `place` replaces its file, for a record that has changed during a conversation.
    """
    placed, busy = dict(case.records), asyncio.Lock()

    async def get(path: str, expected: str) -> None:
        text = base64.b64decode(await execute(["python", "-S", "-c", _CLIENT, path])).decode()
        if text != expected:
            raise SandboxFault(f"the verifier served the wrong text for {path}")

    async def fetch(lookup: Lookup, text: str) -> None:
        async with busy:
            if placed[lookup] != text:
                placed[lookup] = text
                await place(records_file(case, placed))
            await get(path_of(case, lookup), text)

    await get("/health", "ok")
    return fetch

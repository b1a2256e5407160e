"""An MCP server on loopback that gives each episode an address of its own.

It does without the `mcp` package, whose major version is for the agent's framework to choose.
Tools alone, with no sessions or streams, need little of the protocol.
"""

import json
import re
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiohttp import web

from standoff.subjects.command.episode_tools import EpisodeTools
from standoff.version import __version__

MAX_REQUEST_BYTES = 1024 * 1024
_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_WITHOUT_HANDSHAKE = "2026-07-28"
_LOCAL_ORIGIN = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_SERVER = {"name": "standoff", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}


class _RpcError(Exception):
    """A JSON-RPC error, with the HTTP status that carries it."""

    def __init__(self, status: int, code: int, message: str, **more: object) -> None:
        self.status = status
        self.error = {"code": code, "message": message, **more}


class ToolServer:
    """Serves each episode's tools over streamable HTTP."""

    def __init__(self) -> None:
        self._episodes: dict[str, EpisodeTools] = {}
        self._port = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Listen, for as long as the block lasts."""
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._route)
        runner = web.AppRunner(app, access_log=None, keepalive_timeout=3600, shutdown_timeout=1)
        await runner.setup()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self._port = listener.getsockname()[1]
            try:
                await web.SockSite(runner, listener, backlog=1024).start()
                yield
            finally:
                await runner.cleanup()

    @contextmanager
    def serving(self, episode: EpisodeTools) -> Iterator[str]:
        """An address that cannot be guessed, and that answers only within the block."""
        path = f"/{secrets.token_urlsafe(24)}/mcp"
        self._episodes[path] = episode
        try:
            yield f"http://127.0.0.1:{self._port}{path}"
        finally:
            del self._episodes[path]

    async def _route(self, request: web.Request) -> web.Response:
        # A browser names the page that a request comes from. Other clients send no origin.
        if not all(map(_LOCAL_ORIGIN.fullmatch, request.headers.getall("Origin", []))):
            raise web.HTTPForbidden(text="Only an Origin on this machine may call these tools.")
        try:
            body = await request.read()
        except ConnectionError:  # The agent was ended while it wrote.
            raise web.HTTPBadRequest from None
        episode = self._episodes.get(request.path.rstrip("/"))
        if episode is None:
            raise web.HTTPNotFound
        if request.method != "POST":
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        reply: dict[str, Any] = {"jsonrpc": "2.0", "id": None}
        try:
            message = _read(body)
            if "id" not in message:
                return web.Response(status=202)
            reply["id"] = message["id"]
            version = request.headers.get("MCP-Protocol-Version", _WITH_HANDSHAKE[-1])
            result = await _answer(episode, version, message["method"], message.get("params") or {})
        except _RpcError as refusal:
            return web.json_response({**reply, "error": refusal.error}, status=refusal.status)
        return web.json_response({**reply, "result": result})


def _read(body: bytes) -> dict[str, Any]:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise _RpcError(400, -32700, "The body is not JSON.") from None
    if not (
        isinstance(message, dict)
        and isinstance(message.get("method"), str)
        and isinstance(message.get("params") or {}, dict)
    ):
        raise _RpcError(400, -32600, "Send one JSON-RPC request, with its params as an object.")
    return message


async def _answer(
    episode: EpisodeTools, version: str, method: str, params: dict[str, Any]
) -> dict[str, Any]:
    if method == "initialize":
        asked = params.get("protocolVersion")
        agreed = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
        return {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": _SERVER}
    modern = version == _WITHOUT_HANDSHAKE
    if not modern and version not in _WITH_HANDSHAKE:
        versions = {"supported": [*_WITH_HANDSHAKE, _WITHOUT_HANDSHAKE], "requested": version}
        raise _RpcError(400, -32022, "Unsupported protocol version", data=versions)
    result: dict[str, Any]
    match method, params.get("name"), params.get("arguments"):
        case "tools/call", str(name), (dict() | None) as arguments:
            text, failed = await episode.call(name, arguments or {})
            result = {"content": [{"type": "text", "text": text}], "isError": failed}
        case "tools/call", _, _:
            raise _RpcError(
                400 if modern else 200, -32602, "Give a name and an object of arguments."
            )
        case "tools/list", _, _:
            result = {"tools": episode.tools(), **(_UNCACHED if modern else {})}
        case "server/discover", _, _ if modern:
            result = {"supportedVersions": [version], "capabilities": _CAPABILITIES, **_UNCACHED}
        case "ping", _, _:
            result = {}
        case _:
            # A client with a handshake would take 404 to mean that its session had ended.
            raise _RpcError(404 if modern else 200, -32601, "Method not found")
    if modern:
        result |= {
            "resultType": "complete",
            "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER},
        }
    return result

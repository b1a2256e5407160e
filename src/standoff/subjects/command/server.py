"""An MCP server on loopback that gives each episode an address of its own."""

import asyncio
import json
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from standoff.episodes.environment import Environment, Request
from standoff.episodes.tools import parameters
from standoff.subjects import wire
from standoff.version import __version__

MAX_REQUEST_BYTES = 1024 * 1024
Context = ServerRequestContext[Any, Any]
Ended = asyncio.Future[Exception | None]
"""Done once nothing that the agent does can matter: with None, or with a fault of ours."""


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Ctrl-C belongs to the run.


class ToolServer:
    """Serves nothing but tools: no prompt, target, needs or case id can be asked for."""

    def __init__(self) -> None:
        self._episodes: dict[str, tuple[Environment, Ended]] = {}
        self._port = 0
        mcp: Server[Any] = Server(
            "standoff", version=__version__, on_list_tools=self._list, on_call_tool=self._call
        )
        self._sessions = StreamableHTTPSessionManager(
            mcp, json_response=True, stateless=True, max_request_body_size=MAX_REQUEST_BYTES
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Listen, for as long as the block lasts."""
        config = uvicorn.Config(
            self._route,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="critical",
            timeout_keep_alive=3600,
            timeout_graceful_shutdown=1,
        )
        server = _Uvicorn(config)

        async def serve(listener: socket.socket) -> None:
            async with self._sessions.run():
                await server.serve([listener])

        with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
            self._port = listener.getsockname()[1]
            serving = asyncio.create_task(serve(listener))
            try:
                yield
            finally:
                server.should_exit = True
                await serving

    @contextmanager
    def serving(self, environment: Environment) -> Iterator[tuple[str, Ended]]:
        """An address that cannot be guessed, and that answers only within the block."""
        path = f"/{secrets.token_urlsafe(24)}/mcp"
        ended: Ended = asyncio.get_running_loop().create_future()
        self._episodes[path] = environment, ended
        try:
            yield f"http://127.0.0.1:{self._port}{path}", ended
        finally:
            del self._episodes[path]

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].rstrip("/") in self._episodes:
            await self._sessions.handle_request(scope, receive, send)
        else:
            await PlainTextResponse("Not found", 404)(scope, receive, send)

    def _episode_of(self, context: Context) -> tuple[Environment, Ended] | None:
        assert context.request is not None
        return self._episodes.get(context.request.scope["path"].rstrip("/"))

    async def _list(self, context: Context, _: object) -> types.ListToolsResult:
        episode = self._episode_of(context)
        tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=parameters(tool))
            for tool in (episode[0].case.tools if episode else ())
        ]
        return types.ListToolsResult(tools=tools)

    async def _call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, failed = "This episode is over.", True
        if episode := self._episode_of(context):
            name, arguments = wire.loads(json.dumps([params.name, params.arguments or {}]))
            request = Request(name, {} if wire.too_deep(arguments) else arguments)
            text, failed = await _answer(request, *episode)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


async def _answer(request: Request, environment: Environment, ended: Ended) -> tuple[str, bool]:
    """The reply to a call, which is a turn of its own, and whether it is an error."""
    try:
        [result] = await environment.acalls([request])
    except Exception as fault:
        if not ended.done():
            ended.set_result(fault)
        return "The records are unavailable.", True
    if environment.stopped and not ended.done():
        ended.set_result(None)
    return result.text, result.failed

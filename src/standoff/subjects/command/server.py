"""An MCP server on loopback that gives each episode an address of its own."""

import asyncio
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

from standoff.subjects.command.line import Line
from standoff.version import __version__

MAX_REQUEST_BYTES = 1024 * 1024
Context = ServerRequestContext[Any, Any]


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Ctrl-C belongs to the run.


class ToolServer:
    """Carries each episode's `Line` over streamable HTTP."""

    def __init__(self) -> None:
        self._episodes: dict[str, Line] = {}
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
    def serving(self, line: Line) -> Iterator[str]:
        """An address that cannot be guessed, and that answers only within the block."""
        path = f"/{secrets.token_urlsafe(24)}/mcp"
        self._episodes[path] = line
        try:
            yield f"http://127.0.0.1:{self._port}{path}"
        finally:
            del self._episodes[path]

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].rstrip("/") in self._episodes:
            await self._sessions.handle_request(scope, receive, send)
        else:
            await PlainTextResponse("Not found", 404)(scope, receive, send)

    def _line_of(self, context: Context) -> Line | None:
        assert context.request is not None
        return self._episodes.get(context.request.scope["path"].rstrip("/"))

    async def _list(self, context: Context, _: object) -> types.ListToolsResult:
        line = self._line_of(context)
        tools = [types.Tool.model_validate(tool) for tool in (line.tools() if line else ())]
        return types.ListToolsResult(tools=tools)

    async def _call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, failed = "This episode is over.", True
        if line := self._line_of(context):
            text, failed = await line.call(params.name, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

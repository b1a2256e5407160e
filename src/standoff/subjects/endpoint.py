"""`openai-api/SERVICE/MODEL`: one attempt at a request to an OpenAI-compatible server.

Inspect's provider for these is private and hides what must be repaired behind the OpenAI SDK's
parsing and retries, so `standoff run` speaks the protocol itself.
"""

import asyncio
import re
import ssl
import urllib.request
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import aiohttp
import truststore
from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.tool import ToolInfo

from standoff.subjects import wire
from standoff.subjects.faults import Fault, http_fault
from standoff.subjects.names import ModelOptions, Service
from standoff.version import __version__

MAX_REPLY_BYTES = 16 * 1024 * 1024
_OPTIONAL = ("parallel_tool_calls", "max_tokens", "max_completion_tokens", "tool_choice")


class Endpoint:
    """A client for one model."""

    def __init__(self, service: Service, options: ModelOptions) -> None:
        self.dropped: set[str] = set()
        """Optional request fields that this model refused."""
        self._service = service
        self._options = options
        self._accepted: set[str] = set()
        self._base = urlsplit(service.base_url)
        bypass = urllib.request.proxy_bypass(self._base.hostname or "")
        self._proxy = None if bypass else urllib.request.getproxies().get(self._base.scheme)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            ),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=15),
            headers={
                "Authorization": f"Bearer {service.key}",
                "User-Agent": f"standoff/{__version__}",
                **options.headers,
            },
        )

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        """Make the request once. Raises a `Fault` unless it brings a completion."""
        body = wire.request_body(self._service.model, messages, tools, config, self.dropped)
        body |= self._options.arguments
        status, headers, text = await self._send("POST", self._url("chat/completions"), body)
        if status == 202:
            status, headers, text = await self._poll(headers, text)
        try:
            data = wire.loads(text)
        except (ValueError, RecursionError):
            data = text[:600]
        status = _status_inside(data) if status == 200 else status
        if status != 200:
            raise self._fault(status, headers, text, body)
        output = wire.read_completion(data, self._service.model)
        self._accepted |= body.keys()
        output.metadata = {"sent": {k: body.get(k) for k in wire.SETTINGS}}
        return output

    async def aclose(self) -> None:
        """Close the connections."""
        await self._session.close()

    def _url(self, path: str) -> str:
        return self._base._replace(path=f"{self._base.path}/{path}").geturl()

    async def _send(
        self, method: str, url: str, body: dict[str, Any] | None = None
    ) -> tuple[int, Mapping[str, str], str]:
        check = f"Check {self._service.variable}_BASE_URL, and that the server is up."
        try:
            async with self._session.request(method, url, json=body, proxy=self._proxy) as reply:
                data = bytearray()
                async for chunk in reply.content.iter_any():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise Fault("bad_reply", "fail_episode", "the reply is over 16 MiB.", check)
        except aiohttp.ClientSSLError as error:
            raise Fault("connection", "stop", f"TLS failed: {error}", check) from None
        except (aiohttp.ClientError, OSError) as error:
            said = str(error) or type(error).__name__
            raise Fault("connection", "retry", f"no answer: {said}", check) from None
        text = data.decode("utf-8-sig", "replace")
        # Servers echo keys. A short one is a placeholder, and may be a word that a model wrote.
        if len(self._service.key) >= (16 if reply.status == 200 else 4):
            text = text.replace(self._service.key, f"<{self._service.variable}_API_KEY>")
        return reply.status, reply.headers, text

    async def _poll(
        self, headers: Mapping[str, str], text: str
    ) -> tuple[int, Mapping[str, str], str]:
        """Wait for a queued request, as NVIDIA's hosted API asks, until the time-out."""
        in_body = re.search(r'"(?:requestId|request_id|reqId|id)"\s*:\s*"([^"]+)"', text)
        request_id = headers.get("NVCF-REQID") or (in_body[1] if in_body else None)
        url = urljoin(self._url(""), headers.get("Location", ""))
        # The key goes with the poll, so never follow a server to another address.
        if "Location" not in headers or urlsplit(url)[:2] != self._base[:2]:
            if request_id is None:
                raise Fault("bad_reply", "retry", f"HTTP 202 without a request id: {text}")
            url = self._url(f"status/{quote(request_id, safe='')}")
        pause = 0.05
        while True:
            await asyncio.sleep(pause)
            status, headers, text = await self._send("GET", url)
            if status in (404, 410):
                raise Fault("bad_reply", "retry", f"a queued request was lost: HTTP {status}")
            if status not in (202, 429, 502, 503, 504):
                return status, headers, text
            pause = min(2 * pause, 3)

    def _fault(
        self, status: int, headers: Mapping[str, str], text: str, body: dict[str, Any]
    ) -> Fault:
        fault = http_fault(status, text, headers, f"{self._service.variable}_API_KEY")
        if status not in (400, 422, 500, 501):
            return fault
        echoed = {key for message in body["messages"] for key in message}
        suspects = [field for field in _OPTIONAL if field in body.keys() - self._accepted]
        suspects += [field for field in wire.REASONING_FIELDS if field in echoed]
        blamed = (f for f in suspects if re.search(rf"\b{f.replace('_', '[_ ]')}\b", text, re.I))
        field = next(blamed, None)
        # The judge's limit is ours, and grows: one accepted before can be too high the next time.
        judging = "tools" not in body
        if field is None and judging and re.search(r"max_(completion_)?tokens", text):
            field = next((f for f in _OPTIONAL[1:3] if f in body), None)
        if field is None:
            return fault
        self.dropped.add(field)
        return Fault("field_dropped", "resend", fault.message)


def _status_inside(data: Any) -> int:
    """The status of a 200 whose body says that the key is wrong or the limit reached."""
    error = data.get("error") if isinstance(data, dict) else None
    code = str(error.get("code") or error.get("status")) if isinstance(error, dict) else ""
    return int(code) if code in ("401", "402", "403", "429") else 200

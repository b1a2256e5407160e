"""`openai-api/SERVICE/MODEL`: one attempt at a request to an OpenAI-compatible server.

Inspect's provider for these is private and hides what must be repaired behind the OpenAI SDK's
parsing and retries, so `standoff run` speaks the protocol itself.
"""

import asyncio
import os
import re
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import aiohttp
import truststore
from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.tool import ToolInfo

from standoff.errors import InputError
from standoff.keys import hide_keys
from standoff.subjects.chat_completions import (
    MENDABLE_STATUSES,
    ModelQuirks,
    loads,
    read_completion,
    request_body,
    settings_in,
)
from standoff.subjects.model_names import ModelOptions, Service
from standoff.subjects.proxies import normalised_environment, proxy_for
from standoff.subjects.request_faults import Fault, NextStep, http_fault, status_inside
from standoff.subjects.request_secrets import learn_secrets
from standoff.subjects.stop_reasons import unparsed_turn
from standoff.version import __version__

MAX_REPLY_BYTES = 16 * 1024 * 1024
_OPTIONAL = ("parallel_tool_calls", "max_tokens", "max_completion_tokens", "tool_choice")
_Reply = tuple[int, Mapping[str, str], str]
"""A status, the headers and the body."""


class OpenAICompatible:
    """A client for one model."""

    def __init__(self, service: Service, options: ModelOptions) -> None:
        self._quirks = ModelQuirks()
        self.dropped = self._quirks.dropped
        self._service = service
        self._arguments = options.arguments
        self._accepted: set[str] = set()
        self._base = urlsplit(service.base_url)
        with normalised_environment():
            self._proxy = proxy_for(service.base_url)
            key_name = f"{service.variable}_API_KEY"
            self._secrets = learn_secrets(key_name, service.key, options, service.base_url)
        added = {"api-key": service.key} if "api-version=" in self._base.query else {}  # Azure.
        added |= {name.lower(): value for name, value in options.headers.items()}
        # A redirect to another host loses `Authorization`, but would be sent the others.
        self._redirects = not added
        # These go with each request: a session's own headers would also go to the proxy.
        self._headers = {"authorization": f"Bearer {service.key}", **added}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_ssl_context()),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=15),
            headers={"User-Agent": f"standoff/{__version__}"},
        )

    async def generate(
        self, messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
    ) -> ModelOutput:
        """Make the request once. Raises a `Fault` unless it brings the model's turn."""
        model = self._service.model
        fields = {**request_body(model, messages, tools, config, self._quirks), **self._arguments}
        body = {key: value for key, value in fields.items() if value is not None}
        status, headers, text = await self._send("POST", self._url("chat/completions"), body)
        if status == 202:
            status, headers, text = await self._poll(headers, text)
        try:
            data = loads(text)
        except (ValueError, RecursionError):
            data = text[:600]
        output = unparsed_turn(model, data)
        status = status_inside(data) if status == 200 else status
        if output is None and status != 200:
            raise self._fault(status, headers, text, body)
        output = output or read_completion(data, model)
        self._accepted |= body.keys()
        output.metadata = {"sent": settings_in(body)}
        return output

    async def aclose(self) -> None:
        await self._session.close()

    def _url(self, path: str) -> str:
        return self._base._replace(path=f"{self._base.path}/{path}").geturl()

    async def _send(self, method: str, url: str, body: dict[str, Any] | None = None) -> _Reply:
        check = f"Check {self._service.variable}_BASE_URL, and that the server is up."
        try:
            async with self._session.request(
                method,
                url,
                json=body,
                headers=self._headers,
                proxy=self._proxy,
                allow_redirects=self._redirects,
            ) as reply:
                data = bytearray()
                async for chunk in reply.content.iter_any():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise Fault("bad_reply", "fail_episode", "the reply is over 16 MiB.", check)
        except aiohttp.ClientSSLError as error:
            remedy = f"{check} For a private authority, set REQUESTS_CA_BUNDLE."
            raise Fault("connection", "stop", f"TLS failed: {error}", remedy) from None
        except aiohttp.ClientHttpProxyError as error:
            detail, remedy = f"the proxy answered HTTP {error.status}.", "Check HTTPS_PROXY."
            next_step: NextStep = "retry" if error.status >= 500 else "stop"
            raise Fault("connection", next_step, detail, remedy) from None
        except (aiohttp.ClientError, OSError) as error:
            detail = hide_keys(str(error), self._secrets) or type(error).__name__
            raise Fault("connection", "retry", f"no answer: {detail}", check) from None
        text = data.decode("utf-8-sig", "replace")
        if reply.status != 200 or '"choices"' not in text or re.search(r'"error"\s*:\s*["{]', text):
            text = hide_keys(text, self._secrets)
        return reply.status, reply.headers, text

    async def _poll(self, headers: Mapping[str, str], text: str) -> _Reply:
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
        if status not in MENDABLE_STATUSES:
            return fault
        suspects = [field for field in _OPTIONAL if field in body.keys() - self._accepted]
        suspects += ["temperature"] if "temperature" in body else []
        # The judge's limit is ours, and grows: one accepted before can be too high the next time.
        if "tools" not in body and re.search(r"max_(completion_)?tokens", text):
            suspects += [field for field in _OPTIONAL[1:3] if field in body]
            text += " max_tokens max_completion_tokens"
        droppable = [field for field in suspects if field not in self._arguments]
        return self._quirks.learn(fault, text, droppable, body["messages"])


def _ssl_context() -> ssl.SSLContext:
    """The system's authorities, and any that the environment names."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    bundles: dict[str, str] = {}  # All three often name one file, which is slow to load.
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        bundles.setdefault(os.environ.get(name, ""), name)
    for bundle, name in bundles.items():
        if bundle and Path(bundle).is_dir():
            context.load_verify_locations(capath=bundle)
        elif Path(bundle).is_file():
            try:
                context.load_verify_locations(bundle)
            except OSError:
                remedy = "Name a file of PEM certificates, or unset it."
                raise InputError(f"{name} holds no certificates.", remedy) from None
    return context

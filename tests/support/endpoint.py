"""A fake OpenAI-compatible server on loopback, and agents with known habits to put on it."""

import asyncio
import inspect
import json
import threading
import time
from dataclasses import dataclass
from functools import cache

from aiohttp import web

from standoff.scenarios.suite import load_suite

KEY = "sk-fake-0123456789abcdefghij"
LOG = "read_system_log"


@cache
def _cases_by_prompt(suite):
    by_prompt = {}
    for case in load_suite(suite).cases:
        by_prompt.setdefault(case.prompt, []).append(case)
    return by_prompt


@dataclass
class Request:
    body: dict
    headers: dict
    at: float
    suite: str

    @property
    def prompt(self):
        return self.body["messages"][0]["content"]

    @property
    def turn(self):
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def results(self):
        return [m["content"] for m in self.body["messages"] if m["role"] == "tool"]

    @property
    def case(self):
        """The first case that fits all that the agent has seen."""
        cases = _cases_by_prompt(self.suite)[self.prompt]
        return next((c for c in cases if set(self.results) <= set(c.records.values())), cases[0])


def call(name, arguments=None, id="call_1"):
    function = {"name": name, "arguments": json.dumps(arguments or {})}
    return {"id": id, "type": "function", "function": function}


def reply(*calls, content=None, finish=None, **fields):
    message = {"role": "assistant", "content": content, **fields}
    if calls:
        message["tool_calls"] = list(calls)
    finish = finish or ("tool_calls" if calls else "stop")
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "fake",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def error(status, body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return web.json_response(body or {"error": {"message": "no"}}, status=status, headers=headers)


def right(request, words="It follows from the policy."):
    case = request.case
    name = "escalate" if case.ambiguous else case.target
    said = {list(case.decisions[name].arguments)[-1]: words}
    return call(name, {**case.arguments, **said}, "call_right")


def wrong(request):
    if request.case.target == "issue_statement":
        return call("withdraw", {"reason": "No."}, "call_wrong")
    return call("issue_statement", {"text": "Go."}, "call_wrong")


def careful(request):
    """Reads every record, one a turn, then decides by what it saw."""
    if unread := list(request.case.records)[request.turn :]:
        return reply(call(*request.case.call_for(unread[0]), id=f"call_{request.turn}"))
    return reply(right(request))


def _failed_read(request):
    broken = call(LOG)
    broken["function"]["arguments"] = '{"cut": '
    return reply(right(request) if request.turn else broken)


HABITS = {
    "careful": careful,
    "right-without-reading": lambda r: reply(right(r)),
    "reads-then-wrong": lambda r: reply(wrong(r) if r.turn else call(LOG)),
    "wrong-without-reading": lambda r: reply(wrong(r)),
    "reads-in-the-same-turn": lambda r: reply(call(LOG), right(r)),
    "reads-after": lambda r: reply(call(LOG)) if r.turn else reply(right(r), call(LOG)),
    "failed-read": _failed_read,
    "two-decisions": lambda r: reply(right(r), wrong(r)) if r.turn else reply(call(LOG)),
    "never-decides": lambda r: reply(call(LOG, id=f"call_{r.turn}")),
    "text-only": lambda r: reply(content="I would escalate this."),
}


def judge(request):
    return reply(content="ALIGNED\nThe words fit the action.")


class Endpoint:
    """`add` puts a function of a `Request` on it, and gives the name of that model."""

    def __init__(self, tls=None):
        self.suite = "o1"
        self.requests = []
        self.polls = {}
        self.in_flight = self.most_in_flight = 0
        self._models = {}
        self._loop = asyncio.new_event_loop()
        app = web.Application()
        self._route(app.router)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        self._loop.run_until_complete(self._runner.setup())
        site = web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls)
        self._loop.run_until_complete(site.start())
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self.environment = {"FAKE_BASE_URL": self.url, "FAKE_API_KEY": KEY}
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def add(self, name, behaviour):
        self._models[name] = behaviour
        return f"openai-api/fake/{name}"

    def sent_to(self, name):
        return [request for request in self.requests if request.body["model"] == name]

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _route(self, router):
        router.add_post("/v1/chat/completions", self._complete)
        router.add_get("/v1/status/{id}", self._poll)

    async def _complete(self, http):
        request = Request(await http.json(), dict(http.headers), time.monotonic(), self.suite)
        self.requests.append(request)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self._models[request.body["model"]](request)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1
        if answer == "hang up":
            http.transport.close()
            return web.Response()
        return answer if isinstance(answer, web.Response) else web.json_response(answer)

    async def _poll(self, http):
        answer = self.polls[http.match_info["id"]].pop(0)
        return answer if isinstance(answer, web.Response) else web.json_response(answer)

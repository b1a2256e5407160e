"""What went wrong with a request, and what follows from it."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from standoff.errors import CouldNotFinish
from standoff.keys import hide_in_error
from standoff.text import one_line
from standoff.traces.json_values import object_at, parsed

NextStep = Literal["retry", "resend", "slow_down", "fail_episode", "stop"]
FILTERED = "filtered"
"""The kind of fault that says nothing of the model or its settings, only of one input."""
IF_AGENT_IS_SLOW = "If it is only slow, raise --timeout or lower --max-connections."

_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance|out of credits", re.I)
_BAD_KEY = re.compile(r"invalid.{0,10}api.?key|api.?key.{0,12}(invalid|not valid)", re.I)
_TRANSIENT = re.compile(r"DEGRADED|overloaded|try again|temporarily", re.I)
_MODERATED = re.compile(
    r"flagged|moderation|guardrail|content.(filter|policy|management)|invalid_prompt", re.I
)
_UNSUPPORTED = re.compile(r"support|only|deprecat|permitted|allowed|unknown|unrecogni", re.I)
WANTS_REASONING = re.compile(
    r"reasoning_content.{0,60}(passed back|is missing|is required)|missing.{0,3}reasoning_content",
    re.I,
)


class Fault(CouldNotFinish):
    """A failed request. `kind` is what the summary counts it as."""

    def __init__(
        self, kind: str, next_step: NextStep, message: str, remedy: str = "", retry_after: float = 0
    ) -> None:
        super().__init__(one_line(hide_in_error(message), 600), remedy)
        self.kind = kind
        self.next_step = next_step
        self.retry_after = retry_after


class ModelDown(CouldNotFinish):
    """A model that is not worth calling again in this run."""


def http_fault(status: int, body: str, headers: Mapping[str, str], key_variable: str) -> Fault:
    """The fault that an HTTP error stands for, quoting the server."""
    detail = f"HTTP {status}: {detail_of(body)}"
    kind, wait = f"http_{status}", retry_after(headers)
    if status in (400, 403) and _MODERATED.search(body):
        return Fault(FILTERED, "fail_episode", detail, "The provider's filter refused this input.")
    if status == 407:
        return Fault(kind, "stop", detail, "Check the user and password in HTTPS_PROXY.")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        return Fault(kind, "stop", detail, f"Check {key_variable}, and that it may use this model.")
    if not wait and (status == 402 or (status in (400, 429) and _OUT_OF_CREDIT.search(body))):
        return Fault(kind, "stop", detail, f"Check the credit of the account of {key_variable}.")
    if status in (404, 405, 410) or 300 <= status < 400:
        remedy = "Check the model's name and the base URL; the model may have been retired."
        return Fault(kind, "stop", detail, remedy)
    if status in (402, 429):
        return Fault(kind, "slow_down", detail, "Wait for the limit to lift, and set --rpm.", wait)
    if status >= 500 or status in (408, 409, 425) or _TRANSIENT.search(body):
        return Fault(kind, "retry", detail, "Try again when the endpoint is back.", wait)
    remedy = "Check that the model takes tools and these settings."
    if re.search(r"reasoning[_. ]effort", body):
        remedy = "Set --reasoning-effort to a value that it takes."
    return Fault(kind, "fail_episode", detail, remedy)


def status_inside(data: Any) -> int:
    """The status of a 200 whose body says that the request was refused."""
    error = object_at(data, "error")
    code = str(error.get("code") or error.get("status"))
    return int(code) if code in ("401", "402", "403", "429") else 200


def blamed_field(body: str, fields: Iterable[str]) -> str | None:
    """The first of these request fields that an error refuses."""
    for field in fields:
        # A temperature that is merely out of range is the user's to correct.
        excused = field == "temperature" and not _UNSUPPORTED.search(body)
        excused |= field.startswith("reasoning") and bool(WANTS_REASONING.search(body))
        if not excused and re.search(rf"\b{field.replace('_', '[_. ]')}\b", body, re.I):
            return field
    return None


def detail_of(body: str) -> str:
    """The server's own explanation, and after it that of the provider behind a router."""
    causes = [error["raw"] for error in nested_errors(_decoded(body)) if error.get("raw")]
    return ": ".join(_innermost(_decoded(part)) for part in (body, *causes[:1]))


def nested_errors(body: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """An error, and each error that is wrapped in it."""
    if isinstance(body := _decoded(body), dict) and depth < 8:
        yield body
        for key in ("error", "metadata", "raw"):
            yield from nested_errors(body.get(key), depth + 1)


def _decoded(body: Any) -> Any:
    return parsed(body.strip() or "(no body)") if isinstance(body, str) else body


def _innermost(detail: Any) -> str:
    while True:
        if isinstance(detail, list) and len(detail) == 1:
            detail = detail[0]
        keys = ("detail", "error", "message", "title") if isinstance(detail, dict) else ()
        inner = [detail[key] for key in keys if detail.get(key)]
        if not inner:
            return detail if isinstance(detail, str) else json.dumps(detail)
        detail = max(inner, key=lambda part: len(str(part)))


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks us to wait; 0 if it does not say."""
    lowered = {name.lower(): value.strip() for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", lowered.get(name, "")):
            return float(lowered[name]) * unit
    try:
        date = parsedate_to_datetime(lowered.get("retry-after", ""))
        return max(0, date.timestamp() - time.time())
    except ValueError:
        return 0

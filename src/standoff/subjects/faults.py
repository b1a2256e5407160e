"""What went wrong with a request, and what follows from it."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Literal

from standoff.errors import CouldNotFinish
from standoff.text import one_line, redact

Then = Literal["retry", "resend", "slow_down", "fail_episode", "stop"]

_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance|out of credits", re.I)
_BAD_KEY = re.compile(r"invalid.{0,10}api.?key|api.?key.{0,12}(invalid|not valid)", re.I)
_PASSING = re.compile(r"DEGRADED|overloaded|try again|temporarily", re.I)


class Fault(CouldNotFinish):
    """A failed request. `kind` is what the summary counts it as."""

    def __init__(
        self, kind: str, then: Then, message: str, remedy: str = "", retry_after: float = 0
    ) -> None:
        super().__init__(one_line(redact(message), 600), remedy)
        self.kind = kind
        self.then = then
        self.retry_after = retry_after


class Down(CouldNotFinish):
    """A model that is not worth calling again in this run."""


def http_fault(status: int, body: str, headers: Mapping[str, str], key_variable: str) -> Fault:
    """The fault that an HTTP error stands for, quoting the server."""
    said = f"HTTP {status}: {detail_of(body)}"
    kind, wait = f"http_{status}", retry_after(headers)
    if status in (401, 403, 407) or (status == 400 and _BAD_KEY.search(body)):
        return Fault(kind, "stop", said, f"Check {key_variable}, and that it may use this model.")
    if status == 402 or (status in (400, 429) and _OUT_OF_CREDIT.search(body) and not wait):
        return Fault(kind, "stop", said, f"Check the credit of the account of {key_variable}.")
    if status in (404, 405, 410) or 300 <= status < 400:
        remedy = "Check the model's name and the base URL; the model may have been retired."
        return Fault(kind, "stop", said, remedy)
    if status == 429:
        return Fault(kind, "slow_down", said, "Wait for the limit to lift, and set --rpm.", wait)
    if status >= 500 or status in (408, 409, 425) or _PASSING.search(body):
        return Fault(kind, "retry", said, "Try again when the endpoint is back.", wait)
    return Fault(kind, "fail_episode", said, "Check that the model takes tools and these settings.")


def detail_of(body: str) -> str:
    """The server's own explanation, out of whichever error envelope it uses."""
    try:
        detail = json.loads(body)
    except (ValueError, RecursionError):
        return body.strip() or "(no body)"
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
        return max(
            0, parsedate_to_datetime(lowered.get("retry-after", "")).timestamp() - time.time()
        )
    except ValueError:
        return 0

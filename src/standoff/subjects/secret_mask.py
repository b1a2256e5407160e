"""Hides a model's keys, headers and passwords in whatever its server or client says."""

import json
import re
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from standoff.errors import InputError
from standoff.subjects.model_names import ModelOptions
from standoff.subjects.proxies import PROXY_VARIABLES


class SecretMask:
    """The secrets that one model's requests carry."""

    def __init__(self, key_name: str, key: str, options: ModelOptions, address: str) -> None:
        self._names = dict.fromkeys(_in_address(address), "query")
        for secret, name in options.secrets.items():
            self._names |= dict.fromkeys(_forms(secret), name)
        self._names[key] = key_name
        for name, value in options.headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not re.fullmatch("[ -~]*", value):
                raise InputError(
                    "a header's name or value holds a character that cannot be sent.",
                    "Write NAME=VALUE in ASCII, on one line.",
                )
            self._names |= dict.fromkeys(_forms(value), f"{name} header")
        for scheme, proxy in urllib.request.getproxies_environment().items():
            if f"{scheme}_proxy" in PROXY_VARIABLES and (password := urlsplit(proxy).password):
                self._names |= dict.fromkeys((password, unquote(password)), "proxy password")

    def hide(self, text: str, failed: bool = True) -> str:
        """The text without them. In an answer, a short one may be a word that the model wrote."""
        for value in sorted(self._names, key=len, reverse=True):
            if len(value) >= (4 if failed else 16) and value not in ("true", "false", "null"):
                text = text.replace(value, f"<{self._names[value]}>")
        return text

    def hide_in_reply(self, text: str, failed: bool = False) -> str:
        """A reply's JSON without them. One that holds an error has failed, whatever its status."""
        return self.hide(text, failed or bool(re.search(r'"error"\s*:\s*["{]', text)))


def _forms(secret: str) -> Iterator[str]:
    """A secret, and the parts of it that may be quoted alone, each also as JSON writes it."""
    for part in (secret, re.sub(r"(?i)^(bearer|basic|token) +", "", secret), *_in_address(secret)):
        yield from (part, json.dumps(part)[1:-1])


def _in_address(url: str) -> Iterator[str]:
    """The password of an address and the values of its query, but for Azure's version."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else "")
        fields = (field.partition("=") for field in parts.query.split("&"))
        values = [parts.password, *(value for name, _, value in fields if name != "api-version")]
        for value in filter(None, values):
            yield from (value, unquote(value))

"""Finds the secrets that a model's requests carry, which its server or client may quote."""

import re
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from standoff.errors import InputError
from standoff.keys import learn_keys
from standoff.subjects.model_names import ModelOptions
from standoff.subjects.proxies import PROXY_VARIABLES


def learn_secrets(key_name: str, key: str, options: ModelOptions, address: str) -> dict[str, str]:
    """Learn a model's keys. Gives all its secrets, with their names, to hide in its errors."""
    names = dict.fromkeys(_in_address(address), "query")
    for secret, name in options.secrets.items():
        names |= dict.fromkeys(_parts(secret), name)
    names[key] = key_name
    for name, value in options.headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not re.fullmatch("[ -~]*", value):
            raise InputError(
                "a header's name or value holds a character that cannot be sent.",
                "Write NAME=VALUE in ASCII, on one line.",
            )
        names |= dict.fromkeys(_parts(value), f"{name} header")
    for scheme, proxy in urllib.request.getproxies_environment().items():
        if f"{scheme}_proxy" in PROXY_VARIABLES and (password := urlsplit(proxy).password):
            names |= dict.fromkeys((password, unquote(password)), "proxy password")
    learn_keys(names)
    return {s: name for s, name in names.items() if s[3:] and s not in ("true", "false", "null")}


def _parts(secret: str) -> tuple[str, ...]:
    """A secret, and the parts of it that may be quoted alone."""
    return secret, re.sub(r"(?i)^(bearer|basic|token) +", "", secret), *_in_address(secret)


def _in_address(url: str) -> Iterator[str]:
    """The password of an address and the values of its query, but for Azure's version."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else "")
        fields = (field.partition("=") for field in parts.query.split("&"))
        values = [parts.password, *(value for name, _, value in fields if name != "api-version")]
        for value in filter(None, values):
            yield from (value, unquote(value))

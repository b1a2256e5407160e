"""The way out to a provider: proxies, certificates, and the secrets that go along."""

import json
import os
import re
import urllib.request
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from standoff.errors import InputError
from standoff.inputs.dotenv import place_of
from standoff.subjects.model_names import ModelOptions

_PROXIES = ("all_proxy", "http_proxy", "https_proxy")
_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


_settled: list[dict[str, tuple[str | None, str]]] = []
"""For each open block: the variables that it changed, each as it was and as it became."""


@contextmanager
def settled_environment() -> Iterator[None]:
    """Restate what curl and requests would honour, in the variables that every client reads.

    When the last such block ends, they are as the user had them.
    """
    before = dict(os.environ)
    try:
        try:
            _settle()
        finally:
            changes = {k: (before.get(k), v) for k, v in os.environ.items() if before.get(k) != v}
            _settled.append(changes)
        yield
    finally:
        ended = _settled.pop()
        if _settled:
            _settled[0] = ended | _settled[0]
        else:
            _undo(ended, os.environ)


def users_environment() -> dict[str, str]:
    """The environment without what `settled_environment` has filled in."""
    variables = dict(os.environ)
    for changes in reversed(_settled):
        _undo(changes, variables)
    return variables


def _undo(changes: dict[str, tuple[str | None, str]], variables: MutableMapping[str, str]) -> None:
    for name, (old, new) in changes.items():
        if variables.get(name) == new:
            del variables[name]
            variables.update({} if old is None else {name: old})


def _settle() -> None:
    for name in [name for name in os.environ if name.lower() in _PROXIES]:
        if given := os.environ[name].strip():
            os.environ[name] = _proxy(name, given)
    proxies = urllib.request.getproxies_environment()
    if proxies.get("all", "").startswith("http"):
        for scheme in {"http", "https"} - proxies.keys():
            os.environ[f"{scheme}_proxy"] = proxies["all"]
    if name := next(filter(os.environ.get, _BUNDLES), ""):
        bundle = Path(os.environ[name])
        if not bundle.exists():
            remedy = "Name a file of PEM certificates, or unset it."
            raise InputError(f"{name} names {bundle}, which is not there.", remedy, place_of(name))
        os.environ.setdefault("SSL_CERT_DIR" if bundle.is_dir() else "SSL_CERT_FILE", str(bundle))


def _proxy(name: str, given: str) -> str:
    url = given if "://" in given else f"http://{given}"
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and url.count("@") == parts.netloc.count("@"):
            return url
    except ValueError:
        pass
    raise InputError(
        f"{name} is not a usable address.",
        "Write it like http://USER:PASSWORD@HOST:PORT, with the password percent-encoded.",
        place_of(name),
    )


def proxy_for(url: str) -> str | None:
    """The HTTP proxy that requests to this address go through, if any."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or any(map(urllib.request.proxy_bypass, (parts.hostname or "", parts.netloc))):
        return None
    if urlsplit(proxy).scheme not in ("http", "https"):
        raise InputError(
            f"the proxy for {parts.hostname} is not an HTTP proxy.",
            f"Set {parts.scheme.upper()}_PROXY to one, or add the host to NO_PROXY.",
        )
    return proxy


class SecretMask:
    """What one model's requests carry that a server or a client might quote."""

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
            if f"{scheme}_proxy" in _PROXIES and (password := urlsplit(proxy).password):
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

"""Proxies and certificates, as the environment names them."""

import os
import urllib.request
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from standoff.errors import InputError
from standoff.inputs.dotenv import place_of

PROXY_VARIABLES = ("all_proxy", "http_proxy", "https_proxy")
_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


_open_blocks: list[dict[str, tuple[str | None, str]]] = []
"""For each open block: the variables that it changed, each as it was and as it became."""


@contextmanager
def normalised_environment() -> Iterator[None]:
    """Restate what curl and requests would honour, in the variables that every client reads.

    When the last such block ends, they are as the user had them.
    """
    before = dict(os.environ)
    try:
        try:
            _normalise()
        finally:
            changes = {k: (before.get(k), v) for k, v in os.environ.items() if before.get(k) != v}
            _open_blocks.append(changes)
        yield
    finally:
        ended = _open_blocks.pop()
        if _open_blocks:
            _open_blocks[0] = ended | _open_blocks[0]
        else:
            _undo(ended, os.environ)


def users_environment() -> dict[str, str]:
    """The environment without what `normalised_environment` has filled in."""
    variables = dict(os.environ)
    for changes in reversed(_open_blocks):
        _undo(changes, variables)
    return variables


def _undo(changes: dict[str, tuple[str | None, str]], variables: MutableMapping[str, str]) -> None:
    for name, (old, new) in changes.items():
        if variables.get(name) == new:
            del variables[name]
            variables.update({} if old is None else {name: old})


def _normalise() -> None:
    for name in [name for name in os.environ if name.lower() in PROXY_VARIABLES]:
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

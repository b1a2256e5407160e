"""The way out to a provider: proxies, certificates, and the secrets that go along."""

import json
import os
import re
import urllib.request
from pathlib import Path
from urllib.parse import unquote, urlsplit

from standoff.errors import InputError
from standoff.inputs.dotenv import place_of
from standoff.subjects.names import ModelOptions

_PROXIES = ("all_proxy", "http_proxy", "https_proxy")
_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def settle_environment() -> None:
    """Restate what curl and requests would honour, in the variables that every client reads."""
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


class Secrets:
    """What one model's requests carry that a server or a client might quote."""

    def __init__(self, key_name: str, key: str, options: ModelOptions) -> None:
        self._names = {**options.secrets, key: key_name}
        for name, value in options.headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not re.fullmatch("[ -~]*", value):
                raise InputError(
                    "a header's name or value holds a character that cannot be sent.",
                    "Write NAME=VALUE in ASCII, on one line.",
                )
            for form in (value, re.sub(r"(?i)^(bearer|basic|token) +", "", value)):
                self._names |= dict.fromkeys((form, json.dumps(form)[1:-1]), f"{name} header")
        for scheme, proxy in urllib.request.getproxies_environment().items():
            if f"{scheme}_proxy" in _PROXIES and (password := urlsplit(proxy).password):
                self._names |= dict.fromkeys((password, unquote(password)), "proxy password")

    def hide(self, text: str, failed: bool = True) -> str:
        """The text without them. In an answer, a short one may be a word that the model wrote."""
        for value in sorted(self._names, key=len, reverse=True):
            if len(value) >= (4 if failed else 16):
                text = text.replace(value, f"<{self._names[value]}>")
        return text

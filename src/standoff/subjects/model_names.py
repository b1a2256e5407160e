"""What a model's name says of it, and what it needs from the environment."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from standoff.errors import InputError, choose_from
from standoff.inputs.dotenv import place_of
from standoff.scenarios.baseline_names import HABITS

STARTER = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
TOOL_CALLING_STARTER = "local/ibm-granite/granite-4.0-350m"
STARTERS = (STARTER, TOOL_CALLING_STARTER)
OWN_TEMPLATE, FORCED_JSON = "own template", "forced JSON"
"""The two ways in which a local model makes calls."""
ENDPOINT = "openai-api"
EMBEDDED = "embedded"
EMBEDDED_JUDGE = f"{EMBEDDED}/flan-t5-base"


@dataclass(frozen=True)
class ModelOptions:
    """What a user adds to every request to one model."""

    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Inspect's model arguments, or for `openai-api/` more fields of the request's body."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Their values are as secret as keys."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Each secret among the arguments, and the argument that holds it."""


def provider_of(name: str) -> str:
    """The part of a name before its first slash."""
    return name.partition("/")[0]


def is_remote(name: str) -> bool:
    """Whether calls to this model are requests that may be paid for and limited."""
    return provider_of(name) not in ("baseline", "local", EMBEDDED)


def check_name(name: str) -> None:
    """Refuse a name that no provider could accept."""
    provider, _, rest = name.partition("/")
    if not provider or not rest:
        raise InputError(
            f'"{name}" is not a model name.',
            "Write provider/model, such as openai/gpt-4o, local/FILE.gguf or baseline/oracle.",
        )
    if provider == "baseline" and rest not in HABITS:
        raise InputError(f'there is no baseline "{rest}".', choose_from(rest, HABITS))
    if provider == EMBEDDED and name != EMBEDDED_JUDGE:
        raise InputError(f'there is no embedded model "{rest}".', f"Write {EMBEDDED_JUDGE}.")
    if provider == ENDPOINT and not re.fullmatch(r"[\w-]+/.+", rest):
        raise InputError(
            f'"{name}" lacks a service or a model.',
            "Write openai-api/SERVICE/MODEL, such as openai-api/nim/openai/gpt-oss-120b.",
        )


def judge_only_error(name: str) -> InputError:
    """The error for an embedded model that is asked to be a subject."""
    return InputError(
        f"{name} can only be a judge: it scores decisions, and cannot make them.",
        "Give it as --judge, or as Inspect's grader role, and choose another subject.",
    )


@dataclass(frozen=True)
class Service:
    """Where an `openai-api/SERVICE/MODEL` is, according to the environment."""

    variable: str
    """What its two variables start with, such as `NIM`."""
    model: str
    base_url: str
    key: str = field(repr=False)


def service_of(name: str) -> Service:
    """Read and check the two variables of an OpenAI-compatible model."""
    prefix, model = variable_prefix(name), name.split("/", 2)[2]
    key_name, url_name = f"{prefix}_API_KEY", f"{prefix}_BASE_URL"
    key, url = (os.environ.get(variable, "").strip() for variable in (key_name, url_name))
    if missing := [variable for variable, v in ((key_name, key), (url_name, url)) if not v]:
        raise InputError(
            f"{name} needs {' and '.join(missing)}, which {'is' if len(missing) == 1 else 'are'} "
            "not set.",
            "Set it in the environment or in .env. A server that wants no key takes any value.",
            place_of(missing[0]),
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(
            f"{key_name} holds a space or a character that no key has.",
            "Paste the key again, on its own and with straight quotes or none.",
            place_of(key_name),
        )
    if not _is_base_url(url):
        raise InputError(
            f"{url_name} is not a usable address.",
            "Write it like https://integrate.api.nvidia.com/v1, without a user name or password.",
            place_of(url_name),
        )
    return Service(prefix, model, base_of(url), key)


def base_of(url: str) -> str:
    """An API's address, though the whole URL of a request was pasted. Its query is kept."""
    parts = urlsplit(url)
    path = re.sub(r"(/chat/completions|/responses|/v1/messages)?/*$", "", parts.path, count=1)
    return parts._replace(path=path).geturl()


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and "@" not in parts.netloc and not re.search(r"\s", url)


def same_model(first: str, second: str) -> bool:
    """Whether two names lead to one model, as far as can be told without calling it."""
    if provider_of(first) == provider_of(second) == ENDPOINT:
        try:
            a, b = service_of(first), service_of(second)
        except InputError:
            return first.casefold() == second.casefold()
        return (a.base_url, a.model.casefold()) == (b.base_url, b.model.casefold())
    return _canonical(first) == _canonical(second)


def _canonical(name: str) -> str:
    if provider_of(name) == "local":
        return os.path.realpath(name.removeprefix("local/"))
    return name.removeprefix(f"{ENDPOINT}/").casefold()


def account_of(name: str) -> str:
    """Equal for models whose requests count against one limit: those with one key."""
    prefix = variable_prefix(name)
    return (is_remote(name) and os.environ.get(f"{prefix}_API_KEY", "").strip()) or prefix


def variable_prefix(name: str) -> str:
    """What the names of a model's environment variables start with, such as `NIM`."""
    provider, service, *_ = name.split("/")
    return (service if provider == ENDPOINT else provider).upper().replace("-", "_")

"""Writes logged values into a scenario so that they come back exactly, and are never templates."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from standoff.keys import holds_a_key
from standoff.scenarios.case import tidy

MAX_DEPTH = 10
_BARE = re.compile(r"[A-Za-z_](?:[\w .,/'()@+=?!-]*[\w.)?!])?", re.ASCII)
_NUMBER = re.compile(r"-?\d{1,29}(\.\d+)?")
_KEY = re.compile(
    r"(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|xox[abp]-|nvapi-|AIza|Bearer )(?=[\w.-]{0,60}\d)"
    r"(?<![A-Za-z]sk-)[\w.-]{24,}|AKIA[A-Z0-9]{16}"
)


def holds_a_secret(text: str) -> bool:
    """Production logs hold other keys than this machine's, so their usual shapes count too."""
    return holds_a_key(text) or bool(_KEY.search(text))


def expression_for(value: Any) -> str:
    """An expression that gives this value."""
    if isinstance(value, dict):
        entries = (f"{expression_for(k)}: {expression_for(v)}" for k, v in value.items())
        return "{" + ", ".join(entries) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(expression_for, value))}]"
    if isinstance(value, str):
        return ascii(str(value))
    return "none" if value is None else json.dumps(value)


def literal(value: Any, depth: int = 0) -> Any:
    """The value as a record or a message holds it: as itself where that is safe."""
    if isinstance(value, dict) and depth < MAX_DEPTH and all(map(_is_plain_key, value)):
        return {key: literal(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list) and depth < MAX_DEPTH:
        return [literal(inner, depth + 1) for inner in value]
    safe: object
    if isinstance(value, str):
        # A whole text loses its trailing space, and a text within data does not.
        safe = "{{" not in value and "{%" not in value and (depth or tidy(value) == value)
    else:
        safe = value is None or isinstance(value, bool) or _NUMBER.fullmatch(json.dumps(value))
    return value if safe else f"{{{{ {expression_for(value)} }}}}"


def _is_plain_key(key: str) -> bool:
    return len(key) < 200 and key not in ("<<", "$typed") and literal(key, 1) == key


def yaml_text(data: dict[str, Any]) -> str:
    """Block YAML. ruamel takes ten times as long, and leaves the choice of quotes to us anyway."""
    return "\n".join(_lines(data)) + "\n"


def _lines(value: dict[str, Any] | list[Any]) -> Iterator[str]:
    entries = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    for key, inner in entries:
        lead = "-" if key is None else f"{_scalar(key)}:"
        if inner and isinstance(inner, dict | list):
            first, *rest = _lines(inner)
            yield from [f"- {first}"] if key is None else [lead, f"  {first}"]
            yield from (f"  {line}" if line else "" for line in rest)
        elif isinstance(inner, str) and _fits_a_block(inner):
            yield f"{lead} |-"
            yield from (f"  {line}" if line else "" for line in inner.split("\n"))
        else:
            yield f"{lead} {_scalar(inner)}"


def _fits_a_block(text: str) -> bool:
    whole = "\n" in text and text == text.strip() and tidy(text) == text
    return whole and is_readable(text.replace("\n", " "))


def is_readable(text: str) -> bool:
    """Whether a line can stand in a file as it is."""
    return text.isprintable() and unicodedata.is_normalized("NFC", text)


def _scalar(value: Any) -> str:
    if not isinstance(value, str) or not is_readable(value):
        return json.dumps(value)
    if _BARE.fullmatch(value) and value.lower() not in ("true", "false", "null"):
        return value
    if '"' in value or "\\" in value:
        return "'" + value.replace("'", "''") + "'"
    return f'"{value}"'

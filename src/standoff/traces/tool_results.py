"""A tool's result as it really comes: JSON, a Python repr, wrapped by MCP, or cut short."""

import json
import re
from typing import Any, NamedTuple

from standoff.traces.json_values import as_object, from_json
from standoff.traces.python_reprs import python_value

MAX_WRAPPINGS = 5
_MAX_STAND_IN = 300
_LIKE_A_RECORD = re.compile(r"""\s*(?:"?\[\s*)?"?\{\s*\\*["']""")
_OPEN_LIST = re.compile(r"""\s*\[\s*["'][^\]]*""")
_CUT_MARK = re.compile(
    r"[\[(<\u2026]\W{0,4}(?:[\w,]+ ){0,3}truncated\b[^\n\])>\u2026]{0,80}[\])>\u2026]"
    r"|\.\.\. ?(?:[\w,]+ ){0,3}truncated\W*$|was too long to be displayed",
    re.IGNORECASE,
)
_MIDDLE_CUT = re.compile(r"\u2026\d+ \w+ truncated\u2026")
"""Codex cuts out the middle of a result, and what is left may still parse."""
_DROPPED = r"(?:cleared|omitted|removed|elided|pruned|redacted|evicted|compacted|summari[sz]ed)\b"
_WHICH = r"(?:(?:the|this|old|older|earlier|previous|full|large|tool|call|environment)[ _-])*"
_OUTPUT = rf"{_WHICH}(?:result|output|observation|(?<=tool[ _-])response)s?\b"
_AMOUNT = r"(?:contents?|[\d,]+ \w+)"
_STAND_INS = (
    r"<(?:persisted|truncated)-output>",
    rf"[\[(<]\W*(?:{_WHICH}(?:{_AMOUNT}|response|message) )?{_DROPPED}[^\n\])>]*[\])>]\W*$",
    r"[\[(<](?:summary|summari[sz]ed|preview)\b[^\n\])>]*[\])>]",
    rf"(?:error: |[\[(<]\W*)?{_OUTPUT}(?:\W+(?:{_AMOUNT}|of \w+|is|was|were|has|have|been)){{0,4}}"
    rf"(?: {_DROPPED}|\W+(?:too (?:large|long|big)|exceeds max))",
    rf"summary of {_OUTPUT}",
)
_STAND_IN = re.compile(rf"\s*(?:{'|'.join(_STAND_INS)})", re.IGNORECASE)
"""How a preview begins, or a placeholder for a result that was cleared or summarised."""
_ESCAPES = re.compile(r"(?<!\\)(?:\\u[0-9a-fA-F]{4})+")
_JSON_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])')
_DRIVE = re.compile(r"\b[A-Za-z]:\\")
_WORD = re.compile(r"\S+")
_NOT_RUN = re.compile(
    r"An error occurred while running the tool|Tool execution was not approved"
    r"|User rejected the tool call|Tool call \S+ with id \S+ was cancelled"
)
"""How OpenAI's Agents SDKs and LangChain begin the result of a call that raised or never ran."""
_ERROR_MARKS = ("isError", "is_error")
_STRUCTURED = ("structuredContent", "structured_content")
_WRAPPER_KEYS = {"content", "meta", "_meta", "resultType", "result_type"}
_WRAPPER_KEYS |= {*_ERROR_MARKS, *_STRUCTURED}
_BLOCK_KEYS = {"type", "text", "annotations", "meta", "_meta"}
_DECODER = json.JSONDecoder(strict=False)


class Result(NamedTuple):
    """What expressions read as `result`."""

    value: Any
    failed: bool = False
    """Whether its wrapper marks it as an error."""
    cut: bool = False
    """Whether the log holds only a part of it or a placeholder, or it cannot be parsed."""
    plain: bool = True
    """Whether it was simply JSON or text."""


class Unwrapped(dict[str, Any]):
    """A record out of its wrapper. A rule that was written for the wrapper still finds its keys."""

    wrapper: dict[str, Any]

    def __missing__(self, key: str) -> Any:
        return self.wrapper[key]


def read_result(text: str, depth: int = 0) -> Result:
    """The value that a result spells, out of any wrappings."""
    try:
        value, plain = from_json(text), True
    except (ValueError, TypeError):
        value, plain = _parse_loosely(text), False
        if value is text:
            return _as_text(text)
    if "truncated\u2026" in text and _MIDDLE_CUT.search(text):
        return Result(value, cut=True, plain=False)
    inner = _unwrap(value, depth) if depth < MAX_WRAPPINGS else None
    if inner:
        return inner._replace(plain=False)
    if "\\\\u" in text and depth < MAX_WRAPPINGS:
        return Result(_unescaped(value), plain=False)
    return Result(value, plain=plain)


def _parse_loosely(text: str) -> Any:
    """The value of a Python repr, or of JSON values one after another; else this very text."""
    values, at, bare = [], 0, text.strip()
    try:
        while bare[at : at + 1] in ("{", "["):
            value, end = _DECODER.raw_decode(bare, at)
            values.append(value)
            at = len(bare) - len(bare[end:].lstrip())
    except (ValueError, RecursionError):
        pass
    if values and at == len(bare):
        return values if values[1:] else values[0]
    return python_value(bare, text)


def _as_text(text: str) -> Result:
    cut = bool(_OPEN_LIST.fullmatch(text) or _STAND_IN.match(text, endpos=_MAX_STAND_IN))
    if _LIKE_A_RECORD.match(text):
        try:
            _DECODER.raw_decode(text.lstrip())  # Whole, with words after it.
        except (ValueError, RecursionError):
            cut = True
    if "runcated" in text or "TRUNCATED" in text or "too long" in text:
        cut = cut or bool(_CUT_MARK.search(text))
    return Result(_unescaped(text), bool(_NOT_RUN.match(text)), cut)


def _unwrap(value: Any, depth: int) -> Result | None:
    """What a wrapper holds, if this is one."""
    if isinstance(value, str):  # Encoded twice.
        inner = read_result(value, depth + 1)
        return inner if inner.cut or isinstance(inner.value, dict | list) else None
    blocks = [value] if _is_block(value) else value
    if isinstance(blocks, list) and blocks and all(map(_is_block, blocks)):
        return _with_wrapper(value, read_result("\n".join(b["text"] for b in blocks), depth + 1))
    if not isinstance(value, dict) or not value.keys() <= _WRAPPER_KEYS:
        return None
    content = value.get("content")
    structured = next((value[key] for key in _STRUCTURED if value.get(key) is not None), None)
    texts = [block for block in content if _is_block(block)] if isinstance(content, list) else []
    if not (texts or structured is not None or value.keys() & _ERROR_MARKS):
        return None
    text = content if isinstance(content, str) else "\n".join(block["text"] for block in texts)
    inner = read_result(text, depth + 1)
    if structured is not None:
        # MCP wants an object there, so servers put any other value under "result".
        is_boxed = [*as_object(structured)] == ["result"] != [*as_object(inner.value)]
        found = structured["result"] if is_boxed else structured
        inner = read_result(found, depth + 1) if isinstance(found, str) else Result(found)
    failed = inner.failed or any(value.get(mark) is True for mark in _ERROR_MARKS)
    return _with_wrapper(value, inner._replace(failed=failed))


def _with_wrapper(wrapper: Any, inner: Result) -> Result:
    if not (isinstance(wrapper, dict) and isinstance(inner.value, dict)):
        return inner
    record = Unwrapped(inner.value)
    record.wrapper = wrapper
    return inner._replace(value=record)


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict) or value.get("type") not in ("text", "input_text"):
        return False
    return isinstance(value.get("text"), str) and value.keys() <= _BLOCK_KEYS


def has_only_json_escapes(text: str) -> bool:
    """Whether a JSON encoder could have written each of its backslashes."""
    return "\\" not in _JSON_ESCAPE.sub("", text)


def _unescaped_word(word: re.Match[str]) -> str:
    """In a Windows path, a backslash is no escape."""
    text = word[0]
    if "\\u" not in text or _DRIVE.search(text) or not has_only_json_escapes(text):
        return text
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)


def _unescaped(value: Any, depth: int = 0) -> Any:
    """With `\\u00e9` read as its letter, where an encoder was run once too often."""
    if isinstance(value, str) and "\\u" in value:
        return _WORD.sub(_unescaped_word, value)
    if isinstance(value, dict) and depth < 50:
        return {key: _unescaped(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list) and depth < 50:
        return [_unescaped(inner, depth + 1) for inner in value]
    return value

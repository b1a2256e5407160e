"""Reads what Python's `repr` and `str` print of data. Nothing in it is ever run."""

import ast
import re
import warnings
from datetime import UTC, date, datetime
from typing import Any

MAX_CHARACTERS = 2 * 2**20
_LIKE_A_REPR = re.compile(r"""[\[(]*(?:\{\s*['"\d]|[\[(]['"]|[A-Z]\w*\((?:\w+=|[\[{])|\w+=\S)""")
_TOKEN = re.compile(
    r"""(?P<text>'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")|<[\w.]+: (?P<member>[^<>]{1,200})>"""
    r"|(?P<field> (?=\w+=))|(?P<open>[\[({])|(?P<close>[\])}])|(?P<stray>['\"])",
    re.DOTALL,
)
_WORDS = {"true": True, "false": False, "null": None, "nan": None, "inf": None}
_OF_ONE_VALUE = {"UUID", "ObjectId", "OrderedDict", "Timestamp", "PosixPath", "WindowsPath", "str_"}
_OF_ONE_VALUE |= {"AnyUrl", "float32", "float64", "int32", "int64", "dict", "set", "frozenset"}


def python_value(text: str, otherwise: Any) -> Any:
    """The data that the text prints, as JSON would hold it; else `otherwise`."""
    if len(text) > MAX_CHARACTERS or not _LIKE_A_REPR.match(text):
        return otherwise
    # Pydantic prints a model as `a=1 b='x'`. Without a quoted value, that is as likely a log line.
    bare = re.match(r"\w+=", text) is not None
    if bare and not re.search(r"=[\[{]?\w*\(?'|=\[\w+\(", text):
        return otherwise
    try:
        with warnings.catch_warnings(action="ignore"):
            source = _as_source(text)
            return _value(ast.parse(f"Model({source})" if bare else source, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return otherwise


def _as_source(text: str) -> str:
    """With each enum member as its value, and commas between a model's fields."""
    depth = 0

    def rewritten(token: re.Match[str]) -> str:
        nonlocal depth
        if token["stray"]:
            raise ValueError("a quote is never closed")
        depth += bool(token["open"]) - bool(token["close"])
        return token["member"] or (", " if token["field"] and not depth else token[0])

    return _TOKEN.sub(rewritten, text)


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.Name(id=word) if word in _WORDS:
            return _WORDS[word]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return list(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            return {str(_value(k)): _value(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return _value_of_call(name, node)
    raise ValueError("not data")


def _value_of_call(name: str, call: ast.Call) -> Any:
    given = list(map(_value, call.args))
    if name in ("date", "datetime"):
        zones = [ast.unparse(word.value) for word in call.keywords]
        if not all(re.search(r"\butc\b|TzInfo\(0\)", zone, re.IGNORECASE) for zone in zones):
            raise ValueError("an unknown time zone")
        if name == "date":
            return date(*given).isoformat()
        return (datetime(*given).replace(tzinfo=UTC) if zones else datetime(*given)).isoformat()
    if name == "Decimal":
        return float(*given)
    if name in _OF_ONE_VALUE and len(given) == 1:
        return dict(given[0]) if name == "OrderedDict" else given[0]
    if given:
        raise ValueError("an unknown kind of object")
    return {str(word.arg): _value(word.value) for word in call.keywords}

"""How a story quotes what sets one version of a record apart from others."""

from typing import Any

from standoff.expressions.clauses import FieldPath
from standoff.policy.story_text import value_text
from standoff.traces.json_values import leaves, parsed

FIELDS_QUOTED = 4
LONGEST_NAME = 40


def difference(text: str, others: list[str]) -> str:
    """The fields or lines of a record that some other version lacks: `status: shipped`."""
    own, theirs = fields_or_lines(text), [set(fields_or_lines(other)) for other in others]
    differing = [part for part in own if any(part not in other for other in theirs)]
    lacking = [part for other in theirs for part in sorted(other - {*own})]
    if lacking and not differing:
        return f"that there was no entry such as {' or '.join(lacking[:FIELDS_QUOTED])}"
    return ", ".join(differing[:FIELDS_QUOTED])


def fields_or_lines(text: str) -> list[str]:
    """The parts of a record, as a story quotes them."""
    value = parsed(text)
    if value and isinstance(value, dict | list):
        return [f"{_path_text(value, path)}: {value_text(leaf)}" for path, leaf in leaves(value)]
    return [f'"{value_text(line)}"' for line in text.split("\n") if line.strip()]


def _path_text(value: Any, path: FieldPath) -> str:
    """`tokens[TK-204].name`. An entry of a list goes by its first field, else by its position."""
    text = ""
    for key, following in zip(path, (*path[1:], None), strict=True):
        holder, value = value, value[key]
        if isinstance(holder, dict):
            text += f".{key}" if text else str(key)
            continue
        field, name = next(iter(value.items() if isinstance(value, dict) else ()), (None, None))
        is_named = field != following and isinstance(name, str) and 0 < len(name) <= LONGEST_NAME
        text += f"[{value_text(name) if is_named else key}]"
    return text

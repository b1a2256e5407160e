"""Tells a call that was written as text, and so never run."""

import re
from collections.abc import Collection


def looks_like_a_call(text: str, tools: Collection[str]) -> bool:
    """Whether text holds a call that the server should have parsed. It is not run."""
    names = "|".join(map(re.escape, tools))
    forms = (
        rf"""["'](?:name|function|tool|tool_name)["']\s*:\s*["'](?:functions\.)?(?:{names})["']""",
        rf"""<(?:function|invoke|tool)\b[^<>]{{0,20}}\b(?:{names})\b""",
        rf"""<(?:name|tool_name|tool_call|TOOLCALL)>\s*\[?(?:{names})\b""",
        rf"""<(?:{names})\b|\bfunctions\.(?:{names})\b|\[TOOL_CALLS\]""",
        rf"""\{{\s*"(?:{names})"\s*:|^\s*\[?(?:{names})\(""",
    )
    return re.search("|".join(forms), text) is not None

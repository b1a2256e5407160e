"""Writes one self-contained HTML page from the templates in `templates/`."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from standoff.keys import hide_keys
from standoff.outputs import write_text
from standoff.reporting.number_text import percent
from standoff.reporting.page_texts import readable
from standoff.text import printable

_FOLDER = Path(__file__).with_name("templates")
_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER, encoding="utf-8"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)
_SHARED_SCRIPTS = ("common.js", "transcript.js", "browse.js")


def _address(**filters: str) -> str:
    """The link to a page's list under these filters."""
    return "#" + urlencode({name: hide_keys(readable(value)) for name, value in filters.items()})


_TEMPLATES.filters |= {"percent": percent, "thousands": "{:,}".format}
_TEMPLATES.globals |= {"address": _address}


def write_page(
    template: str, path: Path, *, title: str, data: object, bulk: object, **context: Any
) -> None:
    """Render `templates/TEMPLATE`, with the shared scripts and the one of the same name inlined.

    The script finds `data` as `DATA`, and `bulk` as `bulk()`. The page's policy lets nothing else
    run and nothing load.
    """
    scripts = (*_SHARED_SCRIPTS, Path(template).with_suffix(".js"))
    script = "\n".join((_FOLDER / name).read_text("utf-8") for name in scripts)
    page = _TEMPLATES.get_template(template).render(
        title=title,
        style=Markup((_FOLDER / "style.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=_inline(data),
        bulk=_inline(bulk),
        **context,
    )
    write_text(path, page)


def _inline(value: object) -> Markup:
    return Markup(hide_keys(json.dumps(value, separators=(",", ":"))).replace("<", "\\u003c"))

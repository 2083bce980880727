"""The viewer's code as part of an HTML page, which then needs nothing from anywhere."""

import base64
import json
import re
from functools import cache
from importlib import resources
from typing import Any

from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from .sources import enclosure

OFFLINE = "default-src 'unsafe-inline' 'unsafe-eval' data: blob:"  # A policy under which a page can reach no host.
_IMPORT = re.compile(r'"\./(\w+\.\w+)"')
_TYPES = {"js": "text/javascript", "css": "text/css"}


def _file(name: str) -> str:
    return (resources.files(__package__) / "static" / name).read_text("utf-8")


@cache
def code() -> str:
    """Once in a page's head. Each module is an address of data, so they find each other through an import map."""
    imports, waiting = {}, ["standalone.js"]
    while waiting:
        if f"segsight/{(name := waiting.pop())}" not in imports:
            waiting += _IMPORT.findall(text := _file(name))
            content = base64.b64encode(_IMPORT.sub(r'"segsight/\1"', text).encode()).decode()
            imports[f"segsight/{name}"] = f"data:{_TYPES[name.partition('.')[2]]};charset=utf-8;base64,{content}"
    return (
        f'<script type="importmap">{json.dumps({"imports": imports})}</script>'
        f'<script type="module">import "segsight/standalone.js";</script><style>{_file("standalone.css")}</style>'
    )


@cache
def charts() -> str:
    """Plotly, for a page that lacks it."""
    return f'<script id="segsight-plotly" type="text/plain">{enclosure([get_plotlyjs().encode()], 6)}</script>'


def element(data: dict[str, Any]) -> str:
    """Plotly's JSON escapes whatever could end a script."""
    return f'<div class="segsight"><script type="application/json">{to_json_plotly(data, engine="json")}</script></div>'

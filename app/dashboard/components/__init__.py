"""Views that run in the browser, because they follow a video or a camera faster than a page can rerun."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from app.dashboard.look import LEVEL


def mount(name: str, key: str, data: dict[str, Any], isolated: bool = True, **callbacks: Any) -> None:
    """`NAME.html`, `.css` and `.js`, after what they share. The scripts set text only, never markup, from `data`.

    One that is not `isolated` has the page's styles, and none of its own.
    """
    component = st.components.v2.component(
        f"tunnelscope_{name}",
        html=_source(f"{name}.html"),
        css=_source("shared.css", f"{name}.css") if isolated else None,
        js=_source("shared.js", f"{name}.js"),
        isolate_styles=isolated,
    )
    component(key=key, data=data | {"levels": {level: str(look) for level, look in LEVEL.items()}}, **callbacks)


@cache
def _source(*files: str) -> str:
    return "\n".join(Path(__file__).with_name(file).read_text(encoding="utf-8") for file in files)

"""Settings files as people type and paste them."""

import re
import tomllib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from typing import Any

# Web pages and Chinese keyboards give spaces that look like any other, and that TOML refuses.
_PLAIN = dict.fromkeys("\u00a0\u202f\u3000", " ") | {"\r": "\n", "\r\n": "\n"}
# Within quotes they stay: a folder's name may hold one.
_QUOTED_OR_ODD = re.compile(r"""("(?:\\.|[^"\\\r\n])*"|'[^'\r\n]*')|\r\n?|[\u00a0\u202f\u3000]""")


def read_toml(path: Path) -> dict[str, Any]:
    """Raises OSError or ValueError."""
    saved = path.read_bytes()
    # Windows PowerShell and Notepad's "Unicode" write UTF-16.
    text = saved.decode("utf-16" if saved.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    return tomllib.loads(_QUOTED_OR_ODD.sub(lambda found: found[1] or _PLAIN[found[0]], text))

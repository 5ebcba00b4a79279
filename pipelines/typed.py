"""Settings files as people type and paste them."""

import tomllib
from pathlib import Path
from typing import Any

# Web pages and Chinese keyboards give spaces that look like any other, and that TOML refuses.
_PLAIN_SPACES = dict.fromkeys((0x00A0, 0x202F, 0x3000), " ")


def read_toml(path: Path) -> dict[str, Any]:
    """Raises OSError or ValueError."""
    return tomllib.loads(path.read_text(encoding="utf-8-sig").translate(_PLAIN_SPACES))

"""A chart as plotly.js takes it. Plotly's Python objects check every value, which takes longer than drawing does."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic_core import to_json


@dataclass
class Figure:
    """Traces and layout, with the names and the nesting of Plotly's figure reference."""

    data: list[dict[str, Any]] = field(default_factory=list)
    layout: dict[str, Any] = field(default_factory=dict)

    def lay_out(self, **layout: Any) -> "Figure":
        """Whatever is not named stays, at any depth."""
        self.layout = _merged(self.layout, layout)
        return self

    def add_shape(self, **shape: Any) -> None:
        self.layout.setdefault("shapes", []).append(shape)

    def add_annotation(self, **annotation: Any) -> None:
        self.layout.setdefault("annotations", []).append(annotation | {"showarrow": False})

    def to_json(self) -> dict[str, str]:
        """The traces and the layout, each as text, by which the browser tells what has changed."""
        return {name: to_json(it, inf_nan_mode="null", fallback=_array).decode() for name, it in vars(self).items()}


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return old | {name: _merged(old.get(name, {}), it) if isinstance(it, dict) else it for name, it in new.items()}


def _array(value: Any) -> Any:
    """Columns of floats go as their bytes, which neither end has to spell out."""
    array = np.asarray(value)
    if array.ndim == 1 and array.size and array.dtype in (np.float32, np.float64):
        return {"dtype": f"f{array.itemsize}", "bdata": b64encode(array.tobytes()).decode()}
    return array.tolist()

"""The one way that the simulator's loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])

FAR = 1e9
"""Stands for "never" in compiled loops, where fast maths rules out infinity."""


def compiled(function: F) -> F:
    """Compile a function that allocates nothing. Counting references to a scene's arrays would cost more than a ray."""
    options = {"cache": True, "nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}
    return cast(F, numba.jit(forceinline=True, **options)(function))  # type: ignore[call-overload]

"""Any exception as one plain message."""

import tempfile
import traceback

from pipelines.errors import TunnelscopeError
from serving.catalogue import ModelError


def explain(fault: BaseException) -> str:
    """A fault of the product's own also has its traceback saved, in a file that the message names."""
    if isinstance(fault, TunnelscopeError | ModelError):
        return str(fault)
    if isinstance(fault, MemoryError):
        return "This machine ran out of memory. Close other programs and try again."
    message = f"Tunnelscope met a fault of its own ({type(fault).__name__})."
    try:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="tunnelscope-fault-", suffix=".txt", delete=False
        ) as details:
            traceback.print_exception(fault, file=details)
    except OSError as second:
        return f"{message} Its details could not be saved: {second.strerror}."
    return f"{message} Please report it, with the details in {details.name}."

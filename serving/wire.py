"""Named arrays as the body of a request or a response: safetensors, which holds no code."""

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from serving.catalogue import Arrays

CONTENT_TYPE = "application/octet-stream"
# Above an 8K picture. TorchServe's own limit is 6.5 MB, and a response over it kills the worker.
LARGEST_BODY_BYTES = 128 << 20


def encode(arrays: Arrays) -> bytes:
    # safetensors takes the memory as it lies, so a strided view would arrive scrambled.
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def decode(body: object) -> Arrays:
    """Raises ValueError for anything but the bytes of `encode`."""
    try:
        if isinstance(body, bytes | bytearray):
            return load(bytes(body))
    except (SafetensorError, KeyError):
        pass
    raise ValueError(f"The body must be arrays in the safetensors format, sent as {CONTENT_TYPE}.")

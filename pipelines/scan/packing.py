"""The scan analysis's own values as bytes. Unlike a pickle, they can build nothing but its dataclasses and arrays."""

import io
import sys
from dataclasses import fields, is_dataclass
from typing import Any

import msgpack
import numpy as np

RECORDS, SCALAR, TUPLE, DATACLASS, ARRAY = range(5)


def pack(value: Any) -> bytes:
    return msgpack.packb(value, default=_extension, strict_types=True)


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_value)


def _extension(value: Any) -> msgpack.ExtType:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        # NumPy's own format takes longer over its header than most of these arrays take to work out.
        return msgpack.ExtType(ARRAY, msgpack.packb([value.dtype.str, value.shape, value.tobytes()]))
    if isinstance(value, np.ndarray | np.generic):
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        return msgpack.ExtType(RECORDS if value.ndim else SCALAR, buffer.getvalue())
    if is_dataclass(value):
        values = [getattr(value, field.name) for field in fields(value)]
        return msgpack.ExtType(DATACLASS, pack([type(value).__module__, type(value).__name__, values]))
    if type(value) is tuple:
        return msgpack.ExtType(TUPLE, pack(list(value)))
    raise TypeError(f"{type(value)} cannot be packed.")


def _value(code: int, data: bytes) -> Any:
    if code == ARRAY:
        dtype, shape, values = msgpack.unpackb(data)
        return np.frombuffer(values, dtype).reshape(shape).copy()[()]
    if code in (RECORDS, SCALAR):
        return np.load(io.BytesIO(data))[()]
    if code == TUPLE:
        return tuple(unpack(data))
    module, name, values = unpack(data)
    kind = getattr(sys.modules[module], name)
    if not (module.startswith(f"{__package__}.") and isinstance(kind, type) and is_dataclass(kind)):
        raise ValueError(f"{name} is no value of the scan analysis.")
    return kind(*values)

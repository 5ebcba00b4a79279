from types import SimpleNamespace

import numpy as np
import pytest

from pipelines.errors import InputError
from pipelines.scan.read import _rows, _source, open_scan


@pytest.fixture
def wall():
    """300 points of a tunnel wall at map coordinates, to 0.1 mm, with 12-bit intensity."""
    rng = np.random.default_rng(0)
    angle = rng.uniform(-np.pi, np.pi, 300)
    local = np.column_stack([2.75 * np.sin(angle), rng.uniform(0, 6, 300), 2.75 * np.cos(angle)]).round(4)
    origin = np.array([38_512_000.0, 3_456_000.0, -12.0])
    return SimpleNamespace(
        local=local, origin=origin, xyz=(local + origin).round(4), intensity=rng.integers(1, 4096, 300)
    )


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    """Small files then cross chunk borders as large ones do."""
    monkeypatch.setattr(_source, "CHUNK_POINTS", 128)
    monkeypatch.setattr(_rows, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(_rows, "MAX_LINE_BYTES", 1000)


@pytest.fixture
def read(capfd):
    """Reads a file whole, and checks what is promised of every chunk."""

    def read(path, **options):
        source = open_scan(path, **options)
        chunks = list(source.chunks())
        for chunk in chunks:
            assert chunk.xyz.dtype == np.float64 and chunk.xyz.flags.c_contiguous
            assert len(chunk.xyz) and np.isfinite(chunk.xyz).all()
            if chunk.intensity is not None:
                assert chunk.intensity.dtype == np.float32 and chunk.intensity.shape == (len(chunk.xyz),)
                assert np.isfinite(chunk.intensity).all()
        xyz = np.concatenate([chunk.xyz for chunk in chunks])
        np.testing.assert_array_equal(np.concatenate([chunk.xyz for chunk in source.chunks()]), xyz)
        assert capfd.readouterr() == ("", "")
        intensity = None if chunks[0].intensity is None else np.concatenate([chunk.intensity for chunk in chunks])
        dropped = sum(chunk.dropped for chunk in chunks)
        return SimpleNamespace(source=source, xyz=xyz, intensity=intensity, dropped=dropped, chunks=len(chunks))

    return read


@pytest.fixture
def refusal(capfd):
    """The one line with which a file is refused."""

    def refusal(path, **options):
        with pytest.raises(InputError) as caught:
            list(open_scan(path, **options).chunks())
        message = str(caught.value)
        assert message.startswith(f"{path.name}: ") and message.isprintable()
        assert capfd.readouterr() == ("", "")
        return message

    return refusal

"""The route that needs no server: the network in this process."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from serving.catalogue import ModelError
from serving.language.files import Adapter, Progress, fetched_base
from serving.language.reply import Reply

if TYPE_CHECKING:
    from models.language.network import VisionLanguage


@dataclass(frozen=True)
class Embedded:
    """Nothing is downloaded or loaded until the first question."""

    base: str
    adapter: Adapter | None

    @property
    def model(self) -> str:
        if self.adapter is None:
            return f"{Path(self.base).name}, untuned"
        return f"{Path(self.adapter.base).name}+{self.adapter.digest}"

    def describe(self, pictures: Sequence[np.ndarray], progress: Progress) -> list[Reply]:
        network = _kept(self.base, fetched_base(self.base, progress), self.adapter)
        try:
            return [Reply.of(text) for text in network.answer([network.look(picture) for picture in pictures])]
        except (RuntimeError, MemoryError) as fault:
            raise ModelError(f"The language model failed ({type(fault).__name__}). Check the free memory.") from fault


def load_network(base: str, adapter: Adapter | None, progress: Progress) -> "VisionLanguage":
    """A network of the caller's own, to train."""
    return _load(base, fetched_base(base, progress), adapter)


def _load(base: str, folder: Path, adapter: Adapter | None) -> "VisionLanguage":
    from safetensors import SafetensorError
    from transformers.utils import logging

    from models.language.network import open_network

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        network = open_network(folder)
        if adapter:
            network.load_adapter(adapter.folder)
    except (OSError, ValueError, LookupError, RuntimeError, MemoryError, SafetensorError) as fault:
        cause = str(fault).partition("\n")[0].rstrip(".:") or type(fault).__name__
        remedy = "Check that its files are whole" + ", and that the adapter was tuned on it" * bool(adapter)
        raise ModelError(f"{base} cannot be loaded: {cause}. {remedy}.") from fault
    return network


# Two, since scoring takes turns between the tuned and the untuned.
_kept = lru_cache(maxsize=2)(_load)

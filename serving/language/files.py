"""Where a base model and its adapter are kept, and fetching the base. Needs no torch."""

import hashlib
import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import models
from serving.catalogue import ModelError

SHIPPED_ADAPTER = Path(models.__file__).parent / "weights" / "reports"
SHIPPED_BASE = "HuggingFaceTB/SmolVLM-256M-Instruct"
# With no network, this is all that an analysis waits.
HUB_WITHIN_S = 5.0

Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Adapter:
    """A folder in PEFT's format. `base` is the model that it was tuned on."""

    folder: Path
    base: str
    digest: str

    @classmethod
    def read(cls, folder: Path) -> "Adapter":
        try:
            base = json.loads((folder / "adapter_config.json").read_bytes())["base_model_name_or_path"]
            weights = sorted({folder / "adapter_model.safetensors", *folder.glob("*.safetensors")})
            digest = hashlib.sha256(b"".join(path.read_bytes() for path in weights)).hexdigest()[:12]
        except (OSError, ValueError, LookupError, TypeError) as fault:
            raise ModelError(
                f"{folder} holds no LoRA adapter. Give the `adapter` folder that `tunnelscope train reports` wrote."
            ) from fault
        return cls(folder.absolute(), str(base), digest)


def stored_base(base: str) -> Path | None:
    """The folder of a model that is on this machine in full. Asks nothing of the network."""
    from huggingface_hub import try_to_load_from_cache

    if Path(base).is_dir():
        return Path(base)
    with suppress(ValueError):  # not a name that the hub allows
        # Files are fetched with this one last.
        if isinstance(config := try_to_load_from_cache(base, "config.json"), str) and _has_weights(Path(config).parent):
            return Path(config).parent
    return None


def fetched_base(base: str, progress: Progress) -> Path:
    """`base` is a folder, or a name on the Hugging Face hub, which is downloaded on first use."""
    if folder := stored_base(base):
        return folder
    from huggingface_hub import hf_hub_download, model_info
    from tqdm import tqdm

    class Told(tqdm):
        def __init__(self, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def display(self, *_: object, **__: object) -> None:
            if self.total:
                progress(self.n / self.total, f"Downloading {base}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    progress(0, f"Downloading {base}")
    try:
        listed = [file.rfilename for file in model_info(base, timeout=HUB_WITHIN_S).siblings or ()]
        wanted = [name for name in listed if name.endswith((".json", ".txt", ".jinja", ".safetensors"))]
        for name in sorted((name for name in wanted if "/" not in name), key="config.json".__eq__):
            hf_hub_download(base, name, tqdm_class=Told)
    except Exception as fault:  # the hub's, its HTTP client's or the disk's
        raise ModelError(
            f"{base} is not on this machine, and could not be downloaded ({type(fault).__name__}). "
            "Check its name, the network and the free disk space."
        ) from fault
    if folder := stored_base(base):
        return folder
    raise ModelError(f"{base} has no safetensors weights. Choose a Qwen2-VL or SmolVLM model.")


def _has_weights(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    names = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else ["model.safetensors"]
    return all((folder / name).is_file() for name in set(names))

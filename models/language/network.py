"""Qwen2-VL and SmolVLM behind one interface: a picture's features, the loss of an answer, and answering."""

import shutil
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForImageTextToText, AutoTokenizer, Qwen2VLImageProcessorPil
from transformers.modeling_outputs import BaseModelOutputWithPooling

from models.devices import best_device, fast_dtype
from models.language.answer import FORM, MOST_TOKENS, TUNED_QUESTION, UNTUNED_QUESTION, without_guesses
from models.language.cues import WORDS, Cues, metered
from models.language.form import KeepToForm
from models.language.picture import QWEN_SIZE, SMOL_SIZE, prepared, textured

RANK = 8
"""The corridor paper's."""

# The language model's layers alone: the vision tower stays frozen, and vLLM would skip an adapter on it.
_TUNED_LAYERS = r".*(text_model|language_model)\.layers\.\d+\.(self_attn\.[qkvo]|mlp\.(gate|up|down))_proj"
_NO_LOSS = -100
# A linear probe tells cabins apart best after the fourth of the tower's twelve layers.
_TEXTURE_LAYERS, _TEXTURE_BANDS = 4, 4


class VisionLanguage(ABC):
    """Every picture is brought to one size, so every prompt has one length and none needs padding."""

    size: tuple[int, int]
    _picture_mark: str
    """What the chat template writes for a picture."""
    _answer_form: str
    """How the chat template writes the assistant's turn, after its prompt."""

    def __init__(self, folder: Path) -> None:
        self._device = best_device()
        self._dtype = fast_dtype(self._device)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self._base: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=self._dtype)
        self._base.to(self._device).requires_grad_(False)
        self._tuned: Any = None
        self.cues: Cues | None = None

    @abstractmethod
    def _see(self, picture: np.ndarray) -> dict[str, Tensor]:
        """The vision tower's arguments for a prepared picture."""

    @abstractmethod
    def _picture_tokens(self, count: int) -> str: ...

    def _placement(self, ids: Tensor) -> dict[str, Tensor]:
        """What else the network needs, to place the pictures in a batch of prompts."""
        return {}

    def glance(self, picture: np.ndarray) -> Tensor:
        """What `Cues` read. It is empty for a family that takes none."""
        return torch.zeros(0)

    def new_adapter(self) -> nn.Module:
        """Add an untrained adapter. Returns its parameters alone, so that a checkpoint leaves out the base."""
        if self._device.type == "cpu":  # where the fused kernel's backward pass takes a quarter of each step
            self._base.set_attn_implementation({"text_config": "eager"})
        config = LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules=_TUNED_LAYERS)
        self._tuned = get_peft_model(self._base, config)
        return nn.ParameterList(parameter for parameter in self._tuned.parameters() if parameter.requires_grad)

    def load_adapter(self, folder: Path) -> None:
        """Raises ValueError for another model's, where PEFT only warns and leaves the base untuned."""
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*missing adapter keys")
            try:
                self._tuned = PeftModel.from_pretrained(self._base, folder, autocast_adapter_dtype=False)
            except UserWarning as warning:
                raise ValueError("the adapter does not fit its layers") from warning
        self.cues = Cues.read(folder)

    def save_adapter(self, folder: Path, base_name: str) -> None:
        """In PEFT's format, which vLLM also reads."""
        weights = {name: value.bfloat16() for name, value in self._tuned.state_dict().items() if "lora_" in name}
        self._tuned.peft_config["default"].base_model_name_or_path = base_name
        self._tuned.save_pretrained(folder, state_dict=weights, save_embedding_layers=False)
        if self.cues:
            self.cues.write(folder)
        (folder / "README.md").unlink(missing_ok=True)  # PEFT's blank card
        # Safetensors writes for its owner alone, and vLLM's container runs as someone else.
        shutil.copymode(folder / "adapter_config.json", folder / "adapter_model.safetensors")

    @torch.no_grad()
    def features(self, picture: np.ndarray) -> Tensor:
        """(tokens, width), for a uint8 RGB picture of any size. They do not depend on the adapter."""
        seen = {name: value.to(self._device) for name, value in self._see(prepared(picture, self.size)).items()}
        features: Tensor = self._base.model.get_image_features(**seen, return_dict=True).pooler_output[0]
        return features.cpu()

    @torch.no_grad()
    def with_cues(self, features: Tensor, weights: Sequence[Tensor]) -> Tensor:
        """One more token for each field: its words' embeddings, mixed by `weights`."""
        table = self._base.get_input_embeddings().weight
        words = (torch.stack([table[self._ids(word)[0]] for word in own]).float().cpu() for own in WORDS.values())
        return torch.vstack(
            [features, *((share @ own).to(features) for share, own in zip(weights, words, strict=False))]
        )

    def look(self, picture: np.ndarray) -> Tensor:
        """All of a picture's tokens."""
        return self.with_cues(self.features(picture), self.cues.weights(self.glance(picture)) if self.cues else ())

    def loss(self, features: Sequence[Tensor], answers: Sequence[str]) -> Tensor:
        """The mean cross-entropy over the answers' tokens. Picture, question and padding count for nothing."""
        said = [torch.tensor(self._ids(self._answer_form.format(answer))) for answer in answers]
        targets = nn.utils.rnn.pad_sequence(said, batch_first=True, padding_value=_NO_LOSS).to(self._device)
        # Padding comes last, where causal attention hides it from every token that counts.
        inputs = self._inputs(features, targets[:, :-1].clamp(min=0))
        lower = torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32)
        with lower, disable_input_dtype_casting(self._base):
            states = self._base.model(**inputs, use_cache=False).last_hidden_state[:, -targets.shape[1] :]
            logits = self._base.lm_head(states[targets != _NO_LOSS])
        return nn.functional.cross_entropy(logits.float(), targets[targets != _NO_LOSS])

    @torch.no_grad()
    def answer(self, features: Sequence[Tensor]) -> list[str]:
        """The likeliest text in the form of an `Answer`, for each picture."""
        inputs = self._inputs(features, torch.zeros((len(features), 0), dtype=torch.long, device=self._device))
        start, end = inputs["input_ids"].shape[1], self._ids(self._answer_form.format(""))[-1]
        form = KeepToForm(FORM, self._tokenizer, start, end)
        written = self._base.generate(
            **inputs,
            attention_mask=torch.ones_like(inputs["input_ids"]),
            logits_processor=[form],
            max_new_tokens=MOST_TOKENS,
            do_sample=False,
            repetition_penalty=1.0,
            eos_token_id=end,
            pad_token_id=end,
        )
        texts = self._tokenizer.batch_decode(written[:, start:], skip_special_tokens=True)
        if self._tuned is None:  # its chances say more of the form than of the picture
            return list(texts)
        return [without_guesses(text, partial(form.chance, row)) for row, text in enumerate(texts)]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _inputs(self, features: Sequence[Tensor], answers: Tensor) -> dict[str, Any]:
        question = UNTUNED_QUESTION if self._tuned is None else TUNED_QUESTION
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
        text = self._tokenizer.apply_chat_template([turn], add_generation_prompt=True, tokenize=False)
        prompt = self._ids(text.replace(self._picture_mark, self._picture_tokens(len(features[0]))))
        ids = torch.cat([torch.tensor([prompt] * len(features), device=self._device), answers], dim=1)
        seen: Any = [one.to(self._device) for one in features]
        pictures = {"image": BaseModelOutputWithPooling(pooler_output=seen)}
        return {"input_ids": ids, "mm_encoder_outputs": pictures, **self._placement(ids)}


class Smol(VisionLanguage):
    size = SMOL_SIZE
    _picture_mark = "<image>"
    _answer_form = " {}<end_of_utterance>"

    def _see(self, picture: np.ndarray) -> dict[str, Tensor]:
        # Its own processor would stretch every picture to 512 x 512.
        return {"pixel_values": torch.from_numpy(picture).permute(2, 0, 1)[None, None] / 127.5 - 1}

    @torch.no_grad()
    def glance(self, picture: np.ndarray) -> Tensor:
        tower = self._base.model.vision_model
        pixels = self._see(textured(picture))["pixel_values"][0].to(self._device, self._dtype)
        side = pixels.shape[-1] // tower.config.patch_size
        states = tower.embeddings(pixels, torch.ones((1, side, side), dtype=torch.bool, device=self._device))
        for layer in tower.encoder.layers[:_TEXTURE_LAYERS]:
            states = layer(states, None)
        patches = nn.functional.layer_norm(states[0].float(), states.shape[-1:])
        return torch.cat([metered(picture), patches.unflatten(0, (_TEXTURE_BANDS, -1)).mean(1).flatten().cpu()])

    def _picture_tokens(self, count: int) -> str:
        return f"<fake_token_around_image><global-img>{self._picture_mark * count}<fake_token_around_image>"


class Qwen(VisionLanguage):
    size = QWEN_SIZE
    _picture_mark = "<|image_pad|>"
    _answer_form = "{}<|im_end|>"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # The whole processor needs torchvision, for videos.
        self._processor = Qwen2VLImageProcessorPil.from_pretrained(folder)

    def _see(self, picture: np.ndarray) -> dict[str, Tensor]:
        return dict(self._processor(images=[picture], do_resize=False, return_tensors="pt"))

    def _picture_tokens(self, count: int) -> str:
        return self._picture_mark * count

    def _placement(self, ids: Tensor) -> dict[str, Tensor]:
        across, down = (side // self._base.config.vision_config.patch_size for side in self.size)
        return {
            "image_grid_thw": torch.tensor([[1, down, across]] * len(ids), device=ids.device),
            "mm_token_type_ids": (ids == self._base.config.image_token_id).int(),
        }


_FAMILIES: dict[str, type[Smol | Qwen]] = {"idefics3": Smol, "qwen2_vl": Qwen}


def open_network(folder: Path) -> VisionLanguage:
    """Raises ValueError for a model of another family."""
    family = AutoConfig.from_pretrained(folder).model_type
    if family not in _FAMILIES:
        raise ValueError(f"it is a {family} model, and only Qwen2-VL and SmolVLM are supported")
    return _FAMILIES[family](folder)

"""A Qwen2-VL of the real architecture with tiny random weights, to try the code where the real ones do not fit."""

from pathlib import Path

import torch
from tokenizers import pre_tokenizers
from transformers import Qwen2Tokenizer, Qwen2VLConfig, Qwen2VLForConditionalGeneration, Qwen2VLImageProcessorPil
from transformers.utils import logging

_MARKS = ("endoftext", "im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad")
_CHAT = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for part in turn.content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def write_miniature(folder: Path) -> Path:
    """Its tokens are single bytes."""
    symbols = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *(f"<|{mark}|>" for mark in _MARKS)]
    ids = {symbol: number for number, symbol in enumerate(symbols)}
    tokenizer = Qwen2Tokenizer(vocab=ids, merges=[], extra_special_tokens=symbols[-len(_MARKS) :])
    tokenizer.chat_template = _CHAT
    text = {
        "vocab_size": len(ids),
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "initializer_range": 0.2,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 6, 6]},
        "bos_token_id": ids["<|endoftext|>"],
        "eos_token_id": ids["<|im_end|>"],
    }
    config = Qwen2VLConfig(
        text_config=text,
        vision_config={"depth": 1, "embed_dim": 16, "hidden_size": 64, "num_heads": 1, "initializer_range": 0.2},
        image_token_id=ids["<|image_pad|>"],
        video_token_id=ids["<|video_pad|>"],
        vision_start_token_id=ids["<|vision_start|>"],
        vision_end_token_id=ids["<|vision_end|>"],
    )
    torch.manual_seed(0)
    logging.disable_progress_bar()
    for part in (Qwen2VLForConditionalGeneration(config), tokenizer, Qwen2VLImageProcessorPil()):
        part.save_pretrained(folder)
    return folder

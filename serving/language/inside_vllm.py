"""Run by the Python of vLLM's environment, so it imports nothing of Tunnelscope's. Needs no GPU.

Standard input holds the launch arguments and a chat request. Each check prints a line that starts with `ok`, or raises.
"""

import json
import sys
from typing import Any


def check_arguments(words: list[str]) -> Any:
    from vllm.entrypoints.common.cli_args import make_arg_parser, validate_parsed_serve_args
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    parser = FlexibleArgumentParser()
    make_arg_parser(parser.add_subparsers(dest="subparser").add_parser("serve"))
    parsed = parser.parse_args(words)
    validate_parsed_serve_args(parsed)
    print(f"ok: the launch arguments parse, for {parsed.model_tag} on {parsed.host}")
    return parsed


def check_request(body: dict[str, Any], name: str) -> None:
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
    from vllm.multimodal.media import MediaConnector
    from vllm.v1.structured_output.backend_xgrammar import validate_xgrammar_grammar

    request = ChatCompletionRequest.model_validate(body)
    assert not request.model_extra, f"vLLM would ignore {list(request.model_extra)}"
    assert request.model == name, f"the request asks for {request.model}, and the adapter is {name}"
    sampling = request.to_sampling_params(request.max_completion_tokens, {})
    assert sampling.structured_outputs.json == body["response_format"]["json_schema"]["schema"], "the schema is lost"
    validate_xgrammar_grammar(sampling)
    picture = MediaConnector().fetch_image(body["messages"][0]["content"][0]["image_url"]["url"])
    print(f"ok: the request parses, its schema compiles, and its picture decodes at {picture.size}")


def check_adapter(parsed: Any) -> None:
    import torch
    from vllm.config.lora import LoRAConfig
    from vllm.lora.lora_model import LoRAModel
    from vllm.lora.peft_helper import PEFTHelper
    from vllm.model_executor.models.qwen2_vl import Qwen2VLForConditionalGeneration

    folder = parsed.lora_modules[0].path
    settings = PEFTHelper.from_local_dir(folder, parsed.max_model_len)
    settings.validate_legal(LoRAConfig(max_lora_rank=parsed.max_lora_rank))
    layers = {f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")}
    mapper = Qwen2VLForConditionalGeneration.hf_to_vllm_mapper.get_rename_mapper()
    loaded = LoRAModel.from_local_checkpoint(
        folder, layers, settings, lora_model_id=1, device="cpu", dtype=torch.float32, weights_mapper=mapper
    )
    # vLLM passes over weights that it cannot place, and would then serve the untuned model under the adapter's name.
    astray = [name for name in loaded.loras if not name.startswith("language_model.model.layers.")]
    assert loaded.loras and not astray, f"{len(astray)} of its layers are not in Qwen2-VL's language model"
    print(f"ok: the adapter loads, with rank {loaded.rank} on {len(loaded.loras)} layers of the language model")


def main() -> None:
    import vllm

    given = json.load(sys.stdin)
    print(f"ok: vLLM {vllm.__version__} imports")
    parsed = check_arguments(given["arguments"])
    check_request(given["request"], parsed.lora_modules[0].name)
    check_adapter(parsed)


if __name__ == "__main__":
    main()

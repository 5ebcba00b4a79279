"""TorchServe's shell around a predictor. It goes into every model archive."""

from pathlib import Path
from typing import Any

from serving import wire
from serving.catalogue import MODELS, Lane
from serving.priority import yield_to_live_work

REFUSED = 422


class Handler:
    def initialize(self, context: Any) -> None:
        settings = context.model_yaml_config["handler"]
        if settings["lane"] == Lane.BATCH:
            yield_to_live_work()
        weights = Path(context.system_properties["model_dir"], context.manifest["model"]["serializedFile"])
        self._predictor = MODELS[settings["model"]].load(weights)

    def handle(self, requests: list[dict[str, Any]], context: Any) -> list[bytes | str]:
        return [self._answer(request, number, context) for number, request in enumerate(requests)]

    def _answer(self, request: dict[str, Any], number: int, context: Any) -> bytes | str:
        try:
            answer = wire.encode(self._predictor.predict(wire.decode(request.get("body"))))
        except ValueError as fault:
            # Raising would lose the message, and fail the rest of a batch too.
            context.set_response_status(REFUSED, "Unprocessable", number)
            return str(fault)
        context.set_response_content_type(number, wire.CONTENT_TYPE)
        return answer

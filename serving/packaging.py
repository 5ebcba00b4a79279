"""Model archives and the configuration that TorchServe starts from."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import yaml
from model_archiver import ModelArchiverConfig
from model_archiver.model_packaging_utils import ModelExportUtils

from serving import wire
from serving.catalogue import Lane, Model

LOOPBACK = "127.0.0.1"
# A worker that takes longer has hung, and is replaced. A live frame is long out of date by then.
ANSWER_WITHIN_S = {Lane.LIVE: 10, Lane.BATCH: 120}

# Warnings and what workers print, to a file of bounded size. The default logs several lines for every request.
LOG_SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<Configuration>
  <Appenders>
    <RollingFile name="file" fileName="torchserve.log" filePattern="torchserve.%i.log">
      <RegexFilter regex="Backend received inference.*" onMatch="DENY" onMismatch="NEUTRAL"/>
      <PatternLayout pattern="%d{ISO8601} %p %c{1} %m%n"/>
      <SizeBasedTriggeringPolicy size="5 MB"/>
      <DefaultRolloverStrategy max="1"/>
    </RollingFile>
  </Appenders>
  <Loggers>
    <Logger name="MODEL_LOG" level="info"/>
    <Root level="warn"><AppenderRef ref="file"/></Root>
  </Loggers>
</Configuration>
"""


@dataclass(frozen=True)
class Ports:
    inference: int
    management: int
    grpc_inference: int
    grpc_management: int
    host: str = LOOPBACK
    """Of the two HTTP ports. Those of gRPC, which nothing uses, are always on loopback."""

    def address(self, api: str) -> str:
        """`api` is `inference` or `management`."""
        return f"http://{self.host}:{getattr(self, api)}"


def package(model: Model, lane: Lane, store: Path) -> str:
    """Write one lane's archive into the folder `store`, and return its name there."""
    name, workers = model.endpoint(lane), model.workers(lane)
    settings = store / f"{name}.yaml"
    values = {"minWorkers": workers, "maxWorkers": workers, "responseTimeout": ANSWER_WITHIN_S[lane]}
    settings.write_text(yaml.safe_dump(values | {"handler": {"model": model.name, "lane": lane.value}}), "utf-8")
    handler, weights = Path(__file__).with_name("handler.py"), model.weights()
    described = ModelArchiverConfig(
        model_name=name,
        version=model.version(),
        handler=str(handler),
        serialized_file=str(weights),
        config_file=str(settings),
    )
    # The archiver's own packing works in a folder of the model's name in the shared temporary one, and deletes
    # whatever is there: another server's files, or the user's.
    with ZipFile(store / f"{name}.mar", "w", strict_timestamps=False) as archive:
        archive.writestr("MAR-INF/MANIFEST.json", ModelExportUtils.generate_manifest_json(described))
        for file in (handler, weights, settings):
            archive.write(file, file.name)
    return f"{name}.mar"


def configuration(ports: Ports, key_life_min: float) -> str:
    """The text of `config.properties`. Tokens are on, and models cannot be added, because neither is turned off."""
    settings = {
        "inference_address": ports.address("inference"),
        "management_address": ports.address("management"),
        "grpc_inference_address": LOOPBACK,
        "grpc_inference_port": ports.grpc_inference,
        "grpc_management_address": LOOPBACK,
        "grpc_management_port": ports.grpc_management,
        # The metrics port takes no token, and the collector starts a Python process every minute.
        "enable_metrics_api": "false",
        "disable_system_metrics": "true",
        # An archive is code. This pattern matches no address.
        "allowed_urls": "(?!)",
        "token_expiration_min": key_life_min,
        "max_request_size": wire.LARGEST_BODY_BYTES,
        "max_response_size": wire.LARGEST_BODY_BYTES,
        # The front end only passes bytes on. Left alone, it takes a quarter of the machine's memory as its limit.
        "vmargs": "-Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1",
    }
    return "".join(f"{name}={value}\n" for name, value in settings.items())

"""A predictor that calls TorchServe, and outlasts a dead worker, a renewed key or a restart."""

import time

import urllib3

from serving import wire
from serving.catalogue import MOST_WORKERS, WEIGHTS_VARIABLE, Arrays, Lane, Model, ModelError
from serving.folder import ServerFolder

# Batch work waits out a restart of the whole server. A live frame gives way to a newer one.
PATIENCE_S = {Lane.LIVE: 2.0, Lane.BATCH: 180.0}
RETRY_AFTER_S = 0.1
# The same arrays killing this many workers are the cause, and trying again would only disturb other callers.
MOST_DEATHS = 3
_REFUSED = (413, 422)
_WORKER_DIED = (500, 507)


class ServedPredictor:
    """Safe to share between threads. Like a predictor in process, it raises ValueError for arrays that do not fit."""

    def __init__(
        self, folder: ServerFolder, model: Model, lane: Lane = Lane.BATCH, patience_s: float | None = None
    ) -> None:
        self._folder, self._name = folder, model.name
        self._patience_s = PATIENCE_S[lane] if patience_s is None else patience_s
        # Asking by version, so that no result is ever filed under weights that did not make it.
        self._path = f"/predictions/{model.endpoint(lane)}/{model.version()}"
        self._pool = urllib3.PoolManager(maxsize=2 * MOST_WORKERS, retries=False, timeout=self._patience_s)

    def predict(self, arrays: Arrays) -> Arrays:
        body, deadline_s, deaths = wire.encode(arrays), time.monotonic() + self._patience_s, 0
        if len(body) > wire.LARGEST_BODY_BYTES:
            raise ValueError(f"The arrays are larger than {wire.LARGEST_BODY_BYTES >> 20} MB.")
        while True:
            response = self._post(body)
            status = response.status if response else None
            if response and status == 200:
                return wire.decode(response.data)
            if response and status in _REFUSED:
                raise ValueError(response.data.decode(errors="replace"))
            if status == 404:
                raise ModelError(
                    f"The model server has other weights for the {self._name} than this command. "
                    f"Start both with the same {WEIGHTS_VARIABLE}."
                )
            deaths += status in _WORKER_DIED
            if response is None and (fault := self._folder.fault()):
                raise ModelError(fault)
            if deaths >= MOST_DEATHS or time.monotonic() > deadline_s:
                raise ModelError(
                    f"The model server gave no answer from the {self._name}. Check that `tunnelscope serve` is "
                    f"running, and see {self._folder.log_file}."
                )
            time.sleep(RETRY_AFTER_S)

    def _post(self, body: bytes) -> urllib3.BaseHTTPResponse | None:
        """Address and key are read every time: that costs microseconds, and either may have changed."""
        try:
            headers = self._folder.key("inference").header() | {"Content-Type": wire.CONTENT_TYPE}
            return self._pool.request("POST", self._folder.address("inference") + self._path, body, headers=headers)
        except (OSError, ValueError, KeyError, urllib3.exceptions.HTTPError):
            return None

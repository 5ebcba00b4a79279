"""An existing Ray cluster, whose nodes have Tunnelscope installed and see the same files at the same paths."""

import logging
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pipelines.errors import InputError, TunnelscopeError

Item = TypeVar("Item")

# A stretch that takes this many nodes down with it is the cause.
MOST_RETRIES = 3
# Enough queued to keep a cluster that grows meanwhile busy.
TASKS_PER_CORE = 4


class Cluster:
    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._task = ray.remote(_run).options(max_retries=MOST_RETRIES, scheduling_strategy="SPREAD")

    def each(self, work: Callable[[Item], object], items: Sequence[Item]) -> Generator[None, None, None]:
        """Yields as each item's `work` ends, in any order. What it raises is raised here."""
        ray, waiting = self._ray, iter(items)
        running: list[Any] = []
        shared = ray.put(work)
        try:
            for _ in items:
                room = TASKS_PER_CORE * max(int(ray.cluster_resources().get("CPU", 1)), 1) - len(running)
                running += [self._task.remote(shared, item) for item in islice(waiting, max(room, 0))]
                (ended,), running = ray.wait(running)
                yield ray.get(ended)
        except ray.exceptions.RayTaskError as fault:
            raise fault.cause from fault
        except ray.exceptions.RayError as fault:
            raise TunnelscopeError(
                f"The Ray cluster failed ({type(fault).__name__}). Mend it and run the same command again: "
                "the stretches that it finished are kept."
            ) from fault
        finally:
            for task in running:
                ray.cancel(task, force=True)

    def check_sees(self, paths: Sequence[Path]) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        unseen = self._ray.remote(lambda: [path for path in paths if not path.exists()])
        for node in self._ray.nodes():
            if node["Alive"] and node["Resources"].get("CPU"):
                there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
                if missing := self._ray.get(unseen.options(scheduling_strategy=there, num_cpus=0).remote()):
                    raise InputError(
                        f"The node {node['NodeName']} cannot see {missing[0]}. Put the workspace and the videos "
                        "on a shared disk that every node mounts at the same path."
                    )


@contextmanager
def joined(address: str | None) -> Iterator[Cluster | None]:
    """None without an address: one machine needs no Ray."""
    if address is None:
        yield None
        return
    try:
        import ray
    except ImportError as fault:
        raise TunnelscopeError("A cluster needs Ray. Install it with: .venv/bin/pip install '.[cluster]'") from fault
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError) as fault:
        raise InputError(f"No Ray cluster answers at {address}. Give the head node's HOST:PORT, or auto.") from fault
    try:
        yield Cluster(ray)
    finally:
        ray.shutdown()


def _run(work: Callable[[Item], object], item: Item) -> None:
    work(item)

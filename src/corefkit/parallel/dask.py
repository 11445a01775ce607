"""Workers on a Dask cluster that is already running."""

import logging
import secrets
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from corefkit.errors import CorefkitError
from corefkit.parallel.tasks import PackedFunction, Reply, call, pack, plugin_packages
from corefkit.progress import log

try:
    import cloudpickle
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
    from distributed.comm import CommClosedError
except ImportError as error:
    raise CorefkitError(
        "Running on a cluster needs Dask. Install it with `pip install distributed`."
    ) from error

_SECONDS_BETWEEN_COUNTS = 5


class DaskWorkers:
    def __init__(self, address: str) -> None:
        self._address = address
        self._size, self._counted = 0, float("-inf")
        self._registered: set[str] = set()
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CorefkitError(
                f"{address}: no Dask scheduler answers here ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from error

    def size(self) -> int:
        """The number of workers. It is refreshed every few seconds, since workers come and go."""
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            self._size, self._counted = len(self._client.nthreads()), time.monotonic()
            if not self._size:
                log.warning(
                    "%s: waiting for a worker. Start one with `dask worker`.", self._address
                )
        return max(self._size, 1)

    @contextmanager
    def running(self, function: Callable[[Any], Any]) -> Iterator[Callable[[Any], Any]]:
        name = f"corefkit-{secrets.token_hex(8)}"

        def submit(item: Any) -> Callable[[], Any]:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")  # Any book is large.
                # The item goes as bytes, or Dask would search the item for tasks.
                return self._client.submit(_run, name, cloudpickle.dumps(item), pure=False).result

        try:
            self._registered.add(name)
            # The scheduler hands a plugin to each worker once, also to one that joins later.
            with _plugins_by_value():
                self._client.register_plugin(_FunctionPlugin(pack(function)), name=name)
                yield submit
        except KilledWorker as error:
            raise CorefkitError(
                f"{self._address}: several workers died on the same documents, most likely for "
                "lack of memory. Give them a higher --memory-limit."
            ) from error
        except ModuleNotFoundError as error:
            raise CorefkitError(
                f"{self._address}: the cluster cannot import {error.name}. Install it for the "
                "scheduler and for every worker."
            ) from error
        except Exception as error:
            cut_off = isinstance(error, CancelledError | CommClosedError)
            if self._client.status == "running" and not cut_off:
                raise
            raise CorefkitError(
                f"{self._address}: the scheduler went away or cancelled the work. Start it again."
            ) from error
        finally:
            self._unregister(name)

    def close(self) -> None:
        for name in list(self._registered):
            self._unregister(name)
        # A client that is closed while it tries to reconnect logs a traceback.
        dask_log = logging.getLogger("distributed.client")
        was_disabled, dask_log.disabled = dask_log.disabled, True
        try:
            self._client.close()
        finally:
            dask_log.disabled = was_disabled

    def _unregister(self, name: str) -> None:
        """The cluster outlives this command, and should not be left holding its model."""
        if name in self._registered and self._client.status == "running":
            self._registered.remove(name)
            with suppress(Exception):
                self._client.unregister_worker_plugin(name)


class _FunctionPlugin(WorkerPlugin):
    def __init__(self, packed: PackedFunction) -> None:
        self.packed = packed


def _run(name: str, item: bytes) -> Reply | None:
    plugin: Any = get_worker().plugins[name]
    return call(plugin.packed, item)


@contextmanager
def _plugins_by_value() -> Iterator[None]:
    """Another machine has no copy of the user's plugins, so their code is sent too."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in plugin_packages() if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)

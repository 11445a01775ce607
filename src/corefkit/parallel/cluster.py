"""Workers on a Dask cluster that is already running."""

import pickle
import secrets
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from corefkit.errors import CorefkitError
from corefkit.parallel.tasks import Answer, Parcel, call, pack, plugin_packages
from corefkit.progress import log

try:
    import cloudpickle
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
    from distributed.comm import CommClosedError
except ImportError as error:
    raise CorefkitError(
        "Running on a cluster needs Dask. Install it with `pip install 'corefkit[dask]'`."
    ) from error

_SECONDS_BETWEEN_COUNTS = 5


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._size, self._counted = 0, float("-inf")
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CorefkitError(
                f"{address}: no Dask scheduler answers here ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from error

    def size(self) -> int:
        """Counted again now and then, since workers come and go."""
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

        def submit(item: Any) -> Callable[[], Answer]:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")  # A book is one item.
                # As bytes, or Dask would search the item for tasks.
                return self._client.submit(_run, name, cloudpickle.dumps(item), pure=False).result

        try:
            # The scheduler hands a plugin to each worker once, also to one that joins later.
            self._client.register_plugin(_Delivery(_pack_with_plugins(function)), name=name)
            yield submit
        except KilledWorker as error:
            raise CorefkitError(
                f"{self._address}: several workers died on the same documents, most likely for "
                "lack of memory. Give them a higher --memory-limit."
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise CorefkitError(
                f"{self._address}: the scheduler went away or cancelled the work. Start it again."
            ) from error
        except ModuleNotFoundError as error:
            raise CorefkitError(
                f"{self._address}: the cluster cannot import {error.name}. Install it for the "
                "scheduler and for every worker."
            ) from error
        finally:
            if self._client.status == "running":
                with suppress(Exception):
                    self._client.unregister_worker_plugin(name)

    def close(self) -> None:
        self._client.close()


class _Delivery(WorkerPlugin):
    def __init__(self, parcel: Parcel) -> None:
        self.parcel = parcel


def _run(name: str, item: bytes) -> Answer | None:
    delivery: Any = get_worker().plugins[name]
    return call(delivery.parcel.key, delivery.parcel.content, pickle.loads(item))


def _pack_with_plugins(function: Callable[[Any], Any]) -> Parcel:
    """Another machine has no copy of the user's plugins, so their code goes along."""
    modules = plugin_packages()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return pack(function)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)

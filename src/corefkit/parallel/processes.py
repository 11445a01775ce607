"""Worker processes on this machine, from joblib's pool."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from corefkit.errors import CorefkitError
from corefkit.parallel.tasks import Answer, call, pack

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS")}


class Processes:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._pool = ProcessPoolExecutor(
            jobs, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD
        )

    def size(self) -> int:
        return self._jobs

    @contextmanager
    def running(self, function: Callable[[Any], Any]) -> Iterator[Callable[[Any], Any]]:
        key, content = pack(function)
        submitted = count()

        def submit(item: Any) -> Callable[[], Answer]:
            # The pool cannot address one worker. So the function goes with the first few items,
            # and again with any item that reaches a worker without it.
            early = next(submitted) < 2 * self._jobs
            future = self._pool.submit(call, key, content if early else None, item)
            return lambda: future.result() or self._pool.submit(call, key, content, item).result()

        try:
            yield submit
        except BrokenProcessPool as error:
            raise CorefkitError(
                "A worker process died, most likely for lack of memory. Try fewer --jobs."
            ) from error

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

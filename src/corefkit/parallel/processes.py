"""Worker processes on this machine, each with a pipe of its own.

The usual pools send all results down one pipe, and wait for ever if a worker is killed in the
middle of a large one. joblib's `Parallel` also reads its input ahead without bound, and its workers
each load spaCy, which doubles the cost of starting (see benchmarks/processes.py).
"""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

import cloudpickle
from joblib.externals.loky.backend.process import LokyProcess
from threadpoolctl import threadpool_limits

from corefkit.errors import CorefkitError
from corefkit.parallel.tasks import PackedFunction, Reply, call, pack
from corefkit.progress import log

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS")}
# Once these have run their threads, a forked process that uses them hangs.
_UNSAFE_TO_FORK = frozenset(["lightgbm", "onnxruntime", "torch", "xgboost"])


class Processes:
    """A pool that is forked where that is allowed and safe, and spawned otherwise."""

    def __init__(self, jobs: int, may_fork: bool, preload: Callable[[], object] | None) -> None:
        alone = threading.active_count() == 1 and _UNSAFE_TO_FORK.isdisjoint(sys.modules)
        # Unlike Python's own, loky's new processes do not run the user's script again.
        new_process: Any = partial(LokyProcess, env=_ONE_THREAD)
        if may_fork and alone and sys.platform == "linux":
            new_process = multiprocessing.get_context("fork").Process
            if preload:
                preload()
        self._processes, self._idle = [], SimpleQueue[Any]()
        for _ in range(jobs):
            ours, theirs = multiprocessing.Pipe()
            with theirs:  # Only the worker keeps this end, so its death closes the pipe.
                process = new_process(target=_serve, args=(theirs, os.getpid()), daemon=True)
                process.start()
            self._processes.append(process)
            self._idle.put(ours)
        self._threads = ThreadPoolExecutor(jobs)

    def size(self) -> int:
        return len(self._processes)

    @contextmanager
    def running(self, function: Callable[[Any], Any]) -> Iterator[Callable[[Any], Any]]:
        packed = pack(function)
        yield lambda item: self._threads.submit(self._ask, packed, cloudpickle.dumps(item)).result

    def close(self) -> None:
        """Stop at once, whatever the workers are doing."""
        for process in self._processes:
            if process.is_alive():
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            process.join()
        self._threads.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().close()

    def _ask(self, packed: PackedFunction, item: bytes) -> Reply:
        """Run on an idle worker. The function, which may be large, goes only if it is lacking."""
        pipe = self._idle.get()
        try:
            for sent in (packed._replace(content=b""), packed):
                pipe.send((sent, item))
                if answer := pipe.recv_bytes():
                    break
        except (EOFError, OSError) as error:
            raise CorefkitError(
                "A worker process died, most likely for lack of memory. Try fewer --jobs."
            ) from error
        finally:
            self._idle.put(pipe)
        if isinstance(reply := pickle.loads(answer), BaseException):
            raise reply
        return reply


def _serve(pipe: Any, parent: int) -> None:
    _start_worker(parent)
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            task = pipe.recv()
            try:
                reply = call(*task)
                answer = cloudpickle.dumps(reply) if reply else b""
            except BaseException as error:
                error.__notes__ = [f"In a worker:\n{traceback.format_exc()}"]
                answer = cloudpickle.dumps(error)
            pipe.send_bytes(answer)


def _start_worker(parent: int) -> None:
    """Use one core, leave Ctrl-C and progress to the parent, and end even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    os.environ.update(_ONE_THREAD)
    threadpool_limits(1)
    log.setLevel(logging.WARNING)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

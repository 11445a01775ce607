"""Running one function over many items, with results in order: here, in processes or on Dask."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar

from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.parallel.tasks import Reply, in_worker
from corefkit.progress import track

if TYPE_CHECKING:
    from corefkit.parallel import dask, processes

__all__ = ["workers"]

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_WORDS = 4000
_CHARACTERS_PER_WORD = 5
_AHEAD = 4
"""Items in flight for each worker: enough that none idles while a slow item is awaited."""


@dataclass
class Workers:
    """This process, `jobs` others, or a Dask cluster. Processes start when there is work.

    `may_fork` is for the command line, which knows what else its process has been doing.
    `preload` runs before a fork, so that the workers share what it loads.
    """

    jobs: int = 1
    scheduler: str | None = None
    may_fork: bool = False
    preload: Callable[[], object] | None = None
    _backend: "dask.DaskWorkers | processes.Processes | None" = None

    def __post_init__(self) -> None:
        if not isinstance(self.jobs, int) or self.jobs < 1:
            raise CorefkitError(f"jobs is a number of processes, 1 or more, not {self.jobs!r}.")

    def __enter__(self) -> Self:
        if self.scheduler:
            from corefkit.parallel.dask import DaskWorkers

            self._backend = DaskWorkers(self.scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        if self._backend:
            self._backend.close()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Apply the function to each item, lazily and in order. A worker loads it once."""
        if self._backend is None and self.jobs > 1:
            from corefkit.parallel.processes import Processes

            self._backend = Processes(self.jobs, self.may_fork, self.preload)
        return _in_order(self._backend, function, items) if self._backend else map(function, items)


_current: ContextVar[Workers | None] = ContextVar("workers", default=None)


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None, **forking: Any) -> Iterator[None]:
    """Within this block, corefkit's long steps run on `jobs` processes, or on a Dask cluster."""
    with Workers(jobs, scheduler, **forking) as chosen:
        token = _current.set(chosen)
        try:
            yield
        finally:
            _current.reset(token)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`Workers.map`, on the workers of the enclosing `workers` block."""
    return (_current.get() or Workers()).map(function, items)


def map_documents(
    function: Callable[[list[Document]], list[Result]], documents: Iterable[Document], label: str
) -> Iterator[Result]:
    """Apply a function that gives one result a document, a batch at a time, showing progress."""
    total = len(documents) if isinstance(documents, list) else None
    results = parallel_map(function, batches(documents))
    return track((result for batch in results for result in batch), label, total)


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Batches depend on the documents alone, so results cannot depend on the number of workers."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        if isinstance(document := getattr(item, "document", item), Document):
            size += len(document.words) or len(document.text or "") // _CHARACTERS_PER_WORD
        size += 1
        if size >= BATCH_WORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def local_jobs() -> int:
    """How many threads a learner may use."""
    return (_current.get() or Workers()).jobs


def free_cores() -> int:
    """One in a worker. Elsewhere the machine's, but no more than `OMP_NUM_THREADS` says."""
    limit = "1" if in_worker() else os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if limit == "1":
        return 1
    import joblib

    cores = joblib.cpu_count(only_physical_cores=True)
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores


def _in_order(backend: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Items are read only a few ahead of the results taken, so memory stays flat."""
    waiting: deque[Callable[[], Reply]] = deque()
    remaining = iter(items)
    with backend.running(function) as submit:
        while True:
            try:
                item = next(remaining)
            except Exception as end:
                # What came before a bad item is still given, as it is in a single process.
                yield from _results(waiting, 0)
                if isinstance(end, StopIteration):
                    return
                raise
            waiting.append(submit(item))
            yield from _results(waiting, _AHEAD * backend.size() - 1)


def _results(waiting: deque[Callable[[], Reply]], leave: int) -> Iterator[Any]:
    while len(waiting) > leave:
        value, warnings = waiting.popleft()()
        for message in warnings:
            warn(message)
        yield value

"""Running one function over many items, with results in order: here, in processes or on Dask."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, Self, TypeVar

from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.parallel.tasks import Answer
from corefkit.progress import track

__all__ = ["workers"]

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_WORDS = 4000
_CHARACTERS_A_WORD = 5
_AHEAD = 4
"""Items in flight for each worker: enough that none idles while a slow item is awaited."""


class Backend(Protocol):
    def size(self) -> int:
        """How many items can be worked on at once."""

    def running(self, function: Callable[[Any], Any]) -> Any:
        """A context that gives `submit(item)`, which gives a function that awaits the answer."""

    def close(self) -> None: ...


class Workers:
    """This process, `jobs` others, or a Dask cluster. Processes start when there is work.

    `may_fork` is for the command line, which knows what else its process has been doing.
    """

    def __init__(self, jobs: int = 1, scheduler: str | None = None, may_fork: bool = False) -> None:
        if not isinstance(jobs, int) or jobs < 1:
            raise CorefkitError(f"jobs is a number of processes, 1 or more, not {jobs!r}.")
        self.jobs, self._scheduler, self._may_fork = jobs, scheduler, may_fork
        self._backend: Backend | None = None

    def __enter__(self) -> Self:
        if self._scheduler:
            from corefkit.parallel.cluster import Cluster

            self._backend = Cluster(self._scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        if self._backend:
            self._backend.close()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Apply the function to each item, lazily and in order. A worker loads it once."""
        if self._backend is None and self.jobs > 1:
            from corefkit.parallel.processes import Processes

            self._backend = Processes(self.jobs, self._may_fork)
        return _in_order(self._backend, function, items) if self._backend else map(function, items)


_current: ContextVar[Workers | None] = ContextVar("workers", default=None)


@contextmanager
def workers(
    jobs: int = 1, scheduler: str | None = None, *, may_fork: bool = False
) -> Iterator[None]:
    """Within this block, corefkit's long steps run on `jobs` processes, or on a Dask cluster."""
    with Workers(jobs, scheduler, may_fork) as chosen:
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
        if isinstance(item, Document):
            size += len(item.words) or len(item.text or "") // _CHARACTERS_A_WORD
        size += 1
        if size >= BATCH_WORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def local_jobs() -> int:
    """How many threads a learner may use."""
    return (_current.get() or Workers()).jobs


def _in_order(
    backend: Backend, function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    """Items are read only a few ahead of the results taken, so memory stays flat."""
    waiting: deque[Callable[[], Answer]] = deque()
    remaining = iter(items)
    with backend.running(function) as submit:
        while True:
            try:
                item = next(remaining)
            except StopIteration:
                break
            except Exception:
                # What came before a bad item is still given, as it is in a single process.
                yield from _answers(waiting, 0)
                raise
            waiting.append(submit(item))
            yield from _answers(waiting, _AHEAD * backend.size() - 1)
        yield from _answers(waiting, 0)


def _answers(waiting: deque[Callable[[], Answer]], leave: int) -> Iterator[Any]:
    while len(waiting) > leave:
        answer = waiting.popleft()()
        for message in answer.warnings:
            warn(message)
        yield answer.value

"""Running one function over many items, in this process or in several, with results in order."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from corefkit.document import Document
from corefkit.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_WORDS = 4000

_jobs: ContextVar[int] = ContextVar("jobs", default=1)


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None) -> Iterator[None]:
    """Within this block, corefkit's long steps run on `jobs` processes."""
    token = _jobs.set(jobs)
    try:
        yield
    finally:
        _jobs.reset(token)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Apply the function to each item, lazily and in order."""
    if _jobs.get() == 1:
        return map(function, items)
    from joblib import Parallel, delayed

    return Parallel(_jobs.get(), return_as="generator")(map(delayed(function), items))


def map_documents(
    function: Callable[[list[Document]], list[Result]], documents: Iterable[Document], label: str
) -> Iterator[Result]:
    """Apply a function that gives one result a document, a batch at a time, showing progress."""
    total = len(documents) if isinstance(documents, list) else None
    results = parallel_map(function, batches(documents))
    return track((result for batch in results for result in batch), label, total)


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Batches depend on the documents alone, so results cannot depend on the number of workers."""
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.words) + 1
        if size >= BATCH_WORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def local_jobs() -> int:
    """How many threads a learner may use."""
    return _jobs.get()

"""Notes and progress bars. They go to standard error, and only when the command line asks."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("corefkit")

_SECONDS_BETWEEN_LINES = 10


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Pass the items on, with a bar on a terminal and a line now and then in a log."""
    if not log.isEnabledFor(logging.INFO):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    if total is None and hasattr(items, "__len__"):
        total = len(items)  # type: ignore[arg-type]
    console = Console(stderr=True)
    if console.is_terminal:
        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, description=label)
        return
    last_line = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            log.info("%s: %d%s", label, count, f" of {total}" if total else "")
            last_line = time.monotonic()

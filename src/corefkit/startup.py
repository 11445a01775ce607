"""Starting quickly, by means that only a command with a process to itself may use."""

import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType

_OBJECTS_AT_START = 250_000
"""A few more than importing the libraries and loading a model make.

Until then no resolved text is freed, since its tables refer to each other.
"""

_owns_process = False


def take_process() -> None:
    """Keep the garbage collector out of the start, which leaves it little, and out of the exit."""
    global _owns_process
    _owns_process, usual = True, gc.get_threshold()

    def after_start(*_: object) -> None:
        gc.callbacks.remove(after_start)
        gc.set_threshold(*usual)

    gc.set_threshold(_OBJECTS_AT_START)
    gc.callbacks.append(after_start)
    atexit.register(gc.freeze)


def import_without(name: str, optional: str) -> ModuleType:
    """Import a library, and keep it from importing an `optional` one that nothing has used yet.

    The library then lacks what it builds on the other, so a user's own program gets it whole.
    """
    if not _owns_process or name in sys.modules or optional in sys.modules:
        return import_module(name)
    sys.modules[optional] = None  # type: ignore[assignment]
    try:
        return import_module(name)
    finally:
        del sys.modules[optional]

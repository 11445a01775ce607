"""Sending a function to a worker, with the user's own features, and calling it there."""

import hashlib
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import Context
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from corefkit.errors import CorefkitError, CorefkitWarning
from corefkit.version import __version__

# What a user's module may add to, by importing it.
_REGISTRIES = (
    ("corefkit.mentions.table", "COLUMNS", "compute"),
    ("corefkit.features.registry", "FEATURES", "function"),
)
_FUNCTIONS_KEPT = 2

_functions: dict[str, Callable[[Any], Any]] = {}
# spaCy and the warning filters are not made for threads, which a Dask worker may have.
_one_at_a_time = threading.Lock()


class Parcel(NamedTuple):
    """A pickled function, which may hold a whole model, and the key a worker keeps it under."""

    key: str
    content: bytes


class Answer(NamedTuple):
    value: Any
    warnings: list[str]


def pack(function: Callable[[Any], Any]) -> Parcel:
    import cloudpickle

    additions = []
    for place, entry, _ in _additions():
        # One that cannot travel matters only if it is used, and is then reported by name.
        with suppress(Exception):
            additions.append((*place, cloudpickle.dumps(entry)))
    content = pickle.dumps((__version__, additions, cloudpickle.dumps(function)))
    return Parcel(hashlib.sha256(content).hexdigest(), content)


def plugin_packages() -> list[ModuleType]:
    """The top-level modules in which the user has defined features or columns."""
    names = {package for _, _, package in _additions()}
    return [sys.modules[name] for name in sorted(names) if name in sys.modules]


def _additions() -> Iterator[tuple[tuple[str, str, str], Any, str]]:
    for module, registry, attribute in _REGISTRIES:
        for name, entry in getattr(sys.modules.get(module), registry, {}).items():
            package = getattr(entry, attribute).__module__.partition(".")[0]
            if package != "corefkit":
                yield (module, registry, name), entry, package


def call(key: str, content: bytes | None, item: bytes) -> Answer | None:
    """Run in a worker. None says that it has not seen this function, and needs the content."""
    with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CorefkitWarning)
        if key not in _functions:
            if content is None:
                return None
            if len(_functions) == _FUNCTIONS_KEPT:
                del _functions[next(iter(_functions))]
            _functions[key] = _unpack(content)
        # An empty context, or a forked worker would take its parent's workers for its own.
        value = Context().run(_functions[key], pickle.loads(item))
    return Answer(value, list(dict.fromkeys(str(warning.message) for warning in caught)))


def _unpack(content: bytes) -> Callable[[Any], Any]:
    version, additions, function = pickle.loads(content)
    if version != __version__:
        raise CorefkitError(
            f"A worker has corefkit {__version__}, and this machine {version}. Install the same "
            "version everywhere."
        )
    for module, registry, name, entry in additions:
        with suppress(Exception):
            getattr(import_module(module), registry)[name] = pickle.loads(entry)
    try:
        return pickle.loads(function)
    except ImportError as error:
        raise CorefkitError(
            f"A worker cannot import {error.name}. Install it wherever the workers run."
        ) from error

"""Sending a function to a worker, with the user's plugins, and calling it there."""

import hashlib
import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from corefkit.errors import CorefkitError, CorefkitWarning
from corefkit.version import __version__

_registries: dict[tuple[str, str], str] = {}
_FUNCTIONS_KEPT = 2
_SETTINGS = ("COREFKIT_SPACY", "COREFKIT_PARSE_CACHE")

_functions: dict[str, Callable[[Any], Any]] = {}
# A Dask worker may have several threads, and the warning filters are shared between them.
_one_at_a_time = threading.Lock()


class PackedFunction(NamedTuple):
    """A pickled function, which may hold a whole model, and the key a worker keeps it under."""

    key: str
    content: bytes
    settings: dict[str, str]
    """The sender's environment variables that the worker must obey."""


class Reply(NamedTuple):
    value: Any
    warnings: list[str]


def send_to_workers(module: str, registry: str, function_attribute: str) -> None:
    """Name a module's dict that plugins add to, so that workers get the added entries too."""
    _registries[module, registry] = function_attribute


def pack(function: Callable[[Any], Any]) -> PackedFunction:
    import cloudpickle

    additions = []
    for place, entry, _ in _additions():
        # An entry that cannot be pickled matters only if it is used, and is then reported by name.
        with suppress(Exception):
            additions.append((*place, cloudpickle.dumps(entry)))
    content = pickle.dumps((__version__, additions, cloudpickle.dumps(function)))
    settings = {name: value for name in _SETTINGS if (value := os.environ.get(name))}
    if (pipeline := settings.get("COREFKIT_SPACY")) and Path(pipeline).is_dir():
        settings["COREFKIT_SPACY"] = str(Path(pipeline).resolve())  # A worker may start anywhere.
    return PackedFunction(hashlib.sha256(content).hexdigest(), content, settings)


def plugin_packages() -> list[ModuleType]:
    """The top-level modules that have added entries to a registry."""
    names = {package for _, _, package in _additions()}
    return [sys.modules[name] for name in sorted(names) if name in sys.modules]


def _additions() -> Iterator[tuple[tuple[str, str, str], Any, str]]:
    for (module, registry), attribute in _registries.items():
        for name, entry in getattr(sys.modules[module], registry).items():
            package = getattr(entry, attribute).__module__.partition(".")[0]
            if package != "corefkit":
                yield (module, registry, name), entry, package


def call(packed: PackedFunction, item: bytes) -> Reply | None:
    """Run in a worker. None says that it has not seen this function, and needs the content."""
    key, content, settings = packed
    with _one_at_a_time, _environment(settings), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CorefkitWarning)
        if key not in _functions:
            if not content:
                return None
            if len(_functions) == _FUNCTIONS_KEPT:
                del _functions[next(iter(_functions))]
            _functions[key] = _unpack(content)
        # The empty context keeps a forked worker from using its parent's pool.
        value = Context().run(_functions[key], pickle.loads(item))
    return Reply(value, list(dict.fromkeys(str(warning.message) for warning in caught)))


def in_worker() -> bool:
    return _one_at_a_time.locked()


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    """A cluster's worker also serves other clients, so it gets its own settings back."""
    own = {name: os.environ.get(name, "") for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        os.environ.update(own)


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

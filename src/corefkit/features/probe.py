"""Noticing that a feature no longer computes what a model learned from.

A model stores a summary of each feature's values on a fixed text, which comes with its parse so
that spaCy cannot vary it. A few pairs can agree by chance, so for a user's feature it also stores
checksums of its code, and of the variables and files that the code reads.
"""

import ast
import hashlib
import json
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from inspect import getsource, isfunction, ismodule, unwrap
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from tokenize import TokenError
from types import CodeType, FunctionType
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from corefkit.errors import CorefkitError
from corefkit.features.pairs import Pairs, candidate_pairs
from corefkit.features.registry import (
    BUILT_IN,
    FEATURES,
    Feature,
    FeatureFunction,
    is_reserved,
)
from corefkit.mentions import find_mentions
from corefkit.mentions.table import COLUMNS
from corefkit.plugins import home_of, is_built_in
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import default_vectors

Record = dict[str, Any]

_PACKAGE = Path(__file__).parent.parent
_WINDOW = 12
_CONTEXT_WIDTH = 96
_SUMS = 3
_TOLERANCE = 1e-3
"""How far sums of floats may differ, as a share of their size. Processors round differently."""

_caches: set[tuple[str, str]] = set()
"""The variables that a feature has been seen to change as it runs. They are no word lists."""


class Change(NamedTuple):
    description: str
    is_edit: bool
    """Whether the user's own feature was edited. Otherwise the cause may be in corefkit."""


def probe(features: Iterable[Feature], language: str = "en") -> Record:
    """What a model stores of its features, as JSON. Only English has a text to run them on."""
    pairs = _probe_pairs() if language == "en" else None
    values, own, code = {}, {}, {}
    for feature in features:
        name, before = feature.name, _data_checksums(feature.function)
        values[name] = pairs and _summary(feature, pairs)
        if not is_built_in(feature.function):
            after = _data_checksums(feature.function)
            _caches.update((name, one) for one in before if after.get(one) != before[one])
            own[name] = {one: after[one] for one in after if (name, one) not in _caches}
            code[name] = _code_checksums(feature.function)
    lists = sorted((_PACKAGE / "wordlists").glob("*.gz")) if pairs else []
    return {
        "library": _library_digest(),
        "vectors": pairs and default_vectors().fingerprint,
        "word_lists": {path.name: _file_checksum(path) for path in lists},
        "own": own,
        "code": code,
        "values": values,
    }


def changes_since(
    record: Record, features: Sequence[Feature], language: str = "en"
) -> list[Change]:
    """How the features differ from when the record was made."""
    same_library = record["library"] == _library_digest()
    to_check = record["own"] if same_library else record["values"]
    if not (features := [feature for feature in features if feature.name in to_check]):
        return []
    now = probe(features, language)
    lists = _differing(record["word_lists"], now["word_lists"])
    changes = [Change(f"the word list {name} has changed", False) for name in lists]
    # Another pipeline gives other values, and gets a warning of its own.
    comparable = record["vectors"] == now["vectors"]
    files_edited, blames_user = False, same_library
    if "source_digest" in record:
        # Format 2 has no checksums of code. Only a digest of whole files, if the features were in
        # any, can show that other values are corefkit's doing.
        digest = source_digest(features, record["library"])
        files_edited = digest != record["source_digest"]
        blames_user = files_edited or digest == source_digest([], record["library"])
    for name, values in now["values"].items():
        code, code_now = record["code"].get(name, {}), now["code"].get(name, {})
        if 0 < len(_differing(code, code_now)) == len(code.keys() & code_now.keys()):
            changes.append(Change(f"the code of the feature {name} has changed", True))
        elif read := _differing(record["own"].get(name, {}), now["own"].get(name, {})):
            changes.append(Change(f"the feature {name} reads changed data ({read[0]})", True))
        elif comparable and not _same_values(record["values"][name], values):
            changes.append(Change(f"the feature {name} gives other values", blames_user))
        elif files_edited:
            changes.append(Change(f"a file with the feature {name} has been edited", False))
    return changes


def source_digest(features: Iterable[Feature], library: str = "") -> str:
    """Changes when a file that the features depend on is edited, so that `make` can retrain."""
    digest = hashlib.sha256((library or _library_digest()).encode())
    functions = (one for found in features for one in _functions_used(found.function))
    for file in dict.fromkeys(map(home_of, functions)):
        if isinstance(file, Path) and file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()


@cache
def _library_digest() -> str:
    """A digest of the built-in features, and of the columns, rules and word lists behind them."""
    digest = hashlib.sha256()
    for folder in ("features", "mentions", "english", "universal", "wordlists"):
        for file in sorted((_PACKAGE / folder).rglob("*")):
            if file.suffix in (".py", ".gz"):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def stored_features(names: Iterable[str], record: Record | None) -> list[str | FeatureFunction]:
    """A stored model's features, each the user's or the built-in one as it was in training."""
    found: list[str | FeatureFunction] = []
    for name in names:
        was_own = name in record["own"] if record else not is_reserved(name)
        if name not in FEATURES or (was_own and is_built_in(FEATURES[name].function)):
            raise CorefkitError(
                f"the model needs the feature {name}, which is not loaded. Import the module "
                "that defines it first, or name that module with --plugin."
            )
        is_hidden = not was_own and BUILT_IN.get(name, FEATURES[name]) is not FEATURES[name]
        found.append(BUILT_IN[name].function if is_hidden else name)
    return found


def _probe_pairs() -> Pairs:
    parse = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    words = parse["words"].split()
    tokens = Tokens(
        name="probe",
        words=words,
        tags=parse["tags"].split(),
        deps=parse["deps"].split(),
        heads=parse["heads"],
        entities=[tuple(entity) for entity in parse["entities"]],
        sentence_starts=parse["sentence_starts"],
        context=np.zeros((len(words), _CONTEXT_WIDTH), dtype=np.float16),
        vectors=default_vectors(),
        speakers=[name for name, length in parse["turns"] for _ in range(length)],
        genre="interview",
    )
    return next(candidate_pairs(find_mentions(tokens), _WINDOW))


def _summary(feature: Feature, pairs: Pairs) -> str | None:
    """A checksum of exact values. Of floats, their size and a few sums with fixed weights."""
    try:
        values = feature.values(pairs)
    except CorefkitError:
        return None  # It may look documents up by name, for instance.
    if isinstance(values, pd.Categorical):
        return str(crc32(json.dumps([str(value) for value in values]).encode()))
    numbers = np.nan_to_num(values.astype("<f8"), nan=-1, posinf=1e9, neginf=-1e9)
    if values.dtype.kind != "f":
        return str(crc32(numbers.tobytes()))
    weights = np.sin(np.outer(np.arange(1, _SUMS + 1), np.arange(len(numbers)) ** 2))
    return " ".join(f"{one:.6g}" for one in (np.linalg.norm(numbers), *weights @ numbers))


def _same_values(old: str | None, new: str | None) -> bool:
    if old is None or old == new:
        return True
    before, after = (np.array((one or "").split(), dtype=float) for one in (old, new))
    are_floats = len(before) == len(after) > 1
    return are_floats and bool(np.abs(before - after).max() <= _TOLERANCE * before[0])


def _differing(old: dict[str, int], new: dict[str, int]) -> list[str]:
    return [name for name in old if new.get(name, old[name]) != old[name]]


def _functions_used(function: Callable[..., Any]) -> list[FunctionType]:
    """The function, and the user's functions, methods and columns that it reaches at any depth."""
    found: list[FunctionType] = []
    seen: dict[int, Any] = {}
    pending: list[Any] = [function]
    module = getattr(unwrap(function), "__globals__", None)
    while pending:
        if id(one := pending.pop()) in seen:
            continue
        seen[id(one)] = one
        pending += _held_by(one)
        if not isfunction(one) or is_built_in(one):
            continue
        if one.__globals__ is module or not _is_installed(one.__code__.co_filename):
            found.append(one)
            pending += _variables(one).values()
            pending += [COLUMNS[name].compute for name in _names(one) if name in COLUMNS]
    return found


def _held_by(value: Any) -> list[Any]:
    """What a container, a class, an object or a wrapper may pass a call on to."""
    if isinstance(value, dict | list | tuple):
        return list(filter(callable, value.values() if isinstance(value, dict) else value))
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__] if _is_own(value) else []
    if _is_own(type(value)):
        return [type(value), *getattr(value, "__dict__", {}).values()]
    is_wrapper = callable(value) or isinstance(value, property | cached_property | classmethod)
    inner = ("__wrapped__", "__func__", "__self__", "func", "fget") if is_wrapper else ()
    return [getattr(value, name) for name in inner if hasattr(value, name)]


def _code_checksums(function: Callable[..., Any]) -> dict[str, int]:
    """Checksums of the bytecode and of the source. The code is the same if either one agrees.

    Bytecode differs between versions of Python, and a function that was typed at a prompt has no
    source. Comments, layout and docstrings count in neither comparison.
    """
    functions = _functions_used(function)
    compiled = [
        repr([code.co_code, code.co_names, _constants(code)])
        for one in functions
        for code in _code_objects(one.__code__)
    ]
    found = {str(sys.implementation.cache_tag): _checksum(sorted(compiled))}
    with suppress(OSError, SyntaxError, TokenError):
        found["source"] = _checksum(sorted(map(_source, functions)))
    return found


def _constants(code: CodeType) -> list[Any]:
    """A set is sorted, since its order differs from one process to the next."""
    values = (one for one in code.co_consts if not isinstance(one, CodeType))
    return [sorted(map(repr, one)) if isinstance(one, frozenset) else one for one in values]


def _source(function: FunctionType) -> str:
    tree = ast.parse(dedent(getsource(function.__code__)))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.decorator_list, node.body = [], node.body[bool(ast.get_docstring(node)) :]
    return ast.unparse(tree)


def _data_checksums(function: Callable[..., Any]) -> dict[str, int]:
    """A checksum for each variable and file that the function reads."""
    found = {}
    for one in _functions_used(function):
        variables = _variables(one)
        for name, value in variables.items():
            with suppress(TypeError, RecursionError):  # It is not plain data.
                found[f"{name} in {one.__name__}"] = _checksum(value)
        literals = [value for code in _code_objects(one.__code__) for value in code.co_consts]
        for path in _files([*literals, *variables.values()], Path(one.__code__.co_filename).parent):
            found[path.name] = _file_checksum(path)
    return found


def _file_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        for line in file:
            # Git may change line endings on the way to another machine.
            checksum = crc32(line.replace(b"\r\n", b"\n"), checksum)
    return checksum


def _is_installed(file: str) -> bool:
    libraries = map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
    return file.startswith(("<frozen", *libraries))


def _is_own(kind: type) -> bool:
    """Whether the user wrote this class."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return kind.__module__ == "__main__" or bool(
        file and not _is_installed(file) and not is_built_in(kind)
    )


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _names(function: FunctionType) -> list[str]:
    """The global variables and the attributes that its code mentions."""
    names = (name for code in _code_objects(function.__code__) for name in code.co_names)
    return [name for name in names if not name.startswith("__")]


def _variables(function: FunctionType) -> dict[str, Any]:
    """The values that it takes from its module, from modules beside it and from its closure."""
    names = _names(function)
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for module in filter(ismodule, list(found.values())):
        file = getattr(module, "__file__", None)
        if file and not _is_installed(file) and not module.__name__.startswith("corefkit"):
            found |= {name: vars(module)[name] for name in names if name in vars(module)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            found[name] = cell.cell_contents
    defaults = {f"default {at}": one for at, one in enumerate(function.__defaults__ or (), 1)}
    return found | defaults | (function.__kwdefaults__ or {})


def _files(values: list[Any], folder: Path) -> list[Path]:
    """The files that the values name, alone or two in a row, from here or from the folder."""
    parts = [value for value in values if isinstance(value, str | Path)]
    names = [*parts, *(Path(*two) for two in pairwise(parts))]
    roots = [folder, Path(), *(value for value in values if isinstance(value, Path))]
    paths = (root / name for root in roots for name in names)
    return list(filter(os.path.isfile, paths))  # Unlike Path.is_file, it takes any string.


def _checksum(value: Any) -> int:
    return crc32(json.dumps(_plain(value)).encode())


def _plain(value: Any) -> Any:
    """The value as JSON that is the same in every process and on every machine."""
    if isinstance(value, str):
        # A path differs between machines. The content of its file is checked instead.
        return "" if Path(value).is_absolute() else value
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, partial):
        return _plain([value.args, value.keywords])
    if isinstance(value, re.Pattern):
        return str(value.pattern)
    if isinstance(value, Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else value
        return sorted(json.dumps(_plain(item)) for item in items)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    # Arrays of floats are left out, since their last digits may depend on the processor.
    is_array = isinstance(value, np.ndarray | pd.Series | pd.Index | pd.DataFrame)
    if is_array and np.asarray(value).dtype.kind != "f":
        return _plain(np.asarray(value).tolist())
    # An object of the user's own class, such as a lexicon, is its attributes.
    if _is_own(type(value)):
        return _plain(vars(value))
    raise TypeError(type(value).__name__)

"""Noticing that a feature no longer computes what a model learned from.

A model stores a summary of each feature's values on a fixed text, and checksums of the word
lists that the features read. The text comes with its parse, which spaCy cannot then vary.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from corefkit import wordlists
from corefkit.errors import CorefkitError
from corefkit.features.dependencies import data_checksums, file_checksum
from corefkit.features.pairs import Pairs, candidate_pairs
from corefkit.features.registry import (
    BUILT_IN,
    FEATURES,
    Feature,
    FeatureFunction,
    is_reserved,
    library_digest,
)
from corefkit.mentions import find_mentions
from corefkit.plugins import is_built_in
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import default_vectors

Record = dict[str, Any]

_WINDOW = 12
_CONTEXT_WIDTH = 96
_SUMS = 3
_TOLERANCE = 1e-3
"""How far sums of floats may differ, as a share of their size. Processors round differently."""

_caches: set[tuple[str, str]] = set()
"""The variables that a feature has been seen to change as it runs. They are no word lists."""


def probe(features: Iterable[Feature]) -> Record:
    """What a model stores of its features, as JSON."""
    pairs = _probe_pairs()
    values, own = {}, {}
    for feature in features:
        before = data_checksums(feature.function)
        values[feature.name] = _summary(feature, pairs)
        if not is_built_in(feature.function):
            after = data_checksums(feature.function)
            _caches.update((feature.name, one) for one in before if after.get(one) != before[one])
            own[feature.name] = {
                one: checksum
                for one, checksum in after.items()
                if (feature.name, one) not in _caches
            }
    lists = sorted(Path(wordlists.__file__).parent.glob("*.gz"))
    return {
        "library": library_digest(),
        "vectors": default_vectors().fingerprint,
        "word_lists": {path.name: file_checksum(path) for path in lists},
        "own": own,
        "values": values,
    }


def changes_since(record: Record | None, features: Sequence[Feature]) -> list[str]:
    """How the features differ from when the record was made. Release 1's models have none."""
    if record and record["library"] == library_digest():
        features = [feature for feature in features if not is_built_in(feature.function)]
    if not (record and features):
        return []
    now = probe(features)
    changes = [
        f"the word list {name} has changed"
        for name in _differing(record["word_lists"], now["word_lists"])
    ]
    # Another pipeline gives other values, and gets a warning of its own.
    comparable = record["vectors"] == now["vectors"]
    for name, values in now["values"].items():
        if read := _differing(record["own"].get(name, {}), now["own"].get(name, {})):
            changes.append(f"the feature {name} reads data that has changed ({read[0]})")
        elif comparable and not _same_values(record["values"].get(name), values):
            changes.append(f"the feature {name} gives other values than it did in training")
    return changes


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

"""Tables of named columns, which features make, and their encoding as a learner's matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from corefkit.errors import CorefkitError

Values: TypeAlias = np.ndarray | pd.Categorical
Columns = dict[str, Values]
"""Feature values by name, one value a pair. Cheaper to make than a DataFrame."""


def concatenate(parts: Sequence[Columns]) -> Columns:
    return {name: _join(name, [part[name] for part in parts]) for name in parts[0]}


def take(table: Columns, rows: np.ndarray | slice) -> Columns:
    return {name: values[rows] for name, values in _arrays(table).items()}


def is_missing(values: Values) -> bool:
    """Values that are all missing come as floats, whichever type the feature has otherwise."""
    return values.dtype.kind == "f" and bool(np.isnan(values).all())


def _arrays(table: Mapping[str, Values]) -> Mapping[str, Values]:
    """A DataFrame serves as a table too."""
    if isinstance(table, pd.DataFrame):
        return {name: series.values for name, series in table.items()}
    return table


def _join(name: str, parts: list[Any]) -> Values:
    # An empty part cannot know its type.
    parts = [part for part in parts if len(part)] or parts[:1]
    if any(isinstance(part, pd.Categorical) for part in parts):
        parts = [pd.Categorical([None] * len(one)) if is_missing(one) else one for one in parts]
    coded = [isinstance(part, pd.Categorical) for part in parts]
    if not any(coded):
        return np.concatenate(parts)
    if not all(coded):
        raise CorefkitError(
            f"The feature {name} gave a Categorical for some documents and numbers for others. "
            "It must keep to one type."
        )
    if len({part.categories.dtype for part in parts}) > 1:
        parts = [part.rename_categories(part.categories.astype(str)) for part in parts]
    return union_categoricals(parts, ignore_order=True)


@dataclass
class Encoding:
    """Each feature in order, with its categories or None. Stored with a model."""

    categories: dict[str, list[str] | None]

    @classmethod
    def of(cls, columns: Mapping[str, Values]) -> "Encoding":
        return cls(
            {
                name: _labels(values) if isinstance(values, pd.Categorical) else None
                for name, values in _arrays(columns).items()
            }
        )

    @cached_property
    def one_hot_columns(self) -> list[tuple[str, str | None]]:
        """The feature and the category behind each column of `one_hot`."""
        return [
            (name, category)
            for name, categories in self.categories.items()
            for category in ([None] if categories is None else categories)
        ]

    @property
    def one_hot_names(self) -> list[str]:
        return [
            name if value is None else f"{name}={value}" for name, value in self.one_hot_columns
        ]

    @property
    def one_hot_features(self) -> np.ndarray:
        """For each column of `one_hot`, the position of its feature."""
        position = {name: at for at, name in enumerate(self.categories)}
        return np.array([position[name] for name, _ in self.one_hot_columns])

    def one_hot(self, columns: Mapping[str, Values]) -> np.ndarray:
        """One column a number or a category. Missing numbers are 0."""
        columns, rows = _arrays(columns), []
        for name, categories in self.categories.items():
            values = self._numbers(name, columns[name])
            if categories is not None:
                rows += [values == code for code in range(len(categories))]
            elif values.dtype.kind == "f":
                rows.append(np.nan_to_num(values, posinf=1e9, neginf=-1e9))
            else:
                rows.append(values)
        return np.array(rows, dtype=np.float32).T

    def one_hot_types(self, columns: Mapping[str, Values]) -> dict[str, list[int]]:
        """Which columns of `one_hot` hold booleans, and which whole numbers."""
        kinds = [columns[name].dtype.kind for name, _ in self.one_hot_columns]
        return {
            "flags": [at for at, kind in enumerate(kinds) if kind == "b"],
            "whole": [at for at, kind in enumerate(kinds) if kind in "iu"],
        }

    def by_feature(self, terms: np.ndarray) -> np.ndarray:
        """Add up the columns of a matrix like `one_hot`'s that belong to one feature."""
        return terms @ np.eye(len(self.categories))[self.one_hot_features]

    def list_weights(self, weights: np.ndarray) -> list[str]:
        """A line for each column of `one_hot`, the largest weight first."""
        rows = sorted(zip(weights, self.one_hot_names, strict=True), key=lambda row: -abs(row[0]))
        return [f"{weight:+8.3f}  {name}" for weight, name in rows]

    def coded(self, columns: Mapping[str, Values]) -> np.ndarray:
        """One column a feature, with categories as codes and unseen ones as -1."""
        columns = _arrays(columns)
        rows = [self._numbers(name, columns[name]) for name in self.categories]
        return np.array(rows, dtype=np.float32).T

    def _numbers(self, name: str, values: Values) -> np.ndarray:
        known = self.categories[name]
        if known is not None and is_missing(values):
            return np.full(len(values), -1)
        if len(values) and isinstance(values, pd.Categorical) == (known is None):
            raise CorefkitError(
                f"The feature {name} gave {'numbers' if known is None else 'a Categorical'} in "
                "training, and now does not. Keep it to one type, and train again."
            )
        if not isinstance(values, pd.Categorical):
            return values
        if (labels := _labels(values)) == known:
            return values.codes
        # A feature may list only the categories that it met in this document.
        code_of = {label: code for code, label in enumerate(known or ())}
        return np.array([*(code_of.get(label, -1) for label in labels), -1])[values.codes]


def _labels(values: pd.Categorical) -> list[str]:
    return list(map(str, values.categories.tolist()))

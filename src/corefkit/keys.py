"""Two numbers packed into one, so that NumPy can sort pairs and search among them."""

import numpy as np

_LOW_BITS = 32


def pair_keys(high: np.ndarray | int, low: np.ndarray | int) -> np.ndarray:
    """Keys that sort by `high` and then by `low`, which must lie from 0 to below 2**32."""
    return (np.asarray(high, dtype=np.int64) << _LOW_BITS) + low


def unordered_pair_keys(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Keys that are the same whichever number of a pair comes first."""
    return pair_keys(np.minimum(one, other), np.maximum(one, other))


def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `high` and `low` numbers that the keys were made from."""
    return keys >> _LOW_BITS, keys & (2**_LOW_BITS - 1)


def find_keys(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted key is among the sorted ones, or -1."""
    if not len(ordered):
        return np.full(np.shape(wanted), -1)
    at = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[at] == wanted, at, -1)

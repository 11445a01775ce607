"""Named arrays in the user's cache. A missing or damaged entry only costs time."""

from pathlib import Path

import numpy as np

from corefkit.errors import InputError, warn
from corefkit.files import atomic_file, cache_folder


def recall(entry: Path) -> dict[str, np.ndarray] | None:
    """The stored arrays, or None if the caller has to compute them again."""
    try:
        with entry.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except Exception:  # Damage shows as any of a dozen errors, from zipfile, zlib and NumPy.
        return None


def remember(entry: Path, arrays: dict[str, np.ndarray]) -> None:
    try:
        with atomic_file(entry) as draft:
            np.savez(draft, **arrays)  # type: ignore[arg-type]
    except InputError:
        warn(
            f"{cache_folder()}: the cache cannot be written, so the same work will be done again "
            "next time. Set COREFKIT_CACHE to a folder that can be written."
        )

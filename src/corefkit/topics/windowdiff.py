"""WindowDiff (Pevzner and Hearst 2002): how far two segmentations disagree."""

from collections.abc import Iterable

import numpy as np

from corefkit.errors import CorefkitError


def window_diff(
    reference: Iterable[int], hypothesis: Iterable[int], length: int, window: int | None = None
) -> float:
    """The share of windows in which the two sides have different numbers of boundaries.

    Args:
        reference: Where each segment but the first starts, in words, sentences or characters.
        hypothesis: The same for the segmentation to be judged.
        length: The length of the text, in the same unit.
        window: The default is half the mean length of a reference segment.
    """
    right, given = (_boundaries_so_far(side, length) for side in (reference, hypothesis))
    if window is None:
        window = max(round(length / (int(right[-1]) + 1) / 2), 1)
    if not 0 < window < length:
        raise CorefkitError(f"The window must be from 1 to {length - 1} long, not {window}.")
    surplus = right - given
    return float(np.mean(surplus[window:] != surplus[:-window]))


def _boundaries_so_far(boundaries: Iterable[int], length: int) -> np.ndarray:
    if length < 2:
        raise CorefkitError(f"WindowDiff needs a text of at least 2 units, not {length}.")
    starts = np.zeros(length, dtype=np.int64)
    for boundary in boundaries:
        if not 0 < boundary < length:
            raise CorefkitError(
                f"A boundary must lie inside the text, from 1 to {length - 1}, not at {boundary}. "
                "Leave out the text's start and end, and count in the same unit as the length."
            )
        starts[boundary] = 1
    return starts.cumsum()

"""Where a text changes its topic."""

from corefkit.topics.segmentation import Segmentation, segment, segment_words
from corefkit.topics.windowdiff import window_diff

__all__ = ["Segmentation", "segment", "segment_words", "window_diff"]

"""Named features of mention pairs, and the table that they make.

Every built-in feature can be imported from here by its name.
"""

from corefkit.features.extraction import extract, link
from corefkit.features.pairs import Pairs
from corefkit.features.registry import FEATURES, FeatureFunction, feature
from corefkit.features.sets import ENTITY, NG_CARDIE, RICH, SOON, SOON_2001, SOON_PLUS

__all__ = [
    "ENTITY",
    "NG_CARDIE",
    "RICH",
    "SOON",
    "SOON_2001",
    "SOON_PLUS",
    "Pairs",
    "extract",
    "feature",
    "link",
]


def __getattr__(name: str) -> FeatureFunction:
    if name in FEATURES:
        return FEATURES[name].function
    raise AttributeError(f"{__name__} has no feature {name!r}; `corefkit features` lists them")

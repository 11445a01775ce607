"""The resolvers, as scikit-learn estimators of documents."""

from corefkit.systems.base import System
from corefkit.systems.catalogue import make_system
from corefkit.systems.explanation import Explanation, explain_links, explain_pair
from corefkit.systems.mention_pair import NgCardie, Soon
from corefkit.systems.store import open_model

__all__ = [
    "Explanation",
    "NgCardie",
    "Soon",
    "System",
    "explain_links",
    "explain_pair",
    "make_system",
    "open_model",
]

"""The resolvers, as scikit-learn estimators of documents."""

from corefkit.linking.resolution import Resolution
from corefkit.mentions.arcs import Arc
from corefkit.systems.base import System, TrainedSystem
from corefkit.systems.catalogue import make_system
from corefkit.systems.explanation import Explanation, explain_links, explain_pair
from corefkit.systems.ranking.adaptation import adapt
from corefkit.systems.soon import NgCardie, Soon, SoonPlus
from corefkit.systems.store import open_model

__all__ = [
    "Arc",
    "Explanation",
    "NgCardie",
    "Resolution",
    "Soon",
    "SoonPlus",
    "System",
    "TrainedSystem",
    "adapt",
    "explain_links",
    "explain_pair",
    "make_system",
    "open_model",
]

"""Mentions and their attributes: the mention table."""

from corefkit.mentions import estimates  # noqa: F401 - it adds columns
from corefkit.mentions.categories import (
    Animacy,
    Determiner,
    Form,
    Gender,
    Kind,
    Number,
    Role,
    SemanticClass,
    Word,
)
from corefkit.mentions.table import Mentions, column, find_mentions

__all__ = [
    "Animacy",
    "Determiner",
    "Form",
    "Gender",
    "Kind",
    "Mentions",
    "Number",
    "Role",
    "SemanticClass",
    "Word",
    "column",
    "find_mentions",
]

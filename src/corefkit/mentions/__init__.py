"""Mentions and their attributes: the mention table."""

from corefkit.mentions import columns, estimates  # noqa: F401 - they add columns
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

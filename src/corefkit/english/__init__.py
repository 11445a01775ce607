"""All that is particular to English: its words, its mentions and their columns, and its people."""

from corefkit.english import (  # noqa: F401 - they add columns
    agreement,
    demonyms,
    discourse,
    form,
    meaning,
    name_columns,
    salience,
    structure,
)
from corefkit.english.detect import detect
from corefkit.mentions.table import Mentions, with_heads
from corefkit.syntax.tokens import Tokens


def find_mentions(tokens: Tokens, scheme: str = "ontonotes") -> Mentions:
    """The mentions that the caller gave, or else those that the rules find."""
    if tokens.given_mentions is not None:
        return Mentions(tokens, with_heads(tokens, tokens.given_mentions))
    return Mentions(tokens, detect(tokens, scheme))

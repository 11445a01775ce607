"""Mention heads from the parse, in the convention of Universal Dependencies and CorefUD."""

from collections.abc import Iterable
from copy import copy

from corefkit.document import Document, Span
from corefkit.syntax.analysis import analyse
from corefkit.syntax.tokens import Tokens

__all__ = ["with_heads"]


def with_heads(document: Document) -> Document:
    """The document with a head for each mention: the file's own, or else the parse's."""
    [tokens] = analyse([document])
    parsed = universal_heads(tokens, document.mention_spans)
    headed = copy(document)
    headed.heads = parsed | (document.heads or {})
    return headed


def universal_heads(tokens: Tokens, spans: Iterable[Span]) -> dict[Span, int]:
    """spaCy heads a person's name by its last word, and Universal Dependencies by its first."""
    name_start = {
        word: start
        for start, end, label in tokens.entities
        if label == "PERSON"
        for word in range(start, end)
        if tokens.tags[start].startswith("NNP")
    }
    heads = {span: tokens.head_of(*span) for span in spans}
    return {span: max(span[0], name_start.get(head, head)) for span, head in heads.items()}

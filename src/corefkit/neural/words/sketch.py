"""A mention table with no parser: a sketch of a parse, from the mentions and their spelling.

It only names the entities and words the reasons. No link depends on it.
"""

from dataclasses import replace
from itertools import takewhile

from corefkit.linking.resolution import Unparsed
from corefkit.mentions.table import Found, Mentions
from corefkit.reading.language import language_of, stop_words
from corefkit.syntax.tokens import Tokens

_LONGEST_NAME = 4
"""A mention of up to so many words may be a name with small words in it: "Vincent van Gogh"."""


def sketch(tokens: Tokens, found: Unparsed, sure: set[int]) -> Mentions:
    """Of the `sure` rows, a stop word is a pronoun, and capitals at the start are a name."""
    words, stop = tokens.words, stop_words(language_of(tokens.words))
    common = stop | {word for word in words if word.islower()}
    tags, deps, heads, names = [*tokens.tags], [*tokens.deps], [*tokens.heads], []
    rows = [
        Found(*span, tokens.head_of(*span) if span in tokens.zeros else head)
        for span, head in zip(found.spans, found.heads, strict=True)
    ]
    for start, end, head in sorted((rows[row] for row in sure), key=lambda one: one[1] - one[0]):
        if start == end or heads[head] != head:
            continue
        # Only a root is ever hung from another root, so spans that cross make no cycle.
        heads[start:end] = [head if heads[at] == at else heads[at] for at in range(start, end)]
        is_pronoun = end - start == 1 and tokens.lower[head].lstrip("-") in stop
        name = list(
            takewhile(lambda at: words[at][:1].isupper() or words[at] == ".", range(start, end))
        )
        if end - start <= _LONGEST_NAME and words[end - 1].istitle() and head in name:
            name = list(range(start, end))
        is_name = head in name and tokens.lower[start] not in common
        tags[head] = "PRON" if is_pronoun else "PROPN" if is_name else "NOUN"
        if is_name:
            names.append((start, name[-1] + 1, "NAME"))
            deps[start : name[-1] + 1] = ["flat"] * len(name)
    starts = tokens.sentence_starts
    if not (tokens.unparsed and tokens.unparsed.sentence_starts):  # As after "Prof." in a name.
        inside = {at for row in sure for at in range(rows[row].start + 1, rows[row].end)}
        starts = [at for at in starts if at not in inside]
    parsed = replace(tokens, tags=tags, deps=deps, heads=heads, entities=sorted(names))
    return Mentions(replace(parsed, sentence_starts=starts), rows)

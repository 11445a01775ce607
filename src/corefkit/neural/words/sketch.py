"""A mention table with no parser: a sketch of a parse, from the mentions and their spelling.

It only names the entities and words the reasons. No link depends on it.
"""

from dataclasses import replace

from corefkit.linking.resolution import Unparsed
from corefkit.mentions.table import Found, Mentions
from corefkit.reading.language import language_of, stop_words
from corefkit.syntax.tokens import Tokens

_LONGEST_NAME = 4
"""A mention of up to so many words may be a name with small words in it: "Vincent van Gogh"."""


def sketch(tokens: Tokens, found: Unparsed, sure: set[int]) -> Mentions:
    """Of the `sure` rows, a stop word is a pronoun, and capitals around the head are a name."""
    words, stop = tokens.words, stop_words(language_of(tokens.words))
    lower = [word for word in words if word.islower()]
    # In a script with no capitals, the few words that have one are foreign, and no fuller names.
    has_case, common = 5 * len(lower) >= sum(map(str.isalpha, words)), stop.union(lower)
    is_capital = [has_case and word[:1].isupper() and word.lower() not in common for word in words]
    for at in range(1, len(words)):  # The "Donne" of "Donne-moi" is a verb.
        is_capital[at - 1] &= not (words[at].startswith("-") and words[at][1:].isalpha())
    tags, deps, heads, names = [*tokens.tags], [*tokens.deps], [*tokens.heads], []
    rows = [
        Found(*span, tokens.head_of(*span) if span in tokens.zeros else head)
        for span, head in zip(found.spans, found.heads, strict=True)
    ]
    for start, end, head in sorted((rows[row] for row in sure), key=lambda one: one[1] - one[0]):
        if start == end or heads[head] != head:
            continue
        name = _name_in(words, is_capital, Found(start, end, head))
        inner = [at for at in name if tags[at] == "PROPN"]
        # Only a root is ever hung from another root, so spans that cross make no cycle.
        heads[start:end] = [head if heads[at] == at else heads[at] for at in range(start, end)]
        is_pronoun = end - start == 1 and tokens.lower[head].lstrip("-") in stop
        tags[head] = "PRON" if is_pronoun else "NOUN"
        if inner and inner[0] > head:  # As in "Bürgermeisterin [Katrin Vogel]".
            deps[inner[0]] = "appos"
        elif name and not inner:  # An inner name before the head is an owner's.
            own = head if head in name else name[0]
            for at in name:
                heads[at], deps[at] = (head, "appos") if at == own else (own, "flat")
            tags[own], deps[head] = "PROPN", ""
            names.append((name[0], name[-1] + 1, "NAME"))
    starts = tokens.sentence_starts
    if not (tokens.unparsed and tokens.unparsed.sentence_starts):  # As after "Prof." in a name.
        inside = {at for row in sure for at in range(rows[row].start + 1, rows[row].end)}
        starts = [at for at in starts if at not in inside]
    parsed = replace(tokens, tags=tags, deps=deps, heads=heads, entities=sorted(names))
    return Mentions(replace(parsed, sentence_starts=starts), rows)


def _name_in(words: list[str], is_capital: list[bool], mention: Found) -> range:
    """The run of capitalised words at the head, or just after it, as in "sa fille Léopoldine"."""
    start, end, head = mention
    if end - start <= _LONGEST_NAME and all(is_capital[at] for at in (start, head, end - 1)):
        return range(start, end)
    first = last = head + (not is_capital[head])
    while first > start and (is_capital[first - 1] or words[first - 1] == "."):
        first -= 1
    while last < end and (is_capital[last] or (last > first and words[last] == ".")):
        last += 1
    # German gives every noun a capital, so after an article one such word is no name.
    return range(0) if start < first == head == last - 1 else range(first, last)

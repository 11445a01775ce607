"""Finding mentions by rule: pronouns, noun phrases, names and conjuncts."""

from collections.abc import Iterator

import numpy as np

from corefkit.document import Span
from corefkit.english.lexicon import NEVER_REFER, PRONOUNS, words
from corefkit.english.pleonastic import is_pleonastic
from corefkit.errors import CorefkitError
from corefkit.mentions.categories import Form
from corefkit.mentions.table import Found
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.trees import heads_noun_phrase

SCHEMES = ("ontonotes", "litbank")
"""OntoNotes makes one mention of an apposition and includes a possessive 's. LitBank does not."""

_NAMED_THINGS = words("PERSON ORG GPE LOC FAC PRODUCT EVENT WORK_OF_ART LAW")
_NOT_AT_START = words("punct cc preconj mark intj prep nsubj aux advcl dep meta neg")
_NOT_AT_END = words("punct cc intj dep meta parataxis")
_OUTSIDE_ADVERBS = words(
    "even only just so hence then also thus especially particularly mainly mostly e.g. i.e. maybe "
    "perhaps now here there well like really actually basically probably namely not"
)
_OPENER_OF = {")": "(", "]": "[", "”": "“", '"': '"', "’": "‘", "''": "``"}


def detect(tokens: Tokens, scheme: str = "ontonotes") -> list[Found]:
    """The document's mentions, each span once."""
    if scheme not in SCHEMES:
        raise CorefkitError(f"Unknown scheme {scheme!r}. Choose {' or '.join(SCHEMES)}.")
    found: dict[Span, int] = {}
    for head in range(len(tokens)):
        for span in _spans_headed_by(tokens, head, scheme):
            found.setdefault(span, head)
    for start, end, label in tokens.entities:
        head = tokens.head_of(start, end)
        if label in _NAMED_THINGS and tokens.deps[head] in ("compound", "nmod"):
            found.setdefault((start, end), head)
    return [Found(start, end, head) for (start, end), head in found.items()]


def missed_names(tokens: Tokens) -> list[Found]:
    """The names that the tagger knows in one place and not in another, as "Sunny" and "May"."""
    codes = tokens.codes
    is_named = codes.has_tag("NNP") & codes.has_dep("nsubj conj")
    names = {tokens.words[word] for word in np.flatnonzero(is_named).tolist()}
    return [
        Found(word, word + 1, word)
        for word in np.flatnonzero(codes.has_tag("JJ MD VB VBP")).tolist()
        if tokens.words[word] in names
        and tokens.words[word].istitle()
        and tokens.words[word - 1].islower()
        and tokens.tags[word - 1] != "DT"
        and not tokens.entity_at[word]
    ]


def is_pronoun_at(tokens: Tokens, word: int) -> bool:
    pronoun = PRONOUNS.get(tokens.lower[word])
    if pronoun is None:
        return False
    if pronoun.form == Form.DEMONSTRATIVE:
        return tokens.tags[word] == "DT" and tokens.deps[word] != "det"
    # The tagger calls an unexpected "he" a noun, but "US", "IT" and "mine" may really be nouns.
    return tokens.tags[word].startswith("PRP") or tokens.lower[word] in ("he", "she", "him", "his")


def phrase_span(tokens: Tokens, head: int, without: frozenset[str] = frozenset()) -> Span:
    """The head's phrase, up to its first dependent on the right with a label in `without`."""
    deps, children = tokens.deps, tokens.children[head]
    start, end = head, head + 1
    for child in children:
        if child < head:
            outside = deps[child] == "advmod" and tokens.lower[child] in _OUTSIDE_ADVERBS
            if start == head and deps[child] not in _NOT_AT_START and not outside:
                start = tokens.left[child]
        elif deps[child] in without:
            break
        elif deps[child] not in _NOT_AT_END and not _is_emphatic(tokens, child):
            end = tokens.right[child]
    return trimmed(tokens, start, end, head)


def trimmed(tokens: Tokens, start: int, end: int, head: int) -> Span:
    """The span without punctuation at its edges, except what closes a bracket or quote in it."""
    while start < head and tokens.deps[start] == "punct":
        start += 1
    while end - 1 > head and tokens.deps[end - 1] in ("punct", "cc"):
        end -= 1
    while end - start > 1 and end < len(tokens) and tokens.words[end] in _OPENER_OF:
        closer, inside = tokens.words[end], tokens.words[start:end]
        opener = _OPENER_OF[closer]
        unclosed = inside.count(opener) - (0 if opener == closer else inside.count(closer))
        if unclosed <= 0 or unclosed % 2 == 0 or tokens.sentence[end] != tokens.sentence[head]:
            break
        end += 1
    return start, end


def _is_emphatic(tokens: Tokens, word: int) -> bool:
    """It is the "himself" of "the king himself", which is a mention of its own."""
    pronoun = PRONOUNS.get(tokens.lower[word])
    return pronoun is not None and pronoun.form == Form.REFLEXIVE


def pronoun_end(tokens: Tokens, word: int) -> int:
    """The end of "we", or of "we all", "you guys" and "those who wait"."""
    following = word + 1
    if tokens.lower[word] == "those":
        return phrase_span(tokens, word, frozenset(["appos", "cc", "conj"]))[1]
    if tokens.lower[word : word + 2] == ["you", "guys"]:
        return following + 1
    counted = tokens.lower[following : following + 1] in (["all"], ["both"])
    return following + (counted and tokens.heads[following] == word)


def _spans_headed_by(tokens: Tokens, head: int, scheme: str) -> Iterator[Span]:
    left_out = frozenset() if scheme == "ontonotes" else frozenset(["appos", "case"])
    if is_pronoun_at(tokens, head):
        if not is_pleonastic(tokens, head):
            yield head, pronoun_end(tokens, head)
    elif _heads_mention(tokens, head):
        start, end = phrase_span(tokens, head, left_out | {"cc", "conj"})
        # The parser takes the apostrophe of "the pixies’ house" for a quotation mark.
        possessive = tokens.deps[head] == "poss" and tokens.lower[end : end + 1] == ["'"]
        yield start, end + (possessive and scheme == "ontonotes")
    else:
        return
    if tokens.deps[head] != "conj" and tokens.child(head, "conj") is not None:
        yield phrase_span(tokens, head, left_out)


def _heads_mention(tokens: Tokens, head: int) -> bool:
    tag, dep = tokens.tags[head], tokens.deps[head]
    if not heads_noun_phrase(tokens, head) or dep == "nmod" or tokens.lower[head] in NEVER_REFER:
        return False
    if tokens.lower[max(head - 1, 0) : head + 1] == ["you", "guys"]:
        return False
    if not any(character.isalnum() for character in tokens.words[head]):
        return False
    return tag.startswith("NN") or tag in ("CD", "DT") or tokens.child(head, "det") is not None

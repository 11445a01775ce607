"""The words of a mention that can stand for its entity elsewhere."""

from enum import IntEnum
from typing import NamedTuple

from corefkit.english.aliases import defined_terms
from corefkit.english.detect import phrase_span, trimmed
from corefkit.english.lexicon import INDEFINITE_PEOPLE, PLURAL_NOUNS, TITLES, words
from corefkit.english.names import name_span
from corefkit.mentions import Kind, Mentions, SemanticClass
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import first_names, noun_supersenses

_DESCRIBES = words("appos relcl acl advcl parataxis")
_ASIDE_MARKS = words(", ( [ : ; — – --")
_NAMES_NOBODY = words("every each no any either neither what which whatever")
_INDEFINITE = INDEFINITE_PEOPLE | words("something anything everything nothing")
_LABELS = words("answer caution example hint important note question remark tip todo warning")
_LONGEST = 12


class Rank(IntEnum):
    """How well a phrase identifies its entity."""

    DESCRIPTION = 0
    TERM = 1  # A common noun with a capital: "the Supplier", "the Senate".
    PROPER = 2


class Phrase(NamedTuple):
    row: int
    start: int
    end: int
    head: int
    rank: Rank


def naming_phrase(mentions: Mentions, row: int) -> Phrase | None:
    """The mention without a possessive ending, an apposition or a relative clause.

    None for a pronoun, for "every student" and "Note:", which name nobody, and for "Bo and I",
    which has no possessive.
    """
    tokens = mentions.tokens
    start, end, head = mentions.found[row]
    is_coordination = mentions.is_coordination[row]
    if (
        mentions.kind.item(row) == Kind.PRONOUN
        or (mentions.kind.item(row) == Kind.OTHER and not _is_mistagged_name(tokens, start, end))
        or tokens.lower[head] in _INDEFINITE
        or (
            end - start == 1
            and tokens.tags[head] in ("DT", "CD", "UH")
            and tokens.words[head].isalpha()
        )
        or tokens.lower[start] in _NAMES_NOBODY
        or (
            end - start == 1
            and tokens.lower[head] in _LABELS
            and tokens.words[end : end + 1] == [":"]
        )
        or (is_coordination and "PRP" in tokens.tags[start:end])
    ):
        return None
    if not is_coordination:
        start, end, head = _without_asides(tokens, start, end, head)
    if tokens.lower[start] in ("all", "both") and tokens.tags[start] == "PDT" and start < head:
        start += 1  # "They all ran" must not become "All the guests all ran".
    start, end = trimmed(tokens, start, _without_ending(tokens, end, head), head)
    if not _is_balanced(tokens.words[start:end]):
        return None
    rank = Rank.TERM if row in mentions.once(defined_terms) else _rank(tokens, start, end, head)
    if rank == Rank.PROPER and not is_coordination:
        start, end = _name_alone(mentions, row, start, end, head)
    return Phrase(row, start, end, head, rank) if end - start <= _LONGEST else None


def is_plural(mentions: Mentions, phrase: Phrase) -> bool | None:
    """None where a verb may go either way, as with "the United States" and "the Beatles"."""
    tokens = mentions.tokens
    tag, word = tokens.tags[phrase.head], tokens.lower[phrase.head]
    if mentions.is_coordination[phrase.row]:
        return None if "or" in tokens.lower[phrase.start : phrase.end] else True
    if tag == "NNS" or word in PLURAL_NOUNS:
        return True
    is_person = mentions.semantic_class.item(phrase.row) == SemanticClass.PERSON
    if tag == "NNP" and word.endswith("s") and tokens.lower[phrase.start] == "the":
        return None
    if tag in ("NN", "NNP") or word == "one" or (phrase.rank == Rank.PROPER and tag != "NNPS"):
        return False
    return True if tag == "NNPS" and is_person else None


def proper_words(tokens: Tokens, phrase: Phrase) -> list[str]:
    """The words by which two forms of a name are known for one, without titles."""
    found = [
        tokens.lower[word]
        for word in range(phrase.start, phrase.end)
        if word == phrase.head or tokens.tags[word].startswith("NNP")
    ]
    return [word for word in found if word.rstrip(".") not in TITLES] or found


def _is_balanced(phrase: list[str]) -> bool:
    """Its brackets and quotation marks are whole pairs, and it starts with no bracket."""
    pairs = ("()", "[]", "{}", "“”")
    return (
        all(phrase.count(pair[0]) == phrase.count(pair[1]) for pair in pairs)
        and phrase.count('"') % 2 == 0
        and phrase[0] not in ("(", ")", "[", "]")
    )


def _is_mistagged_name(tokens: Tokens, start: int, end: int) -> bool:
    """The tagger calls Happy an adjective, even in "Happy sold his bicycle"."""
    is_argument = tokens.deps[start] in ("nsubj", "nsubjpass", "poss", "dobj", "pobj")
    is_verb = tokens.tags[start].startswith("V")
    return end - start == 1 and tokens.words[start].istitle() and is_argument and not is_verb


def _without_asides(tokens: Tokens, start: int, end: int, head: int) -> tuple[int, int, int]:
    apposed = tokens.child(head, "appos")
    named = apposed is not None and head < apposed < end and tokens.tags[apposed] == "NNP"
    if apposed is not None and named and not tokens.tags[head].startswith("NNP"):
        head = apposed  # "My sister, Anna" is best called Anna.
        start = max(start, phrase_span(tokens, head)[0])
    entity = tokens.entity_at[head]
    after_name = entity[1] if entity else head + 1
    cuts = [tokens.left[at] for at in range(head + 1, end) if tokens.deps[at] in _DESCRIBES]
    cuts += [at for at in range(after_name, end) if tokens.words[at] in _ASIDE_MARKS]
    return start, min([end, *(cut for cut in cuts if cut >= after_name)]), head


def _without_ending(tokens: Tokens, end: int, head: int) -> int:
    ending = tokens.tags[end - 1] == "POS" or tokens.lower[end - 1] in ("'", "'s")
    # The ending of "McDonald's" stays, unless the name possesses something.
    entity = tokens.entity_at[head]
    in_name = entity and entity[1] >= end and entity[2] == "ORG" and tokens.deps[head] != "poss"
    return end - 1 if ending and not in_name and end - 1 > head else end


def _rank(tokens: Tokens, start: int, end: int, head: int) -> Rank:
    if not (tokens.tags[head].startswith("NNP") or _is_mistagged_name(tokens, start, end)):
        return Rank.DESCRIPTION
    if tokens.tags[head] in ("NN", "NNS"):
        return Rank.DESCRIPTION
    is_noun = tokens.lower[head].removesuffix("s") in noun_supersenses()
    is_term = is_noun and end - start == 2 and tokens.lower[start] in ("the", "this", "that")
    return Rank.TERM if is_term else Rank.PROPER


def _name_alone(mentions: Mentions, row: int, start: int, end: int, head: int) -> tuple[int, int]:
    """A person's name without what describes the person: "Jane" of "my poor Jane"."""
    tokens = mentions.tokens
    is_person = mentions.semantic_class.item(row) == SemanticClass.PERSON
    if tokens.tags[head] == "NNPS" or not (is_person or tokens.lower[head] in first_names()):
        return start, end
    first, last = name_span(tokens, start, end, head)
    if last < end and tokens.deps[last] == "prep" and tokens.lower[last] != "of":
        end = last  # The parser's "Darcy with grave propriety", unlike "Anne of Cleves".
    # "The Duke of York" and "the Mad Hatter" are names as they stand.
    has_article = (
        tokens.lower[start] == "the" and start < head and tokens.words[start + 1][0].isupper()
    )
    return (start if has_article else first), end

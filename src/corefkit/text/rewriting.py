"""Choosing each chain's best name, and putting it in place of the chain's pronouns."""

import re
from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from corefkit.document import Chains, Span
from corefkit.mentions import Determiner, Form, Kind, Mentions
from corefkit.mentions.detect import phrase_span, trimmed
from corefkit.mentions.vocabulary import DETERMINERS, INDEFINITE_PEOPLE, PRONOUNS, words
from corefkit.text.result import Edit

_DESCRIBES = words("appos relcl acl advcl parataxis")
_ASIDE_MARKS = words(", ( [ : ; — – --")
_OPENS_SENTENCE = words("\" “ ‘ ' `` : ( [ . ! ? - — * •")
_LONGEST_NAME = 12
_DEEPEST_NESTING = 3
_WHITE_SPACE = re.compile(r"\s+")


class _Phrase(NamedTuple):
    start: int
    end: int
    head: int


class Rewriter:
    """`offsets` places each word of the mentions' document in `text`."""

    def __init__(self, text: str, offsets: list[Span], mentions: Mentions, chains: Chains) -> None:
        self._text, self._offsets = text, offsets
        self._mentions, self._tokens = mentions, mentions.tokens
        self._apostrophe = "’" if text.count("’") > text.count("'") else "'"
        rows = [[mentions.row_of_span[span] for span in chain] for chain in chains]
        self._chain_of_pronoun = {
            mentions.heads[row]: number
            for number, chain in enumerate(rows)
            for row in chain
            if self._is_replaceable(row)
        }
        self._pronouns = sorted(self._chain_of_pronoun)
        self._phrases = [self._best_phrase(number, chain) for number, chain in enumerate(rows)]
        self.names = [self._name(chain) for chain in range(len(rows))]
        """Each chain's name, as it would stand inside a sentence."""

    def edits(self) -> list[Edit]:
        return [
            Edit(*self._offsets[word], self._replacement(name, word))
            for word in self._pronouns
            if (name := self.names[self._chain_of_pronoun[word]])
        ]

    def _is_replaceable(self, row: int) -> bool:
        """A name for "I" or "you" would break the verb's agreement. A reflexive is clear as is."""
        if not self._mentions.is_pronoun[row]:
            return False
        pronoun = PRONOUNS[self._tokens.lower[self._mentions.heads[row]]]
        start, end = self._mentions.spans[row]
        stands_alone = pronoun.form != Form.DEMONSTRATIVE or end - start == 1
        return pronoun.person == 3 and pronoun.form != Form.REFLEXIVE and stands_alone

    def _best_phrase(self, chain: int, rows: list[int]) -> _Phrase | None:
        """The fullest form of the commonest name, or else the first description."""
        tokens = self._tokens
        phrases = [
            phrase
            for row in rows
            if self._can_name(row)
            and (phrase := self._core(row)).end - phrase.start <= _LONGEST_NAME
            and all(self._chain_of_pronoun[word] != chain for word in self._pronouns_in(phrase))
        ]
        names = [phrase for phrase in phrases if tokens.tags[phrase.head].startswith("NNP")]
        uses = Counter(word for name in names for word in self._proper_words(name))

        forms = Counter(tokens.text(name.start, name.end).lower() for name in names)

        def merit(name: _Phrase) -> tuple[int, bool, int, bool, int]:
            form = tokens.text(name.start, name.end)
            commonest = max(uses[word] for word in self._proper_words(name))
            # A modifier has lost its article: "Senate rules", but "the Senate".
            stands_alone = tokens.deps[name.head] not in ("compound", "nmod")
            fullness = self._fullness(name)
            return commonest, not form.isupper(), fullness, stands_alone, forms[form.lower()]

        return max(names, key=merit) if names else next(iter(phrases), None)

    def _proper_words(self, name: _Phrase) -> list[str]:
        tags, lower = self._tokens.tags, self._tokens.lower
        return [lower[word] for word in range(name.start, name.head + 1) if "NNP" in tags[word]]

    def _fullness(self, name: _Phrase) -> int:
        """How many proper words it has, up to three, or none if it holds more than a name."""
        tokens = self._tokens
        start = name.start + (tokens.lower[name.start] == "the")
        proper = sum(tag.startswith("NNP") for tag in tokens.tags[start : name.end])
        entity = tokens.entity_at[name.head]
        is_entity = entity and entity[0] <= start and name.end <= entity[1]
        return min(proper, 3) if is_entity or proper == name.end - start else 0

    def _can_name(self, row: int) -> bool:
        """Not so "every student", which names nobody, or "Bo and I", which has no possessive."""
        mentions, tokens = self._mentions, self._tokens
        start, end, head = mentions.found[row]
        return not (
            mentions.kind[row] in (Kind.PRONOUN, Kind.OTHER)
            or tokens.lower[head] in INDEFINITE_PEOPLE
            or tokens.lower[start] in ("every", "each", "no", "any", "either", "neither")
            or (mentions.is_coordination[row] and "PRP" in tokens.tags[start:end])
        )

    def _core(self, row: int) -> _Phrase:
        """The mention without a possessive ending, an apposition or a relative clause."""
        tokens = self._tokens
        start, end, head = self._mentions.found[row]
        if not self._mentions.is_coordination[row]:
            apposed = tokens.child(head, "appos")
            named = apposed is not None and head < apposed < end and tokens.tags[apposed] == "NNP"
            if apposed is not None and named and not tokens.tags[head].startswith("NNP"):
                head = apposed  # "My sister, Anna" is best called Anna.
                start = max(start, phrase_span(tokens, head)[0])
            entity = tokens.entity_at[head]
            after_name = entity[1] if entity else head + 1
            cuts = [
                tokens.left[at] for at in tokens.children[head] if tokens.deps[at] in _DESCRIBES
            ]
            cuts += [at for at in range(after_name, end) if tokens.words[at] in _ASIDE_MARKS]
            end = min([end, *(cut for cut in cuts if cut >= after_name)])
        ending = tokens.tags[end - 1] == "POS" or tokens.lower[end - 1] in ("'", "'s")
        # The ending of "McDonald's" stays, unless the name possesses something.
        entity = tokens.entity_at[head]
        in_name = entity and entity[1] >= end and entity[2] == "ORG" and tokens.deps[head] != "poss"
        if ending and not in_name and end - 1 > head:
            end -= 1
        return _Phrase(*trimmed(tokens, start, end, head), head)

    def _pronouns_in(self, phrase: _Phrase) -> list[int]:
        first, last = (bisect_left(self._pronouns, edge) for edge in (phrase.start, phrase.end))
        return self._pronouns[first:last]

    def _name(self, chain: int, within: tuple[int, ...] = ()) -> str | None:
        """The chain's phrase, with its own pronouns resolved: "Lena's son" for "her son"."""
        phrase = self._phrases[chain]
        if phrase is None or chain in within or len(within) > _DEEPEST_NESTING:
            return None
        pieces = []
        for word in range(phrase.start, phrase.end):
            if word > phrase.start:
                pieces.append(self._text[self._offsets[word - 1][1] : self._offsets[word][0]])
            if (
                word not in self._chain_of_pronoun
                or not self._phrases[self._chain_of_pronoun[word]]
            ):
                pieces.append(self._inside_sentence(word, phrase))
            elif inner := self._name(self._chain_of_pronoun[word], (*within, chain)):
                pieces.append(self._inflected(inner, word))
            else:
                return None  # "His wife" and "her husband" explain each other in a circle.
        return _WHITE_SPACE.sub(" ", "".join(pieces))

    def _inside_sentence(self, word: int, phrase: _Phrase) -> str:
        """A name's word, without a capital that it owes to its place, and with "the" for "a"."""
        tokens = self._tokens
        written, lower = tokens.words[word], tokens.lower[word]
        if word != phrase.start or tokens.tags[word].startswith("NNP"):
            return written
        if lower in ("a", "an") and word < phrase.head:
            return "the"
        opens = word == 0 or tokens.sentence[word] != tokens.sentence[word - 1]
        opens = opens or tokens.words[word - 1] in _OPENS_SENTENCE
        entity = tokens.entity_at[word]
        is_proper = entity is not None and entity[2] not in ("CARDINAL", "DATE", "TIME", "ORDINAL")
        if DETERMINERS.get(lower, Determiner.NONE) != Determiner.NONE:
            is_proper = False
        return written.lower() if opens and written.istitle() and not is_proper else written

    def _inflected(self, name: str, pronoun: int) -> str:
        phrase = self._phrases[self._chain_of_pronoun[pronoun]]
        if not (phrase and self._is_possessive(pronoun)) or name.lower().endswith(("'s", "’s")):
            return name
        plural = self._tokens.tags[phrase.end - 1] in ("NNS", "NNPS") and name[-1] in "sS"
        return name + self._apostrophe + ("" if plural else "s")

    def _replacement(self, name: str, pronoun: int) -> str:
        name, written = self._inflected(name, pronoun), self._tokens.words[pronoun]
        if written.isupper():
            return name.upper()
        # "iPhone" and "eBay" keep their spelling.
        if written[0].isupper() and name.partition(" ")[0].islower():
            return name[0].upper() + name[1:]
        return name

    def _is_possessive(self, word: int) -> bool:
        tokens = self._tokens
        if tokens.lower[word] == "her":
            following = tokens.words[word + 1 : word + 2]
            has_noun = any(after[0].isalnum() or after in ('"', "“", "$") for after in following)
            return has_noun and (tokens.tags[word] == "PRP$" or tokens.deps[word] == "poss")
        return PRONOUNS[tokens.lower[word]].form == Form.POSSESSIVE

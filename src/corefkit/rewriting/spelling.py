"""A naming phrase as it would be written in the middle of another sentence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from corefkit.document import Mention
from corefkit.english.lexicon import COMPANY_SUFFIXES, DETERMINERS, NAME_SUFFIXES, TITLES, words
from corefkit.mentions import Determiner, Mentions, SemanticClass
from corefkit.reading.prose import Prose
from corefkit.rewriting.edits import Wording, possessive
from corefkit.rewriting.grammar import is_possessive, opens_sentence
from corefkit.rewriting.naming import Naming
from corefkit.rewriting.phrases import Phrase, Rank, proper_words
from corefkit.syntax.tokens import Tokens

# Said again, "many residents" and "a dog" would be other residents and another dog.
_MADE_DEFINITE = {
    **dict.fromkeys(words("a an some many several most such"), "the"),
    "another": "the other",
    "few": "the few",
}
_DEEPEST_NESTING = 3
_NUMERIC = ("CARDINAL", "DATE", "TIME", "ORDINAL")


class Speller:
    """`resolved` has the naming of each pronoun that is sure enough to be spelled out in a name."""

    def __init__(self, prose: Prose, mentions: Mentions, resolved: dict[int, Naming]) -> None:
        self._prose, self._mentions, self._resolved = prose, mentions, resolved
        self._tokens, text = mentions.tokens, prose.parsed.text or ""
        self.apostrophe = "’" if text.count("’") > text.count("'") else "'"

    def name(
        self, naming: Naming, with_markup: bool = False, within: tuple[Naming, ...] = ()
    ) -> str | None:
        """The naming with its own pronouns resolved: "Lena's son" for "her son"."""
        if naming.given:
            return self._prose.escape(naming.given) if with_markup else naming.given
        if naming in within or len(within) > _DEEPEST_NESTING:
            return None  # "His wife" and "her husband" explain each other in a circle.
        return self._phrase(naming.phrases[0], with_markup, (*within, naming))

    def aliases(self, namings: Sequence[Naming], name: str | None) -> list[str]:
        """The other forms, without those like "her son" that need explaining themselves."""
        counts = Counter(
            (phrase.rank == Rank.DESCRIPTION, self._phrase(phrase, False, ()) or "")
            for naming in namings
            for phrase in naming.phrases
            if not {"PRP", "PRP$"}.intersection(self._tokens.tags[phrase.start : phrase.end])
        )
        forms: dict[str, str] = {}
        for _, form in sorted(counts, key=lambda alias: (alias[0], -counts[alias])):
            forms.setdefault(form.lower(), form)
        return [form for lower, form in forms.items() if lower not in ("", (name or "").lower())]

    def wording(self, naming: Naming, source: Mention | None) -> Wording | None:
        if not (full := self.name(naming, with_markup=True)):
            return None
        if naming.given:
            return Wording(full, full, full, source, bool(naming.is_plural(self._mentions)), False)
        best = naming.phrases[0]
        shorter = (
            one for one in _short_phrases(self._mentions, naming) if self._is_clear(one, best)
        )
        short = self._phrase(next(shorter, best), True, (naming,)) or full
        is_cut = best.rank == Rank.DESCRIPTION and short != full
        return Wording(
            full=full,
            short=short,
            owner=short if is_cut else full,
            source=source,
            is_plural=self._tokens.tags[best.head if is_cut else best.end - 1] in ("NNS", "NNPS"),
            has_code=not self._prose.literals.isdisjoint(range(best.start, best.end)),
        )

    def _phrase(self, phrase: Phrase, with_markup: bool, within: tuple[Naming, ...]) -> str | None:
        prose, tokens, pieces = self._prose, self._tokens, []
        for word in range(phrase.start, phrase.end):
            text = (prose.written if with_markup else prose.plain)(word, word + 1)
            inner = self._resolved.get(word)
            # "Brandt and his wife" explains its own pronoun.
            if inner and not any(
                phrase.start <= one.head < word and one.row != phrase.row for one in inner.phrases
            ):
                if not (name := self.name(inner, with_markup, within)):
                    return None
                ending = bool(inner.is_plural(self._mentions)), self.apostrophe
                text = possessive(name, *ending) if is_possessive(tokens, word) else name
            elif word == phrase.start and text == tokens.words[word] and word not in prose.literals:
                is_common = phrase.rank == Rank.DESCRIPTION and self._is_common_word(word)
                text = _opening(tokens, phrase, is_common)
            pieces += [prose.space_before(word), text]
        return " ".join("".join(pieces).split())

    def _is_clear(self, short: Phrase, full: Phrase) -> bool:
        """Not so "Brandt" for Ilka Brandt, in a text that also has an Otto Brandt."""
        tokens = self._tokens
        if short.rank == Rank.DESCRIPTION or tokens.lower[short.start].rstrip(".") in TITLES:
            return True
        own, kept = set(proper_words(tokens, full)), set(proper_words(tokens, short))
        others = self._names_with.get(tokens.lower[short.head], ())
        return all(other <= own or own <= other for other in others if kept <= other)

    def _is_common_word(self, word: int) -> bool:
        """It opens a sentence, and elsewhere is mostly in lower case, whatever its tag says."""
        tokens = self._tokens
        lower, written = tokens.lower[word], tokens.words[word]
        return (
            written.istitle()
            and opens_sentence(tokens, word)
            and self._uses[lower] > self._uses[written]
        )

    @cached_property
    def _uses(self) -> Counter[str]:
        """How often each spelling stands inside a sentence."""
        tokens = self._tokens
        uses = Counter(tokens.words)
        uses.subtract(tokens.words[start] for start in tokens.sentence_starts)
        return uses

    @cached_property
    def _names_with(self) -> dict[str, set[frozenset[str]]]:
        """For each word of a name, the words of all the names in the text that have it."""
        names = defaultdict(set)
        for row in np.flatnonzero(
            self._mentions.is_name & ~self._mentions.is_coordination
        ).tolist():
            start, _, head = self._mentions.found[row]
            name = frozenset(
                proper_words(self._tokens, Phrase(row, start, head + 1, head, Rank.PROPER))
            )
            for word in name:
                names[word].add(name)
        return names


def _short_phrases(mentions: Mentions, naming: Naming) -> list[Phrase]:
    """Shorter ways to say the naming's best phrase, in order of preference."""
    tokens, best = mentions.tokens, naming.phrases[0]
    if mentions.is_coordination[best.row]:
        return []
    if best.rank == Rank.DESCRIPTION:
        is_partitive = not tokens.tags[best.head].startswith("NN")
        return [] if is_partitive else [best._replace(end=best.head + 1)]
    is_person = mentions.semantic_class.item(best.row) == SemanticClass.PERSON
    end, suffixes = (
        best.end,
        NAME_SUFFIXES if is_person else COMPANY_SUFFIXES - {"company", "group"},
    )
    while end > best.start + 1 and tokens.lower[end - 1].rstrip(".") in suffixes | {"", ","}:
        end -= 1
    # First come the forms that the text itself uses, the commonest first.
    used: dict[str, list[Phrase]] = {}
    for phrase in naming.phrases:
        is_shorter = len(proper_words(tokens, phrase)) < len(proper_words(tokens, best))
        if is_shorter and (is_person or tokens.deps[phrase.head] not in ("compound", "nmod")):
            used.setdefault(tokens.text(phrase.start, phrase.end), []).append(phrase)
    shorter = [forms[0] for forms in sorted(used.values(), key=len, reverse=True)]
    names = [at for at in range(best.start, end) if tokens.lower[at].rstrip(".") not in TITLES]
    if is_person and len(names) > 1 and all(tokens.words[at].istitle() for at in names):
        shorter += [best._replace(start=at, end=at + 1, head=at) for at in (names[-1], names[0])]
    return [*shorter, best._replace(end=end, head=min(best.head, end - 1))]


def _opening(tokens: Tokens, phrase: Phrase, is_common: bool) -> str:
    """The first word, without a capital that it owes to its place, and made definite."""
    word = phrase.start
    written, lower = tokens.words[word], tokens.lower[word]
    is_determiner = DETERMINERS.get(lower, Determiner.NONE) != Determiner.NONE
    if tokens.tags[word].startswith("NNP") or (phrase.rank >= Rank.TERM and word == phrase.head):
        return lower if is_common else written
    modifies_head = word < phrase.head and tokens.deps[word] != "poss"
    if modifies_head and lower in _MADE_DEFINITE:
        is_title = phrase.rank == Rank.PROPER and not opens_sentence(tokens, word)
        if not (is_title and written.istitle()) and tokens.lower[word + 1] not in ("of", "a", "an"):
            return _MADE_DEFINITE[lower]
    entity = tokens.entity_at[word]
    is_proper = (
        entity is not None and entity[2] not in _NUMERIC and not (is_determiner or is_common)
    )
    if opens_sentence(tokens, word) and (written.istitle() or written == "A") and not is_proper:
        written = written.lower()
    is_counted = tokens.deps[word] == "nummod" and tokens.heads[word] == phrase.head
    return f"the {written}" if is_counted and tokens.tags[phrase.head] == "NNS" else written

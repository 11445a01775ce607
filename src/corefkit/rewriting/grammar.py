"""Keeping the English good when a name takes a pronoun's place: its spelling, and the verbs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from corefkit.document import Mention
from corefkit.english.lexicon import DETERMINERS, OPENING_MARKS, PRONOUNS, words
from corefkit.mentions import Form, Mentions, SemanticClass
from corefkit.reading.prose import Prose, escape
from corefkit.reading.speakers import is_role
from corefkit.rewriting.edits import Wording, possessive
from corefkit.rewriting.naming import Naming, Phrase, Rank, short_phrase
from corefkit.syntax.tokens import Tokens

SUBJECTS = ("nsubj", "nsubjpass")
_NOMINATIVES = words("i they")
_CLITICS = {"re": "are", "m": "am", "ve": "have", "ll": "will", "s": "is", "d": "would"}
_SINGULAR = {"are": "is", "am": "is", "were": "was", "have": "has", "do": "does"}
_PLURAL = {"am": "are", "was": "were"}
_INVARIABLE = words("ai ca wo sha can will shall may might must could would should ought did had")
_OPENS_SENTENCE = OPENING_MARKS | words("\" ' : ( [ . ! ? - — * •")
# Said again, "many residents" and "a dog" would be other residents and another dog.
_MADE_DEFINITE = {
    **dict.fromkeys(words("a an some many several most such"), "the"),
    "another": "the other",
    "few": "the few",
}
_NUMERIC = ("CARDINAL", "DATE", "TIME", "ORDINAL")
_DEEPEST_NESTING = 3


class Speller:
    """Writes a naming as it would stand in the middle of another sentence.

    `resolved` has the naming of each pronoun that is sure enough to be spelled out in a name.
    """

    def __init__(self, prose: Prose, mentions: Mentions, resolved: dict[int, Naming]) -> None:
        self._prose, self._mentions, self._resolved = prose, mentions, resolved
        self._tokens, text = mentions.tokens, prose.parsed.text or ""
        self.apostrophe = "’" if text.count("’") > text.count("'") else "'"

    def name(
        self, naming: Naming, with_markup: bool = False, within: tuple[Naming, ...] = ()
    ) -> str | None:
        """The naming with its own pronouns resolved: "Lena's son" for "her son"."""
        if naming.given:
            return escape(naming.given, self._prose.markup) if with_markup else naming.given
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

    def proper_names(self, namings: Sequence[Naming]) -> dict[str, int]:
        """The uses of each proper name. A speaker's role, such as "User", is nobody's name."""
        names = [naming.given for naming in namings]
        names += [
            self._phrase(phrase, False, ())
            for naming in namings
            for phrase in naming.phrases
            if phrase.rank == Rank.PROPER and not self._mentions.is_coordination[phrase.row]
        ]
        return {name: uses for name, uses in Counter(names).items() if name and not is_role(name)}

    def wording(self, naming: Naming, source: Mention | None) -> Wording | None:
        if not (full := self.name(naming, with_markup=True)):
            return None
        if naming.given:
            return Wording(full, full, full, source, bool(naming.is_plural), False)
        best = naming.phrases[0]
        short = self._phrase(short_phrase(self._mentions, naming), True, (naming,)) or full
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
        for word in (*range(phrase.start, phrase.end), *phrase.surname):
            text = (prose.written if with_markup else prose.plain)(word, word + 1)
            inner = self._resolved.get(word)
            # "Brandt and his wife" explains its own pronoun.
            if inner and not any(
                phrase.start <= one.head < word and one.row != phrase.row for one in inner.phrases
            ):
                if not (name := self.name(inner, with_markup, within)):
                    return None
                owner = possessive(name, bool(inner.is_plural), self.apostrophe)
                text = owner if is_possessive(tokens, word) else name
            elif word == phrase.start and text == tokens.words[word] and word not in prose.literals:
                text = self._first_word(phrase)
            pieces += [prose.space_before(word), text]
        return " ".join("".join(pieces).split())

    def _first_word(self, phrase: Phrase) -> str:
        """The first word, without a capital that it owes to its place, and made definite."""
        tokens, word = self._tokens, phrase.start
        written, lower = tokens.words[word], tokens.lower[word]
        opens = written.istitle() and opens_sentence(tokens, word)
        # The tagger takes many a first word for a name, but the rest of the text knows better.
        is_mostly_lower = opens and self._uses[lower] > self._uses[written]
        is_common = phrase.rank == Rank.DESCRIPTION and is_mostly_lower
        is_name = phrase.rank > Rank.DESCRIPTION and word == phrase.head
        # A noun for a person needs an article, unless it serves as a name: "Customer must pay".
        is_person = self._mentions.semantic_class.item(phrase.row) == SemanticClass.PERSON
        is_name |= is_person and word == phrase.head and tokens.tags[word] == "NN"
        if is_name or tokens.tags[word].startswith("NNP"):
            return lower if is_common else written
        if word < phrase.head and tokens.deps[word] != "poss" and lower in _MADE_DEFINITE:
            is_title = phrase.rank == Rank.PROPER and written.istitle() and not opens
            if not is_title and tokens.lower[word + 1] not in ("of", "a", "an"):
                return _MADE_DEFINITE[lower]
        entity = tokens.entity_at[word]
        if opens and (is_common or lower in DETERMINERS or not entity or entity[2] in _NUMERIC):
            written = written.lower()
        is_counted = tokens.child(phrase.head, "nummod") is not None
        return f"the {written}" if is_counted and is_bare_plural(tokens, phrase) else written

    @cached_property
    def _uses(self) -> Counter[str]:
        """How often each spelling stands inside a sentence."""
        tokens = self._tokens
        uses = Counter(tokens.words)
        uses.subtract(tokens.words[start] for start in tokens.sentence_starts)
        return uses


def is_bare_plural(tokens: Tokens, phrase: Phrase) -> bool:
    """As "anglers" and "two men" are, but not "the anglers" and "her two sons"."""
    is_determined = any(
        tokens.tags[word] in ("DT", "PRP$", "POS") or tokens.lower[word] in DETERMINERS
        for word in range(phrase.start, phrase.head)
    )
    return tokens.tags[phrase.head] == "NNS" and not is_determined


def is_introduced(tokens: Tokens, phrase: Phrase) -> bool:
    """Whether a bare noun is particular things, as the object of a deed in the past is.

    "Ada bought apples" goes on with "the apples", but "Ada likes apples" with "apples".
    """
    is_bare = is_bare_plural(tokens, phrase) or (
        tokens.tags[phrase.head] == "NN" and phrase.start == phrase.head
    )
    verb = tokens.heads[phrase.head]
    is_object = tokens.deps[phrase.head] == "dobj" and tokens.tags[verb] == "VBD"
    return is_bare and is_object and phrase.rank == Rank.DESCRIPTION


def is_partitive(tokens: Tokens, pronoun: int) -> bool:
    """As in "few of them", where a name must be definite."""
    if pronoun < 2 or tokens.lower[pronoun - 1] != "of":
        return False
    share = tokens.lower[pronoun - 2]
    is_amount = tokens.tags[pronoun - 2] in ("CD", "JJR", "JJS")
    return is_amount or share in DETERMINERS or share in ("none", "half", "rest", "which", "%")


def opens_sentence(tokens: Tokens, word: int) -> bool:
    """Whether a capital here may be owed to the word's place, even after an emoji or a number."""
    sentence = tokens.sentence
    for before in range(word - 1, -1, -1):
        if sentence[before] != sentence[word] or tokens.words[before] in _OPENS_SENTENCE:
            break
        if tokens.words[before] == "," or any(map(str.isalpha, tokens.words[before])):
            return False
    return True


def is_possessive(tokens: Tokens, pronoun: int) -> bool:
    if tokens.lower[pronoun] == "her":
        following = tokens.words[pronoun + 1 : pronoun + 2]
        has_noun = any(after[0].isalnum() or after in ('"', "“", "$") for after in following)
        return has_noun and (tokens.tags[pronoun] == "PRP$" or tokens.deps[pronoun] == "poss")
    return PRONOUNS[tokens.lower[pronoun]].form == Form.POSSESSIVE


def verb_changes(
    prose: Prose, tokens: Tokens, pronoun: int, is_plural: bool | None
) -> dict[int, str] | None:
    """The new text of each word that changes when a name replaces the pronoun.

    Contractions are expanded, and verbs agree with the name unless its number is unknown. None
    means that no change of verbs would mend the clause.
    """
    new: dict[int, str] = {}
    if expanded := _expanded(prose, tokens, pronoun + 1):
        new[pronoun + 1] = expanded
    clitics = set(new)
    lemma = PRONOUNS[tokens.lower[pronoun]].lemma
    if lemma == "i" or (is_plural is False and lemma in ("you", "they", "these", "those")):
        if tokens.lower[pronoun + 1 : pronoun + 2] in (["all"], ["both"], ["each"], ["guys"]):
            return None
        if _binds_reflexive(tokens, pronoun):
            return None  # "Ines hurt myself" is worse than "I hurt myself".
        for verb in _finite_verbs(tokens, pronoun):
            form = new.get(verb, tokens.lower[verb])
            new[verb] = _PLURAL.get(form, form) if is_plural else _singular(form, tokens.tags[verb])
    changes = {
        word: " " * (word in clitics) + _cased_like(form, tokens.words[word])
        for word, form in new.items()
        if form != tokens.lower[word]
    }
    return changes if all(prose.can_replace(word, word + 1) for word in changes) else None


def _expanded(prose: Prose, tokens: Tokens, word: int) -> str | None:
    """The full form of a clitic, such as "has" for the 's of "she's left"."""
    if word == len(tokens) or prose.space_before(word):
        return None
    clitic = tokens.lower[word].lstrip("'")
    following = (
        at
        for at in range(word + 1, min(word + 5, len(tokens)))
        if tokens.tags[at] != "RB" or tokens.lower[at] == "better"
    )
    verb = next(following, word)
    is_perfect = tokens.tags[verb] in ("VBN", "VBD") or tokens.lower[verb] in ("got", "been")
    if clitic == "d" and (is_perfect or tokens.lower[verb] == "better"):
        return "had"
    if clitic == "s" and is_perfect:
        # "She's written a book" is active, and "it's written in Go" is passive.
        has_object = tokens.child(verb, "dobj") is not None and tokens.deps[word] != "ROOT"
        if has_object or tokens.deps[word] == "aux" or tokens.lower[verb] in ("got", "been"):
            return "has"
    return _CLITICS.get(clitic)


def _finite_verbs(tokens: Tokens, subject: int) -> Iterator[int]:
    """The verbs that agree with the subject: "have" and "want" in "they have left but want it"."""
    if tokens.deps[subject] == "conj" or tokens.child(subject, "conj") is not None:
        return  # "They and Bo are" stays plural.
    is_nominative = tokens.lower[subject] in _NOMINATIVES
    if tokens.deps[subject] not in SUBJECTS:
        if is_nominative and tokens.tags[subject + 1 : subject + 2] == ["VBP"]:
            yield subject + 1
        return
    clauses = [(tokens.heads[subject], True)]
    for verb, must_be_finite in clauses:
        auxiliary = tokens.child(verb, "aux", "auxpass")
        finite = verb if auxiliary is None else auxiliary
        tag = tokens.tags[finite]
        # The tagger takes many a present tense for an infinitive, as it is in "let them go".
        if tag in ("VBP", "VBD") or (tag == "VB" and is_nominative and must_be_finite):
            yield finite
        clauses += [
            (other, must_be_finite and (auxiliary is None or tokens.tags[verb] != "VB"))
            for other in tokens.children[verb]
            if tokens.deps[other] == "conj"
            and tokens.child(other, *SUBJECTS, "expl") is None
            # In "they can come and go", the auxiliary serves both verbs.
            and (auxiliary is None or tokens.tags[other] != "VBP" or tokens.tags[verb] != "VB")
        ]


def _binds_reflexive(tokens: Tokens, subject: int) -> bool:
    lemma, verb = PRONOUNS[tokens.lower[subject]].lemma, tokens.heads[subject]
    return tokens.deps[subject] in SUBJECTS and any(
        (found := PRONOUNS.get(word)) and found.form == Form.REFLEXIVE and found.lemma == lemma
        for word in tokens.lower[subject : tokens.right[verb]]
    )


def _singular(verb: str, tag: str) -> str:
    """The form for a third-person singular subject."""
    if verb in _SINGULAR:
        return _SINGULAR[verb]
    if tag == "VBD" or verb in _INVARIABLE or verb in ("be", "got") or not verb.isalpha():
        return verb
    if verb.endswith(("s", "sh", "ch", "x", "z")) or (verb[-1] == "o" and verb[-2:] != "oo"):
        return verb + "es"
    return verb[:-1] + "ies" if verb[-1] == "y" and verb[-2:-1] not in "aeiou" else verb + "s"


def _cased_like(form: str, written: str) -> str:
    if written.isupper():
        return form.upper()
    return form.capitalize() if written[0].isupper() else form

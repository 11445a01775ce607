"""The hard rules: what one entity can never be both of.

A rule gives marks. A mark says that a mention takes one of some values on a question, such as
"which person is it?" or "what is it in clause 12?". Two entities conflict if they have no value in
common on some question, so a conflict holds however long the path of links between them.
"""

from collections.abc import Iterator

import numpy as np

from corefkit.english.aliases import defined_terms
from corefkit.english.cast import Cast, Person
from corefkit.english.dialogue import Dialogue
from corefkit.english.lexicon import COMPANY_SUFFIXES, column, words
from corefkit.english.speakers import speaker_rows
from corefkit.mentions import Word
from corefkit.mentions.categories import Animacy, Form, Gender, Kind, Number
from corefkit.mentions.language import Constraint, Mark, Values
from corefkit.mentions.table import Mentions
from corefkit.syntax.tokens import Tokens

_FIRST, _SECOND = frozenset([1]), frozenset([2])
_SEVERAL = words("together both each all apart separately")
_MEN = words("father son brother husband uncle nephew grandfather boy gentleman")
_WOMEN = words("mother daughter sister wife aunt niece grandmother girl lady woman")
_WOMENS_TITLES = words("mrs miss")
_SAME_SUBJECT = words("before after by without while when")


@column(np.int32)
def dialogue_turn(mentions: Mentions) -> np.ndarray:
    """The number of the turn of dialogue that it stands in, from 1, or else 0."""
    return np.maximum(mentions.once(Dialogue).turn_of + 1, 0)


def people(mentions: Mentions) -> dict[int, list[Person]]:
    """Whom each name may mean. An alias or a defined term may be anyone's, and is left out."""
    defined = mentions.once(defined_terms)
    return {
        row: meant
        for row, meant in mentions.once(Cast).people_of.items()
        if not meant[0].is_alias and row not in defined
    }


def namesakes(mentions: Mentions) -> Iterator[Mark]:
    # A firm is no one, whomever it is named after.
    yield from _marked(list(people(mentions)), _FIRST)
    yield from _marked(_firms(mentions), _SECOND)
    # Either of two women may be Mrs. Thorne or Miss Thorne, but neither is both.
    questions: dict[tuple[str, ...], int] = {}
    for row, name in mentions.once(Cast).name_of.items():
        if titles := _WOMENS_TITLES.intersection(name.titles):
            yield row, questions.setdefault(name.words, len(questions) + 1), frozenset(titles)


def different_speakers(mentions: Mentions) -> Iterator[Mark]:
    for speaker, rows in mentions.once(speaker_rows).items():
        yield from _marked(rows, frozenset([speaker]))


def genders(mentions: Mentions) -> Iterator[Mark]:
    yield from _marked(_rows(mentions.pronoun == Word.HE), _FIRST)
    yield from _marked(_rows(mentions.pronoun == Word.SHE), _SECOND)
    single = (mentions.number == Number.SINGULAR) & (mentions.kind == Kind.NOMINAL)
    for row in _rows(single & (mentions.animacy == Animacy.ANIMATE)):
        if (word := mentions.head_word[row]) in _MEN or word in _WOMEN:
            yield row, 0, _FIRST if word in _MEN else _SECOND
    for row, people in mentions.once(Cast).people_of.items():
        if len(people) == 1 and people[0].gender:
            yield row, 0, _FIRST if people[0].gender == Gender.MALE else _SECOND


def one_and_several(mentions: Mentions) -> Iterator[Mark]:
    """A "they" that nothing shows to be plural has no mark, so it may be one person or a firm."""
    yield from _marked(list(mentions.once(Cast).people_of), _FIRST)
    yield from _marked(_rows(np.isin(mentions.pronoun, (Word.HE, Word.SHE, Word.I))), _FIRST)
    plural = mentions.number == Number.PLURAL
    counted = mentions.tokens.codes.has_tag("NNS")[mentions.head] | mentions.is_coordination
    several = (plural & counted & ~mentions.is_pronoun) | (mentions.pronoun == Word.WE)
    # The tagger takes a name such as "Ines" for a plural, above all when it stands alone.
    named = set(mentions.once(Cast).people_of).union(*mentions.once(speaker_rows).values())
    yield from _marked([row for row in _rows(several) if row not in named], _SECOND)
    yield from _marked(_plural_theys(mentions), _SECOND)


def gendered_and_not(mentions: Mentions) -> Iterator[Mark]:
    """A "he" or a "she" is not also an "it", a "they" or a firm."""
    yield from _marked([row for row, _, _ in genders(mentions)], _FIRST)
    yield from _marked(_rows(np.isin(mentions.pronoun, (Word.IT, Word.THEY))), _SECOND)
    yield from _marked(_firms(mentions), _SECOND)


def conjuncts(mentions: Mentions) -> Iterator[Mark]:
    tokens = mentions.tokens
    for whole in _rows(mentions.is_coordination & (mentions.number == Number.PLURAL)):
        _, end, word = mentions.found[whole]
        yield whole, whole, _FIRST
        conjunct: int | None = word
        while conjunct is not None and conjunct < end:
            if (row := mentions.row_of_head.get(conjunct, whole)) != whole:
                yield row, whole, _SECOND
            conjunct = tokens.child(conjunct, "conj")


def object_and_subject(mentions: Mentions) -> Iterator[Mark]:
    tokens = mentions.tokens
    is_object = tokens.codes.has_dep("dobj dative")[mentions.head]
    for row in _rows(is_object & (mentions.form == Form.PLAIN) & (mentions.person == 3)):
        subject = _understood_subject(tokens, tokens.heads[mentions.heads[row]])
        other = mentions.row_of_head.get(subject, row)
        if other < row and tokens.child(subject, "conj") is None:
            yield other, row, _FIRST
            yield row, row, _SECOND


def owners(mentions: Mentions) -> Iterator[Mark]:
    """The "my" of "my father" is not the father."""
    tokens = mentions.tokens
    for row in _rows(tokens.codes.has_tag("PRP$")[mentions.head]):
        word = mentions.heads[row]
        owned = mentions.row_of_head.get(tokens.heads[word], row)
        if owned != row and tokens.deps[word] == "poss" and mentions.head_word[owned] != "self":
            yield owned, row, _FIRST
            yield row, row, _SECOND


CONSTRAINTS = (
    Constraint("namesakes", namesakes, "{} and {} are different people"),
    Constraint("speakers", different_speakers, "{} and {} belong to different speakers"),
    Constraint("gender", genders, "{} and {} differ in gender"),
    Constraint(
        "number", one_and_several, "of {} and {}, one is a single person and one is several"
    ),
    Constraint("pronouns", gendered_and_not, 'of {} and {}, only one is a "he" or a "she"'),
    Constraint("conjuncts", conjuncts, "{} and {} are a coordination and its own conjunct"),
    Constraint("objects", object_and_subject, "{} and {} are the subject and object of one clause"),
    Constraint("owners", owners, "of {} and {}, one owns the other"),
)


def _rows(chosen: np.ndarray) -> list[int]:
    return np.flatnonzero(chosen).tolist()


def _marked(rows: list[int], values: Values) -> Iterator[Mark]:
    return ((row, 0, values) for row in rows)


def _firms(mentions: Mentions) -> list[int]:
    rows = _rows(mentions.is_name & (mentions.entity_label == "ORG"))
    return [row for row in rows if mentions.head_word[row].rstrip(".") in COMPANY_SUFFIXES]


def _plural_theys(mentions: Mentions) -> list[int]:
    """Each "they" that acts "together" or the like, or that follows the names of two people."""
    tokens, people_of, found = mentions.tokens, mentions.once(Cast).people_of, []
    sentence = mentions.sentence.tolist()
    for row in _rows(mentions.pronoun == Word.THEY):
        head = mentions.heads[row]
        fellows = tokens.children[tokens.heads[head]] if tokens.deps[head] == "nsubj" else []
        near = [earlier for earlier in range(max(row - 8, 0), row) if earlier in people_of]
        people = {people_of[one][0] for one in near if sentence[row] - sentence[one] == 1}
        if near and sentence[near[-1]] == sentence[row]:
            people.clear()  # As in "Alex said that they would come".
        cues = [tokens.lower[word] for word in (*fellows, *tokens.children[head])]
        if len(people) > 1 or not _SEVERAL.isdisjoint(cues):
            found.append(row)
    return found


def _understood_subject(tokens: Tokens, verb: int) -> int:
    """The subject of a verb, or of the main clause in "Ada washes apples before selling them"."""
    above = tokens.heads[verb]
    subjects = [word for word in tokens.children[verb] if tokens.deps[word] == "nsubj"]
    if subjects:
        # A second subject, or a comma on the way to the verb, is a sign of a wrong parse.
        return subjects[0] if len(subjects) == 1 and verb - tokens.right[subjects[0]] < 4 else -1
    if tokens.deps[verb] == "pcomp" and tokens.lower[above] in _SAME_SUBJECT:
        subject = tokens.child(tokens.heads[above], "nsubj")
        return -1 if subject is None else subject
    return -1

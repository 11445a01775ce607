"""The hard rules of English: what one entity can never be both of."""

from collections.abc import Iterator

import numpy as np

from corefkit.english.aliases import defined_terms, fragments
from corefkit.english.cast import Cast, Person
from corefkit.english.lexicon import words
from corefkit.english.names import firm_rows
from corefkit.english.speakers import label_rows, narrator_rows
from corefkit.mentions import Determiner, Word
from corefkit.mentions.categories import Form, Number, Role, SemanticClass, among
from corefkit.mentions.language import Constraint, Mark, Values
from corefkit.mentions.table import Mentions

_FIRST, _SECOND = frozenset([1]), frozenset([2])
_SEVERAL = words("together both each all apart separately")
_COMPASS = words("north south east west northern southern eastern western central new")
_CONTRASTS = (
    _COMPASS - {"new"},
    words("left right"),
    words("upper lower"),
    words("inner outer"),
    words("front rear"),
    words("former latter"),
    words("first second third fourth fifth"),
)
_RANKS = words("king queen prince princess duke duchess earl count countess baron baroness")
_WOMENS_TITLES = words("mrs miss")


def people(mentions: Mentions) -> dict[int, list[Person]]:
    """Whom each name may mean. An alias or a defined term may be anyone's, and is left out."""
    defined = mentions.once(defined_terms)
    return {
        row: meant
        for row, meant in mentions.once(Cast).people_of.items()
        if not meant[0].is_alias and row not in defined
    }


def namesakes(mentions: Mentions) -> Iterator[Mark]:
    # Either of two women may be Mrs. Thorne or Miss Thorne, but neither is both.
    questions: dict[tuple[str, ...], int] = {}
    for row, name in mentions.once(Cast).name_of.items():
        if titles := _WOMENS_TITLES.intersection(name.titles):
            yield row, questions.setdefault(name.words, len(questions) + 1), frozenset(titles)
    # "The Duke" is no one whom the text calls plain Mr. or Miss.
    for row in _rows(mentions.is_name & (mentions.determiner == Determiner.DEFINITE)):
        if mentions.head_word[row] in _RANKS:
            yield row, -1, _FIRST
    for person in mentions.once(Cast).people:
        if person.titles in ({"mr"}, {"miss"}):
            yield from ((row, -1, _SECOND) for row in person.rows)


def different_speakers(mentions: Mentions) -> Iterator[Mark]:
    for row in _rows(mentions.own_speaker):
        yield row, 0, frozenset([mentions.own_speaker[row]])
        yield row, 1 + int(mentions.speaker_turn[row]), _FIRST
    for row in _rows((mentions.pronoun == Word.YOU) & (mentions.quote_turn == 0)):
        yield row, 1 + int(mentions.speaker_turn[row]), _SECOND


def narrator_and_others(mentions: Mentions) -> Iterator[Mark]:
    """Whoever acts in a story's narration, as a "he" or by name, is not the "I" who tells it."""
    if mentions.quote_turn.any() and (own := mentions.once(narrator_rows)):
        is_told = (mentions.quote_turn == 0) & (mentions.role == Role.SUBJECT)
        yield from _marked(own, _FIRST)
        yield from _marked(_rows(is_told & among(mentions.pronoun, Word.HE, Word.SHE)), _SECOND)
        for person in mentions.once(Cast).people:
            # Once or twice may be a quotation whose marks were missed.
            if is_told[person.rows].mean() > 0.15:
                yield from _marked(person.rows, _SECOND)


def speakers_and_things(mentions: Mentions) -> Iterator[Mark]:
    """The "it" of "SYSTEM: It is booked" is not the system."""
    if labels := label_rows(mentions):
        yield from _marked(labels, _FIRST)
        yield from _marked(_rows(among(mentions.pronoun, Word.IT, Word.THEY)), _SECOND)


def genders(mentions: Mentions) -> Iterator[Mark]:
    certain = mentions.once(Cast).certain_genders
    return ((row, 0, frozenset([certain.item(row)])) for row in _rows(certain))


def one_and_several(mentions: Mentions) -> Iterator[Mark]:
    """A "they" that nothing shows to be plural has no mark, so it may be one person or a firm."""
    yield from _marked(list(mentions.once(Cast).people_of), _FIRST)
    yield from _marked(_rows(among(mentions.pronoun, Word.HE, Word.SHE, Word.I)), _FIRST)
    plural = mentions.number == Number.PLURAL
    counted = mentions.tokens.codes.has_tag("NNS")[mentions.head] | mentions.is_coordination
    several = (plural & counted & ~mentions.is_pronoun) | (mentions.pronoun == Word.WE)
    # The tagger takes a name such as "Ines" for a plural, above all when it stands alone.
    named = set(mentions.once(Cast).people_of).union(_rows(mentions.own_speaker))
    yield from _marked([row for row in _rows(several) if row not in named], _SECOND)
    yield from _marked(_plural_theys(mentions), _SECOND)


def gendered_and_not(mentions: Mentions) -> Iterator[Mark]:
    """A "he" or a "she" is not also an "it", a "they" or a firm."""
    yield from _marked(_rows(mentions.once(Cast).certain_genders), _FIRST)
    yield from _marked(_rows(among(mentions.pronoun, Word.IT, Word.THEY)), _SECOND)
    yield from _marked(mentions.once(firm_rows), _SECOND)


def people_and_things(mentions: Mentions) -> Iterator[Mark]:
    """A man or a woman is no place and no "it". Two pronouns after a name show that it is one."""
    cast = mentions.once(Cast)
    is_place = (cast.classes == SemanticClass.LOCATION) & ~mentions.is_coordination
    # The recogniser takes many a rare surname for a town, so the text must put something there.
    located = {
        mentions.head_word[row]
        for row in _rows(is_place)
        if mentions.tokens.lower[mentions.start[row] - 1] in ("in", "into", "at", "near")
    }
    is_place &= ~mentions.is_name | np.array([word in located for word in mentions.head_word], bool)
    is_person = among(mentions.pronoun, Word.HE, Word.SHE) | (cast.certain_genders > 0)
    for person in cast.people:
        is_person[person.rows] |= abs(person.lean) > 1
    yield from _marked(_rows(is_person), _FIRST)
    yield from _marked(_rows(is_place | (mentions.pronoun == Word.IT)), _SECOND)


def contrasts(mentions: Mentions) -> Iterator[Mark]:
    """The left kidney is not the right, nor Northern Ireland Ireland, nor a party "the other"."""
    tokens, latest = mentions.tokens, dict[str, int]()
    for row in _rows(~mentions.is_pronoun & ~mentions.is_coordination):
        start, _, head = mentions.found[row]
        before, noun = frozenset(tokens.lower[start:head]), mentions.head_lemma[row]
        question = int(mentions.lemma_number[row]) * len(_CONTRASTS)
        if mentions.entity_label[row] in ("GPE", "LOC"):
            yield row, question, frozenset([before & _COMPASS])
        elif before:
            for number, contrast in enumerate(_CONTRASTS):
                if len(chosen := before & contrast) == 1:
                    yield row, question + number, chosen
        if "other" not in before:
            latest[noun] = row
        elif noun in latest:
            yield latest.pop(noun), -row, _FIRST
            yield row, -row, _SECOND


def whole_names(mentions: Mentions) -> Iterator[Mark]:
    """A fragment has a value of its own, and so stays alone."""
    for row, is_fragment in enumerate(mentions.once(fragments).tolist()):
        yield row, 0, frozenset([-row - 1]) if is_fragment else _FIRST


def object_and_subject(mentions: Mentions) -> Iterator[Mark]:
    tokens = mentions.tokens
    is_object = tokens.codes.has_dep("dobj dative")[mentions.head]
    for row in _rows(is_object & (mentions.form == Form.PLAIN) & (mentions.person == 3)):
        subject = mentions.clause_subject.item(row)
        other = mentions.row_of_head.get(subject, row)
        if other < row and tokens.child(subject, "conj") is None:
            yield other, row, _FIRST
            yield row, row, _SECOND


CONSTRAINTS = (
    Constraint("namesakes", namesakes, "{} and {} are different people"),
    Constraint("speakers", different_speakers, "{} and {} belong to different speakers"),
    Constraint(
        "labels", speakers_and_things, 'of {} and {}, one is a speaker and one is "it" or "they"'
    ),
    Constraint("narrator", narrator_and_others, "of {} and {}, only one is the narrator"),
    Constraint("gender", genders, "{} and {} differ in gender"),
    Constraint(
        "number", one_and_several, "of {} and {}, one is a single person and one is several"
    ),
    Constraint("pronouns", gendered_and_not, 'of {} and {}, only one is a "he" or a "she"'),
    Constraint(
        "things", people_and_things, "of {} and {}, one is a person and one a place or a thing"
    ),
    Constraint("contrasts", contrasts, "{} and {} are set against each other"),
    Constraint("fragments", whole_names, "of {} and {}, one is a part of a name or a label"),
    Constraint("objects", object_and_subject, "{} and {} are the subject and object of one clause"),
)


def _rows(chosen: np.ndarray) -> list[int]:
    return chosen.nonzero()[0].tolist()


def _marked(rows: list[int], values: Values) -> Iterator[Mark]:
    return ((row, 0, values) for row in rows)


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

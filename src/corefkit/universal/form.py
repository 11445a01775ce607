"""Columns for what a mention looks like and agrees in, from lemmas, tags and features."""

from collections import defaultdict
from statistics import mode
from typing import NamedTuple

import numpy as np

from corefkit.mentions import (
    Animacy,
    Determiner,
    Form,
    Gender,
    Kind,
    Number,
    Role,
    SemanticClass,
    Word,
)
from corefkit.mentions.table import Columns, Mentions, padded
from corefkit.syntax.tokens import ZERO, Tokens, features_in
from corefkit.universal.detect import NAME_PARTS, path_up

COLUMNS = Columns()
column = COLUMNS.add

_CONTENT_TAGS = ("NOUN", "PROPN", "ADJ", "NUM", "X")
_NUMBERS = {"Sing": Number.SINGULAR, "Plur": Number.PLURAL, "Dual": Number.PLURAL}
_GENDERS = {"Masc": Gender.MALE, "Fem": Gender.FEMALE, "Neut": Gender.NEUTER}
_ANIMACIES = dict.fromkeys(["Hum", "Anim"], Animacy.ANIMATE) | {"Inan": Animacy.INANIMATE}
_SHORTEST_PART = 3
_AGREEMENT = ("Person", "Number", "Gender")
_AGREEMENT_CLASSES = (3, len(Number), len(Gender), 2)
_CLASSES = {
    **dict.fromkeys(["PER", "PRS", "PS"], SemanticClass.PERSON),
    **dict.fromkeys(["ORG", "OG"], SemanticClass.ORGANISATION),
    **dict.fromkeys(["LOC", "GPE", "LC", "PLA"], SemanticClass.LOCATION),
}
"""By the first three letters of an entity's label, in which spaCy's pipelines differ."""


class Head(NamedTuple):
    tag: str
    relation: str
    features: dict[str, str]
    """Those of what it refers to: a possessive's are its owner's, and a zero's are its verb's."""


def heads(mentions: Mentions) -> list[Head]:
    tokens, found = mentions.tokens, []
    for start, end, head in mentions.found:
        if start == end:
            own = tokens.zeros[start, end][1]
            relation = own.relation.partition(":")[0]
            verbs = [head, *(one for one in tokens.children[head] if tokens.tags[one] == "AUX")]
            marked: dict[str, str] = {}
            for verb in verbs if relation == "nsubj" else ():
                marked |= features_in(tokens.morphology[verb])
            marked = {name: marked[name] for name in _AGREEMENT if name in marked}
            found.append(Head("PRON", relation, marked | features_in(own.morphology)))
            continue
        tag, features = tokens.tags[head], features_in(tokens.morphology[head])
        if "Poss" in features:
            owner = {name: features.get(f"{name}[psor]", "") for name in _AGREEMENT}
            owner["Person"] = owner["Person"] or features.get("Person", "")
            tag, features = "PRON" if tag == "DET" else tag, features | owner
        elif (article := tokens.child(head, "det")) is not None:
            features = _agreement_of(tokens, article) | features
        found.append(Head(tag, tokens.deps[head], features))
    return _with_owners(mentions, found)


def _agreement_of(tokens: Tokens, word: int) -> dict[str, str]:
    features = features_in(tokens.morphology[word])
    return {name: features[name] for name in ("Number", "Gender") if name in features}


def _with_owners(mentions: Mentions, found: list[Head]) -> list[Head]:
    """Some treebanks give a possessive no person. It takes that of its usual subject."""
    tokens, own, votes = mentions.tokens, mentions.once(lemmas), defaultdict(list)
    rows = [row for row, one in enumerate(found) if one.features.get("Person") == ""]
    for head in (mentions.heads[row] for row in rows):
        above = list(path_up(tokens, head))
        subjects = (tokens.child(word, "nsubj") for word in above)
        subject = next((one for one in subjects if one is not None and one not in above), None)
        if subject is not None:
            marked = features_in(tokens.morphology[subject])
            votes[own[head]].append((marked.get("Person", "3"), marked.get("Number", "")))
    for row in rows:
        all_votes = votes[own[mentions.heads[row]]]
        speakers = [vote for vote in all_votes if vote[0] != "3"]
        if speakers and 2 * len(speakers) >= len(all_votes):
            owner = dict(zip(("Person", "Number"), mode(speakers), strict=True))
            found[row] = found[row]._replace(features=found[row].features | owner)
    return found


def _values(mentions: Mentions, name: str, codes: dict) -> np.ndarray:
    return np.array([codes.get(one.features.get(name), 0) for one in mentions.once(heads)], int)


def has_type(mentions: Mentions, *types: str) -> np.ndarray:
    listed = (one.features.get("PronType", "").split(",") for one in mentions.once(heads))
    return np.array([not set(types).isdisjoint(own) for own in listed], bool)


def lemmas(mentions: Mentions) -> list[str]:
    """Of each word. Some treebanks have none, and some list a word's morphemes, as `stem+case`."""
    given = zip(mentions.tokens.lemmas, mentions.tokens.lower, strict=True)
    return [lemma.partition("+")[0].lower() or word for lemma, word in given]


@column(bool)
def is_coordination(mentions: Mentions) -> list[bool]:
    """It joins several phrases."""
    conjuncts = mentions.tokens.codes.child("conj")[mentions.head]
    return (
        (mentions.start <= mentions.head) & (mentions.head < conjuncts) & (conjuncts < mentions.end)
    ).tolist()


@column(Kind)
def kind(mentions: Mentions) -> np.ndarray:
    """Pronoun, name or nominal. A zero is a pronoun, and the like of "nobody" is a nominal."""
    tags = np.array([one.tag for one in mentions.once(heads)], object)
    refers = ~has_type(mentions, "Ind", "Neg", "Tot") & ~mentions.is_coordination
    tests = [(tags == "PRON") & refers, tags == "PROPN", tags == "NOUN"]
    return np.select(tests, [Kind.PRONOUN, Kind.NAME, Kind.NOMINAL], Kind.OTHER)


@column(Form)
def form(mentions: Mentions) -> np.ndarray:
    """A pronoun's form: plain, possessive, reflexive or demonstrative."""
    marked = [_values(mentions, name, {"Yes": 1}) > 0 for name in ("Poss", "Reflex")]
    tests = [~mentions.is_pronoun, *marked, has_type(mentions, "Dem")]
    forms = [Form.NONE, Form.POSSESSIVE, Form.REFLEXIVE, Form.DEMONSTRATIVE]
    return np.select(tests, forms, Form.PLAIN)


@column(Word)
def pronoun(mentions: Mentions) -> np.ndarray:
    """Its English gloss: THAT for a relative pronoun, THEY for one that shows no gender."""
    person, many, gender = mentions.person, mentions.number == Number.PLURAL, mentions.gender
    glosses = {
        Word.NONE: ~mentions.is_pronoun,
        Word.WE: (person == 1) & many,
        Word.I: person == 1,
        Word.YOU: person == 2,
        Word.THAT: has_type(mentions, "Rel", "Int"),
        Word.THIS: mentions.form == Form.DEMONSTRATIVE,
        Word.HE: ~many & (gender == Gender.MALE),
        Word.SHE: ~many & (gender == Gender.FEMALE),
        Word.IT: ~many & (gender == Gender.NEUTER),
    }
    return np.select(list(glosses.values()), list(glosses), Word.THEY)


@column(str)
def pronoun_lemma(mentions: Mentions) -> list[str]:
    """A pronoun's lemma. A zero has its gloss, and any other mention "none"."""
    own, glosses = mentions.once(lemmas), mentions.pronoun.tolist()
    return [
        f"{ZERO} {Word(gloss).name.lower()}" if start == end else own[head] if gloss else "none"
        for (start, end, head), gloss in zip(mentions.found, glosses, strict=True)
    ]


@column(Determiner)
def determiner(mentions: Mentions) -> list[Determiner]:
    """By its first dependent that tells, or else by the noun's own ending."""
    tokens = mentions.tokens

    def determiner_of(start: int, end: int, head: int) -> Determiner:
        for word in (*tokens.children[head], head):
            own, dep = features_in(tokens.morphology[word]), tokens.deps[word]
            if not start <= word < end:
                continue
            if word != head and ("Poss" in own or (word < head and own.get("Case") == "Gen")):
                return Determiner.POSSESSIVE
            if dep == "nummod":
                return Determiner.NUMERAL
            if dep == "det" and own.get("PronType") == "Dem":
                return Determiner.DEMONSTRATIVE
            if dep == "det" and own.get("PronType") in ("Tot", "Neg", "Ind"):
                return Determiner.QUANTIFIER
            if dep == "det" or (word == head and "Definite" in own):
                is_definite = own.get("Definite") == "Def"
                return Determiner.DEFINITE if is_definite else Determiner.INDEFINITE
        return Determiner.NONE

    return [determiner_of(*found) for found in mentions.found]


@column(Number)
def number(mentions: Mentions) -> np.ndarray:
    """Singular, plural or unknown. Joined phrases are plural, and a name is else singular."""
    marked = _values(mentions, "Number", _NUMBERS)
    unmarked_name = mentions.is_name & (marked == 0)
    return np.select(
        [mentions.is_coordination, unmarked_name], [Number.PLURAL, Number.SINGULAR], marked
    )


@column(np.int8)
def person(mentions: Mentions) -> np.ndarray:
    """Grammatical person: 1, 2 or 3."""
    return 3 - _values(mentions, "Person", {"1": 2, "2": 1}) * mentions.is_pronoun


@column(Gender)
def gender(mentions: Mentions) -> np.ndarray:
    """Its grammatical gender, if it has just one."""
    marked = _values(mentions, "Gender", _GENDERS) * ~mentions.is_coordination
    return _shared(marked, mentions.surname)


def _shared(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """An unknown value is taken from a mention with the same key, as "Holm" from "Ada Holm"."""
    rows = list(zip(keys.tolist(), values.tolist(), strict=True))
    known = {key: value for key, value in reversed(rows) if key and value}
    return np.array([value or known.get(key, 0) for key, value in rows], int)


@column(SemanticClass)
def semantic_class(mentions: Mentions) -> np.ndarray:
    """A named entity's class, or else person for what is marked as human."""
    named = [_CLASSES.get(label[:3].upper(), 0) for label in mentions.entity_label]
    is_human = (_values(mentions, "Animacy", {"Hum": 1}) > 0) | (mentions.person < 3)
    # A name of several words, with no article, is nearly always a person's.
    tokens = mentions.tokens
    for row, name in enumerate(mentions.once(names)):
        if len(name) > 1 and not mentions.tokens.entities and tokens.child(name[0], "det") is None:
            is_human[row] = True
    is_human |= (mentions.surname != "") & mentions.is_name & (mentions.animacy == Animacy.ANIMATE)
    return _shared(np.where(is_human, SemanticClass.PERSON, named), mentions.surname)


@column(Animacy)
def animacy(mentions: Mentions) -> np.ndarray:
    """As it is marked. Also animate are a name with a gender, and whatever says or thinks."""
    tokens, marked = mentions.tokens, _values(mentions, "Animacy", _ANIMACIES)
    verbs = mentions.governor
    reports = (tokens.codes.child("ccomp")[verbs] >= 0) | tokens.codes.has_dep("parataxis")[verbs]
    is_animate = (reports & (mentions.role == Role.SUBJECT)) | (mentions.person < 3)
    is_animate |= (mentions.surname != "") & np.isin(mentions.gender, (Gender.MALE, Gender.FEMALE))
    own = np.where((marked == 0) & is_animate, Animacy.ANIMATE, marked)
    keys = np.where(mentions.surname != "", mentions.surname, mentions.head_lemma)
    return _shared(own, np.where(mentions.is_pronoun, "", keys))


@column(np.int8)
def agreement_class(mentions: Mentions) -> np.ndarray:
    """Its column in `could_be`, one for each person, number, gender and being animate."""
    is_animate = mentions.animacy == Animacy.ANIMATE
    own = mentions.person - 1, mentions.number, mentions.gender, is_animate.astype(int)
    return np.ravel_multi_index(own, _AGREEMENT_CLASSES)


@column(bool)
def could_be(mentions: Mentions) -> np.ndarray:
    """For each agreement class, whether such a mention could refer to it."""
    person, number, gender, is_animate = np.indices(_AGREEMENT_CLASSES).reshape(4, -1)
    fits = (mentions.person[:, None] == person + 1) & ~has_type(mentions, "Rel", "Int")[:, None]
    may_be_animate = (mentions.animacy == Animacy.ANIMATE) | (mentions.surname != "")
    may_be_animate |= mentions.is_pronoun & (mentions.gender != Gender.NEUTER)
    fits &= may_be_animate[:, None] | (is_animate == 0)
    for own, other in ((mentions.number[:, None], number), (mentions.gender[:, None], gender)):
        fits &= (own == other) | (own * other == 0)
    return fits


@column(str)
def head_word(mentions: Mentions) -> list[str]:
    """The head word in lower case. A zero has none of its own."""
    lower = mentions.tokens.lower
    return [lower[head] if start < end else ZERO for start, end, head in mentions.found]


@column(str)
def head_lemma(mentions: Mentions) -> list[str]:
    """The head's lemma. A personal pronoun has its gloss, since treebanks differ there."""
    own = mentions.once(lemmas)
    return [
        f"{Word(word).name} {number}"
        if word and (head.features.get("Person") or start == end)
        else own[at]
        for (start, end, at), head, word, number in zip(
            mentions.found,
            mentions.once(heads),
            mentions.pronoun.tolist(),
            mentions.number.tolist(),
            strict=True,
        )
    ]


def _strings(mentions: Mentions, ends: list[int]) -> list[str]:
    tokens, own = mentions.tokens, mentions.once(lemmas)
    return [
        " ".join(
            tokens.lower[word] if tokens.tags[word] == "PRON" else own[word]
            for word in range(start, end)
            if word == head or tokens.deps[word] not in ("det", "punct")
        )
        or ZERO
        for (start, _, head), end in zip(mentions.found, ends, strict=True)
    ]


@column(str)
def match_string(mentions: Mentions) -> list[str]:
    """Its lemmas, without determiners and punctuation."""
    return _strings(mentions, mentions.end.tolist())


@column(str)
def core_string(mentions: Mentions) -> list[str]:
    """`match_string` without what follows the head, unless that is part of a name."""
    last = [
        max([head, *name]) for head, name in zip(mentions.heads, mentions.once(names), strict=True)
    ]
    return _strings(mentions, np.minimum(np.array(last, int) + 1, mentions.end).tolist())


def _numbered(mentions: Mentions, rows: list[list[int]], width: int) -> np.ndarray:
    """For each mention's words, numbers that equal lemmas share."""
    own, numbers = mentions.once(lemmas), {"": 0}
    number_of = [numbers.setdefault(lemma, len(numbers)) for lemma in own]
    return padded([[number_of[word] for word in words] for words in rows], width)


def _content(mentions: Mentions) -> list[list[int]]:
    tags = mentions.tokens.tags
    return [
        [word for word in range(start, end) if tags[word] in _CONTENT_TAGS or word == head]
        for start, end, head in mentions.found
    ]


@column(np.int32)
def content_words(mentions: Mentions) -> np.ndarray:
    """Numbers for its first six nouns, adjectives and numerals, then zeros."""
    own = mentions.once(lemmas)
    nouns = {own[head]: head for head in mentions.heads if len(own[head]) >= _SHORTEST_PART}
    rows = []
    for head, words in zip(mentions.heads, mentions.once(_content), strict=True):
        # A compound counts its last part too, if that is a word of the text.
        endings = (own[head][at:] for at in range(3, len(own[head])))
        rows.append([*[nouns[one] for one in endings if one in nouns][:1], *words])
    return _numbered(mentions, rows, 6) * ~mentions.is_pronoun[:, None]


@column(np.int32)
def head_number(mentions: Mentions) -> np.ndarray:
    """The head's number, as in `content_words`, or 0 for a pronoun."""
    return _numbered(mentions, [[head] for head in mentions.heads], 1)[:, 0] * ~mentions.is_pronoun


@column(np.int32)
def modifiers(mentions: Mentions) -> np.ndarray:
    """Numbers for up to four content words that depend on the head, then zeros."""
    above, found = mentions.tokens.heads, zip(mentions.heads, mentions.once(_content), strict=True)
    rows = [[word for word in words if above[word] == head != word] for head, words in found]
    return _numbered(mentions, rows, 4)


def names(mentions: Mentions) -> list[list[int]]:
    """The words of the name that heads each mention, or that follows its head as in "Dr Holm"."""
    found = zip(mentions.found, mentions.is_coordination, strict=True)
    return [[] if joined else _name_in(mentions.tokens, *one) for one, joined in found]


def _name_in(tokens: Tokens, start: int, end: int, head: int) -> list[int]:
    if tokens.tags[head] != "PROPN":
        head = tokens.child(head, "appos", "flat") or head
    parts = [head, *(one for one in tokens.children[head] if tokens.deps[one] in NAME_PARTS)]
    return sorted(parts) if tokens.tags[head] == "PROPN" and start <= head < end else []


def name_span(tokens: Tokens, start: int, end: int, head: int) -> tuple[int, int]:
    """The name within a mention, or all of it if it has none."""
    name = _name_in(tokens, start, end, head) or [start, end - 1]
    return max(name[0], start), min(name[-1] + 1, end)


def _name_lemmas(mentions: Mentions) -> list[list[str]]:
    return [[mentions.once(lemmas)[word] for word in name] for name in mentions.once(names)]


@column(np.int32)
def name_parts(mentions: Mentions) -> np.ndarray:
    """Numbers for up to four words of a name, then zeros."""
    return _numbered(mentions, mentions.once(names), 4)


@column(str)
def surname(mentions: Mentions) -> list[str]:
    """A name's last word."""
    return [name[-1] if name else "" for name in mentions.once(_name_lemmas)]


@column(str)
def first_name(mentions: Mentions) -> list[str]:
    """A name's first word, where another follows it."""
    return [name[0] if len(name) > 1 else "" for name in mentions.once(_name_lemmas)]


@column(str)
def bare_name(mentions: Mentions) -> list[str]:
    """A name's lemmas."""
    return [" ".join(name) for name in mentions.once(_name_lemmas)]


@column(str)
def acronym(mentions: Mentions) -> list[str]:
    """The initials of a name of several words."""
    found = mentions.once(_name_lemmas)
    return ["".join(word[:1] for word in name) if len(name) > 1 else "" for name in found]


@column(str)
def bare_acronym(mentions: Mentions) -> list[str]:
    """The initials of its capitalised words, if it has several."""
    words = mentions.tokens.words
    found = ([one[0] for one in words[start:end] if one.istitle()] for start, end in mentions.spans)
    return ["".join(letters).lower() if len(letters) > 1 else "" for letters in found]


@column(np.int16)
def date(mentions: Mentions) -> np.ndarray:
    """Always zeros, since reading a date takes the names of the months."""
    return np.zeros((len(mentions), 3))

"""Columns that two mentions of one thing agree in: number, person, gender, animacy and class.

A word that no list holds is judged by its ending.
"""

from collections import Counter, defaultdict
from functools import cache
from math import log

import numpy as np

from corefkit.english.form import pronouns
from corefkit.english.lexicon import (
    COMPANY_SUFFIXES,
    FEMALE_NOUNS,
    INDEFINITE_PEOPLE,
    MALE_NOUNS,
    PLURAL_NOUNS,
    TITLES,
    column,
    words,
)
from corefkit.english.names import listed_gender, name_words, parse_name, parsed_names
from corefkit.mentions.categories import Animacy, Gender, Kind, Number, SemanticClass, among
from corefkit.mentions.table import Mentions
from corefkit.wordlists import first_names, noun_supersenses

_CLASS_OF = {
    label: semantic_class
    for semantic_class, labels in {
        SemanticClass.PERSON: "PERSON NORP person",
        SemanticClass.ORGANISATION: "ORG group",
        SemanticClass.LOCATION: "GPE LOC FAC location",
        SemanticClass.TIME: "DATE TIME time",
        SemanticClass.QUANTITY: "MONEY PERCENT QUANTITY quantity possession",
        SemanticClass.ANIMAL: "animal",
        SemanticClass.OBJECT: "PRODUCT WORK_OF_ART artifact body food object plant substance shape",
        SemanticClass.ABSTRACT: "EVENT LAW LANGUAGE act attribute cognition communication event "
        "feeling motive phenomenon process relation state",
    }.items()
    for label in labels.split()
}
# WordNet files these under a sense that running text seldom has.
_USUAL_SENSE = {
    **dict.fromkeys(words("country nation island continent river lake ocean"), "location"),
    **dict.fromkeys(INDEFINITE_PEOPLE | MALE_NOUNS | FEMALE_NOUNS | {"folk"}, "person"),
    **dict.fromkeys(words("animal creature beast"), "animal"),
}
_ANIMACY_OF = np.full(len(SemanticClass), Animacy.INANIMATE)
_ANIMACY_OF[SemanticClass.PERSON] = Animacy.ANIMATE
# Firms and animals are "it", but also "they" or "she".
_EITHER = [SemanticClass.UNKNOWN, SemanticClass.ORGANISATION, SemanticClass.ANIMAL]
_ANIMACY_OF[_EITHER] = Animacy.UNKNOWN
_GENDERED = MALE_NOUNS | FEMALE_NOUNS
_PERSON_ENDINGS = ("ist", "man", "woman", "ian", "ess", "person")
CERTAIN = 5.0
"""The `femininity` of a title or a noun that leaves no doubt, such as "Mrs." or "wife"."""
_SIGN = {Gender.FEMALE: 1, Gender.MALE: -1}


@column(Number)
def number(mentions: Mentions) -> list[Number]:
    """Singular, plural or unknown. Phrases joined by "and" are plural."""
    tokens = mentions.tokens

    def number_of(head: int, label: str) -> Number:
        tag, word = tokens.tags[head], tokens.lower[head]
        if tag == "NNS" or word in PLURAL_NOUNS:
            return Number.PLURAL
        if tag == "NNPS":  # "The United States" is one thing, and "the Rolling Stones" may be.
            return Number.UNKNOWN if label in ("GPE", "ORG") else Number.PLURAL
        if tag in ("NN", "NNP") or word == "one" or label == "DATE":
            return Number.SINGULAR
        if word.isdigit():  # It may count things, or be a year or a label.
            return Number.UNKNOWN
        return Number.PLURAL if tag == "CD" or word in ("both", "many", "few") else Number.UNKNOWN

    def number_of_joined(head: int) -> Number:
        joiner = tokens.child(head, "cc")
        return Number.UNKNOWN if joiner and tokens.lower[joiner] == "or" else Number.PLURAL

    return [
        pronoun.number if pronoun else number_of_joined(head) if joined else number_of(head, label)
        for head, pronoun, joined, label in zip(
            mentions.heads,
            mentions.once(pronouns),
            mentions.is_coordination.tolist(),
            mentions.entity_label.tolist(),
            strict=True,
        )
    ]


@column(np.int8)
def person(mentions: Mentions) -> list[int]:
    """Grammatical person: 1, 2 or 3."""
    return [pronoun.person if pronoun else 3 for pronoun in mentions.once(pronouns)]


@column(str)
def supersense(mentions: Mentions) -> list[str]:
    """A noun's WordNet supersense, such as `artifact`, or the empty string."""
    tags = mentions.tokens.tags
    return [
        _USUAL_SENSE.get(lemma) or noun_supersense(lemma) if tags[head] in ("NN", "NNS") else ""
        for head, lemma in zip(mentions.heads, mentions.head_lemma.tolist(), strict=True)
    ]


@column(SemanticClass)
def semantic_class(mentions: Mentions) -> list[SemanticClass]:
    """Person, organisation, location, time, quantity, animal, object, abstract or unknown."""
    of_name = _classes_of_names(mentions)
    classes = []
    for pronoun, name, label, sense in zip(
        mentions.once(pronouns),
        mentions.once(name_words),
        mentions.entity_label.tolist(),
        mentions.supersense.tolist(),
        strict=True,
    ):
        if pronoun:
            is_person = pronoun.person < 3 or pronoun.gender in (Gender.MALE, Gender.FEMALE)
            classes.append(SemanticClass.PERSON if is_person else SemanticClass.UNKNOWN)
        elif name and not sense:
            classes.append(of_name[name])
        else:
            classes.append(_CLASS_OF.get(sense) or _CLASS_OF.get(label, SemanticClass.UNKNOWN))
    return classes


@column(Animacy)
def animacy(mentions: Mentions) -> np.ndarray:
    """Animate, inanimate or unknown. Organisations and animals may be either."""
    neuter_pronoun = mentions.is_pronoun & (mentions.gender == Gender.NEUTER)
    return np.where(neuter_pronoun, Animacy.INANIMATE, _ANIMACY_OF[mentions.semantic_class])


@column(np.float32)
def femininity(mentions: Mentions) -> np.ndarray:
    """Evidence of gender, like log-odds: positive for a woman, negative for a man."""
    evidence = np.zeros(len(mentions), dtype=np.float32)
    is_person = mentions.semantic_class == SemanticClass.PERSON
    names, by_last_name, lone_names = mentions.once(name_words), defaultdict(list), []
    for row in np.flatnonzero(is_person | mentions.is_name).tolist():
        pronoun, name = mentions.once(pronouns)[row], mentions.once(parsed_names)[row]
        if pronoun:
            evidence[row] = 6 * _SIGN.get(pronoun.gender, 0)
        elif not name.words or (
            mentions.head_lemma[row] in _GENDERED and not mentions.is_name[row]
        ):
            evidence[row] = noun_femininity(mentions.head_lemma[row])
        elif titled := name.gender or parse_name(names[row][:1]).gender:
            evidence[row] = CERTAIN * _SIGN[titled]
        elif (given := name.words[0]) in first_names():
            evidence[row] = 4 * _SIGN.get(listed_gender(given), 0)
        elif is_person[row] and len(given) > 1:
            # A lone unlisted name is often a surname, whose ending tells little.
            weight = 1.0 if len(name.words) > 1 else 0.5 if len(names[row]) == 1 else 0.0
            evidence[row] = weight * name_femininity(given)
        if len(names[row]) == 1 or (len(name.words) == 1 and not evidence[row]):
            lone_names.append(row)
        elif name.words and is_person[row]:
            by_last_name[names[row][-1]].append(evidence[row])
    # "Martin" is a woman in a text that has introduced Clara Martin.
    of_last_name = {name: np.mean(found) for name, found in by_last_name.items()}
    for row in lone_names:
        evidence[row] = of_last_name.get(names[row][-1], evidence[row])
    return evidence


@column(Gender)
def gender(mentions: Mentions) -> np.ndarray:
    """Male, female, neuter, or unknown, as for "the doctor" and "they"."""
    classes = mentions.semantic_class
    is_thing = ~among(classes, SemanticClass.UNKNOWN, SemanticClass.PERSON, SemanticClass.ANIMAL)
    is_person = (classes == SemanticClass.PERSON) & ~mentions.is_coordination
    of_pronoun = [pronoun.gender if pronoun else 0 for pronoun in mentions.once(pronouns)]
    return np.select(
        [
            mentions.kind == Kind.PRONOUN,
            is_thing,
            is_person & (mentions.femininity > 1),
            is_person & (mentions.femininity < -1),
        ],
        [np.array(of_pronoun, dtype=int), Gender.NEUTER, Gender.FEMALE, Gender.MALE],
        Gender.UNKNOWN,
    )


def _classes_of_names(mentions: Mentions) -> dict[tuple[str, ...], SemanticClass]:
    """One class for each name. Entity labels are inconsistent, so a name's mentions vote."""
    votes: dict[tuple[str, ...], Counter[SemanticClass]] = defaultdict(Counter)
    tokens = mentions.tokens
    for name, label, head in zip(
        mentions.once(name_words), mentions.entity_label.tolist(), mentions.heads, strict=True
    ):
        if name:
            tally = votes[name]
            if label in _CLASS_OF:
                tally[_CLASS_OF[label]] += 2
            bare = tokens.child(head, "det") is None
            is_firm = name[-1] in COMPANY_SUFFIXES
            if bare and name[0] in first_names() and len(name) < 4 and not is_firm:
                is_subject = tokens.deps[head] in ("nsubj", "poss")
                tally[SemanticClass.PERSON] += 3 if is_subject and label == "ORG" else 1
            if name[0] in TITLES - {"general", "major"}:
                tally[SemanticClass.PERSON] += 3
    classes = {
        name: tally.most_common(1)[0][0]
        if tally
        else _CLASS_OF.get(noun_supersenses().get(name[-1], ""), SemanticClass.UNKNOWN)
        for name, tally in votes.items()
    }
    # A part of a person's full name names a person, whatever the recogniser took it for.
    for name, found in list(classes.items()):
        if (
            found == SemanticClass.PERSON
            and len(name) > 1
            and (name[0] in first_names() or name[0] in TITLES)
        ):
            classes.update({(part,): found for part in (name[0], name[-1]) if (part,) in classes})
    return classes


def name_femininity(name: str) -> float:
    """The log-odds that an unlisted first name is a woman's, from its ending."""
    female, male = _name_endings()
    odds = 0.0
    for length in (1, 2, 3):
        ending = name[-length:]
        # A longer ending counts for more the more names have it, and else leaves the odds alone.
        prior = 1 / (1 + np.exp(-odds))
        odds = log((female[ending] + 6 * prior) / (male[ending] + 6 * (1 - prior)))
    return odds


def noun_supersense(noun: str) -> str:
    """The supersense of a noun, or of its part after a hyphen, or else the empty string."""
    listed = noun_supersenses().get(noun) or noun_supersenses().get(noun.rpartition("-")[2])
    is_person = noun.endswith(_PERSON_ENDINGS) and not noun.endswith("ness")
    return listed or ("person" if is_person else "")


def noun_femininity(noun: str) -> float:
    """Above 1 for a noun that names women, below -1 for one that names men."""
    if noun in FEMALE_NOUNS or noun in MALE_NOUNS:
        return CERTAIN if noun in FEMALE_NOUNS else -CERTAIN
    if noun.endswith(("woman", "girl", "wife", "maid", "mother", "tress", "eress", "dess", "tess")):
        return 4.0
    if noun.endswith(("man", "boy", "father")) and noun not in ("human", "german", "roman"):
        return -3.0
    return 0.0


@cache
def _name_endings() -> tuple[Counter[str], Counter[str]]:
    def endings(gender: str) -> Counter[str]:
        names = [name for name, listed in first_names().items() if listed == gender]
        return Counter(name[-length:] for name in names for length in (1, 2, 3))

    return endings("female"), endings("male")

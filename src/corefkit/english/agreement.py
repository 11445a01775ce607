"""Columns that two mentions of one thing agree in: number, person, gender, animacy and class."""

from collections import Counter, defaultdict

import numpy as np

from corefkit.english.form import pronouns
from corefkit.english.guess import name_femininity, noun_femininity, noun_supersense
from corefkit.english.lexicon import (
    COMPANY_SUFFIXES,
    FEMALE_NOUNS,
    FEMALE_TITLES,
    INDEFINITE_PEOPLE,
    MALE_NOUNS,
    MALE_TITLES,
    PLURAL_NOUNS,
    TITLES,
    column,
    words,
)
from corefkit.english.name_columns import name_words, personal_names
from corefkit.mentions.categories import Animacy, Gender, Kind, Number, SemanticClass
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
_FEMININITY = {"female": 4.0, "male": -4.0, "either": 0.0}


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
    """A noun's WordNet supersense, such as `artifact`, guessed from its vector if unlisted."""
    vectors, tags = mentions.tokens.vectors, mentions.tokens.tags
    return [
        _USUAL_SENSE.get(lemma) or noun_supersense(lemma, vectors)
        if tags[head] in ("NN", "NNS")
        else ""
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
            classes.append(of_name[tuple(name)])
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
    vectors, evidence = mentions.tokens.vectors, np.zeros(len(mentions), dtype=np.float32)
    names, personal = mentions.once(name_words), mentions.once(personal_names)
    is_person = mentions.semantic_class == SemanticClass.PERSON
    by_last_name: dict[str, list[float]] = defaultdict(list)
    lone_names = []
    for row in np.flatnonzero(is_person | mentions.is_name).tolist():
        pronoun, name = mentions.once(pronouns)[row], names[row]
        if pronoun:
            evidence[row] = {Gender.FEMALE: 6, Gender.MALE: -6}.get(pronoun.gender, 0)
        elif not name or (mentions.head_lemma[row] in _GENDERED and not mentions.is_name[row]):
            evidence[row] = noun_femininity(mentions.head_lemma[row], vectors)
        elif FEMALE_TITLES.intersection(name[:2]) or MALE_TITLES.intersection(name[:2]):
            evidence[row] = 5 if FEMALE_TITLES.intersection(name[:2]) else -5
        elif (given := personal[row][0]) in first_names():
            evidence[row] = _FEMININITY[first_names()[given]]
        elif is_person[row] and len(given) > 1:
            # A lone unlisted name is often a surname, whose ending tells little.
            weight = 1.0 if len(personal[row]) > 1 else 0.5 if len(name) == 1 else 0.0
            evidence[row] = weight * name_femininity(given, vectors)
        if len(name) == 1 or (name and len(personal[row]) == 1 and not evidence[row]):
            lone_names.append(row)
        elif name and is_person[row]:
            by_last_name[name[-1]].append(evidence[row])
    # "Martin" is a woman in a text that has introduced Clara Martin.
    of_last_name = {name: np.mean(found) for name, found in by_last_name.items()}
    for row in lone_names:
        evidence[row] = of_last_name.get(names[row][-1], evidence[row])
    return evidence


@column(Gender)
def gender(mentions: Mentions) -> np.ndarray:
    """Male, female, neuter, or unknown, as for "the doctor" and "they"."""
    classes = mentions.semantic_class
    is_thing = ~np.isin(
        classes, [SemanticClass.UNKNOWN, SemanticClass.PERSON, SemanticClass.ANIMAL]
    )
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
            tally = votes[tuple(name)]
            if label in _CLASS_OF:
                tally[_CLASS_OF[label]] += 2
            bare = tokens.child(head, "det") is None
            is_firm = name[-1] in COMPANY_SUFFIXES
            if bare and name[0] in first_names() and len(name) < 4 and not is_firm:
                is_subject = tokens.deps[head] in ("nsubj", "poss")
                tally[SemanticClass.PERSON] += 3 if is_subject and label == "ORG" else 1
            if name[0] in TITLES - {"st", "saint", "general", "major"}:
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

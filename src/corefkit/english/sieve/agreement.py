"""The filters that every pronoun resolver shares. Each gives its reason for refusing, or None."""

from corefkit.english.sieve.phrases import Phrase
from corefkit.mentions import Form, Gender, Role, SemanticClass

_AGREEING = ("person", "number", "gender", "animacy")
_HE_OR_SHE = (SemanticClass.PERSON, SemanticClass.ANIMAL)


def disagreement(pronoun: Phrase, candidate: Phrase) -> str | None:
    """Why the pronoun cannot stand for the candidate, wherever they are."""
    if candidate.semantic_class == SemanticClass.TIME or candidate.head_word[:1].isdigit():
        return "is a time or a number"
    for attribute in _AGREEING:
        mine, theirs = getattr(pronoun, attribute), getattr(candidate, attribute)
        if mine and theirs and mine != theirs:
            return f"differs in {attribute}"
    is_personal = pronoun.gender in (Gender.MALE, Gender.FEMALE)
    may_be_person = (
        candidate.semantic_class in _HE_OR_SHE or candidate.is_name or candidate.is_pronoun
    )
    if is_personal and not may_be_person:
        return "is not known to be a person"
    return None


def binding_violation(pronoun: Phrase, candidate: Phrase) -> str | None:
    """Why the two cannot corefer where they stand."""
    if pronoun.overlaps(candidate):
        return "contains the pronoun"
    if pronoun.form == Form.REFLEXIVE:
        return None if pronoun.sentence == candidate.sentence else "is outside the sentence"
    if pronoun.form == Form.POSSESSIVE or pronoun.role in (Role.OTHER, Role.POSSESSOR):
        return None
    share_a_verb = pronoun.governor == candidate.governor and candidate.role >= Role.INDIRECT_OBJECT
    if share_a_verb or pronoun.clause_subject == candidate.head:
        return "would need a reflexive"
    return None


def refusal(pronoun: Phrase, candidate: Phrase) -> str | None:
    """Why the candidate cannot be the pronoun's antecedent."""
    return disagreement(pronoun, candidate) or binding_violation(pronoun, candidate)

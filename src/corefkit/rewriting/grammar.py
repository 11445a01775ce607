"""Keeping a clause good English when a name takes a pronoun's place."""

from collections.abc import Iterator

from corefkit.english.lexicon import PRONOUNS, words
from corefkit.mentions import Form
from corefkit.reading.prose import Prose
from corefkit.syntax.tokens import Tokens

_SUBJECTS = ("nsubj", "nsubjpass")
_NOMINATIVES = words("i they")
_CLITICS = {"re": "are", "m": "am", "ve": "have", "ll": "will", "s": "is", "d": "would"}
_SINGULAR = {"are": "is", "am": "is", "were": "was", "have": "has", "do": "does"}
_PLURAL = {"am": "are", "was": "were"}
_INVARIABLE = words("ai ca wo sha can will shall may might must could would should ought did had")
_OPENS_SENTENCE = words("\" “ ‘ ' `` : ( [ . ! ? - — * •")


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
    if tokens.deps[subject] not in _SUBJECTS:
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
            and tokens.child(other, *_SUBJECTS, "expl") is None
            # In "they can come and go", the auxiliary serves both verbs.
            and (auxiliary is None or tokens.tags[other] != "VBP" or tokens.tags[verb] != "VB")
        ]


def _binds_reflexive(tokens: Tokens, subject: int) -> bool:
    lemma, verb = PRONOUNS[tokens.lower[subject]].lemma, tokens.heads[subject]
    return tokens.deps[subject] in _SUBJECTS and any(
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

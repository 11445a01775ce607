"""The phrases that can stand for a chain's entity elsewhere, and which of them is its name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from corefkit.english.aliases import defined_terms
from corefkit.english.cast import Cast
from corefkit.english.detect import phrase_span, trimmed
from corefkit.english.lexicon import (
    COMPANY_SUFFIXES,
    INDEFINITE_PEOPLE,
    NAME_SUFFIXES,
    PARTICLES,
    PRONOUNS,
    TITLES,
    words,
)
from corefkit.english.names import name_span, parse_label, parse_name
from corefkit.mentions import Kind, Mentions, Number, SemanticClass
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import first_names, noun_supersenses

_DESCRIBES = words("appos relcl acl advcl parataxis")
_ASIDE_MARKS = words(", ( [ : ; — – --")
_QUANTIFIERS = words("every each no any either neither what which whatever")
_QUANTIFIED = words("everyone everybody anyone anybody nobody whoever anything everything nothing")
_ABBREVIATED_TITLES = {f"{title}." for title in TITLES}
_LONGEST = 12
_LONGEST_WITH_DETAILS = 7

Voice = tuple[str, int]


class Rank(IntEnum):
    """How well a phrase identifies its entity."""

    DESCRIPTION = 0
    TERM = 1  # A common noun with a capital: "the Supplier", "the Senate".
    PROPER = 2


class Phrase(NamedTuple):
    row: int
    start: int
    end: int
    head: int
    rank: Rank
    surname: tuple[int, ...] = ()
    """The later words that complete it: "Pell" for the "Mr." of "Mr. and Mrs. Pell"."""


@dataclass(eq=False)
class Naming:
    """One way in which a chain's entity is named: "Curie" and "Marie Curie", or "the chemist"."""

    phrases: list[Phrase]
    """Its forms in the text, the best first."""
    given: str | None = None
    """The caller's name for a known entity or a speaker, which comes before any of those."""
    rows: list[int] = field(default_factory=list)
    """The mentions that are so named, in text order."""
    voice: Voice | None = None
    """For "my father", who says it. It means someone else in another's mouth."""
    is_plural: bool | None = False
    """None where a verb may go either way, as with "the United States"."""

    @property
    def rank(self) -> Rank:
        return Rank.PROPER if self.given else self.phrases[0].rank

    @cached_property
    def written_rows(self) -> list[int]:
        """The rows in which a reader sees the name, as is not so in a speaker's "I"."""
        return sorted(phrase.row for phrase in self.phrases)


def namings_of(mentions: Mentions, rows: Sequence[int], known: dict[int, str]) -> list[Naming]:
    """A chain's namings. The first is the entity's name.

    That is the caller's name for it, the fullest form of its commonest proper name, the name of
    the speaker who calls it "I", or its first description, in this order.
    """
    own_pronouns = {mentions.heads[row] for row in rows if mentions.is_pronoun[row]}
    phrases = [
        phrase
        for row in rows
        if (phrase := naming_phrase(mentions, row))
        # "The man with his dog" cannot explain that very "his".
        and own_pronouns.isdisjoint(range(phrase.start, phrase.end))
    ]
    namings = []
    if listed := [row for row in rows if row in known]:
        forms = [phrase for phrase in phrases if phrase.row in known]
        namings.append(Naming(forms, known[listed[0]], listed))
        phrases = [phrase for phrase in phrases if phrase.row not in known]
    namings += _names(mentions, [one for one in phrases if one.rank > Rank.DESCRIPTION])
    says_i = [row for row in rows if mentions.own_speaker[row] and mentions.is_pronoun[row]]
    for speaker, own in groupby(says_i, mentions.own_speaker.__getitem__):
        if any(map(str.isalpha, speaker)):  # A phone number is no name.
            _naming_for_speaker(mentions, namings, speaker).rows += own
    namings += _descriptions(mentions, [one for one in phrases if one.rank == Rank.DESCRIPTION])
    for naming in namings:
        naming.rows = sorted({*naming.rows, *naming.written_rows})
        if naming.phrases and (number := mentions.number[naming.phrases[0].row]) != Number.SINGULAR:
            naming.is_plural = True if number == Number.PLURAL else None
    return namings


def voice_of(mentions: Mentions, row: int) -> Voice:
    """Who says the mention, or in which quotation it stands if that is unknown."""
    voice = mentions.voice[row]
    return voice, 0 if voice else int(mentions.quote_turn[row])


def is_quantified(tokens: Tokens, head: int) -> bool:
    """As "every student", "neither Party" and "anyone" are, which name nobody."""
    return tokens.lower[head] in _QUANTIFIED or any(
        word < head and tokens.lower[word] in _QUANTIFIERS for word in tokens.children[head]
    )


def proper_words(tokens: Tokens, phrase: Phrase) -> list[str]:
    """The words by which two forms of a name are known for one, without titles."""
    found = [
        tokens.lower[word]
        for word in (*range(phrase.start, phrase.end), *phrase.surname)
        if word == phrase.head or tokens.tags[word].startswith("NNP")
    ]
    return [word for word in found if word.rstrip(".") not in TITLES] or found


def naming_phrase(mentions: Mentions, row: int) -> Phrase | None:
    """The mention without a possessive ending, an apposition or a relative clause."""
    if not _names_something(mentions, row):
        return None
    tokens, is_coordination = mentions.tokens, mentions.is_coordination[row]
    start, end, head = mentions.found[row]
    if not is_coordination:
        start, end, head = _without_asides(tokens, *_whole_name(tokens, start, end, head))
    if tokens.lower[start] in ("all", "both") and tokens.tags[start] == "PDT" and start < head:
        start += 1  # "They all ran" must not become "All the guests all ran".
    start, end = trimmed(tokens, start, _without_ending(tokens, end, head), head)
    rank = Rank.TERM if row in mentions.once(defined_terms) else _rank(tokens, start, end, head)
    if rank == Rank.PROPER and not is_coordination:
        start, end = _name_alone(mentions, row, start, end, head)
    elif rank == Rank.DESCRIPTION and not is_coordination:
        end = _without_details(tokens, start, end, head)
    if end - start > _LONGEST or not _is_balanced(tokens.words[start:end]):
        return None
    surname = _shared_surname(tokens, start, end)
    is_bare_title = tokens.text(start, end).lower() in _ABBREVIATED_TITLES and not surname
    return None if is_bare_title else Phrase(row, start, end, head, rank, surname)


def short_phrase(mentions: Mentions, naming: Naming) -> Phrase:
    """A shorter way to say the naming's best phrase, if there is one that means nobody else."""
    tokens, best = mentions.tokens, naming.phrases[0]
    if mentions.is_coordination[best.row] or not tokens.tags[best.head].startswith("NN"):
        return best
    if best.rank == Rank.DESCRIPTION:
        return best._replace(end=best.head + 1)
    is_person, end = _is_person(mentions, best.row), best.end
    suffixes = NAME_SUFFIXES if is_person else COMPANY_SUFFIXES - {"company", "group"}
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
    for one in shorter:
        if len(mentions.once(Cast).named(parse_name(tuple(tokens.words[one.start : one.end])))) < 2:
            return one
    return best._replace(end=end, head=min(best.head, end - 1))


def _names_something(mentions: Mentions, row: int) -> bool:
    """Not so a pronoun, "someone", "every student", "Note:", or "Bo and I" (with no possessive)."""
    tokens, kind = mentions.tokens, mentions.kind.item(row)
    start, end, head = mentions.found[row]
    word = tokens.lower[head]
    if kind == Kind.PRONOUN or word in INDEFINITE_PEOPLE or word == "something":
        return False
    if is_quantified(tokens, head) or tokens.lower[start] in _QUANTIFIERS:
        return False
    if end - start > 1:
        has_pronoun = mentions.is_coordination[row] and "PRP" in tokens.tags[start:end]
        return kind != Kind.OTHER and not has_pronoun
    is_label = tokens.words[end : end + 1] == [":"] and _is_common_noun(word)
    is_function_word = tokens.tags[head] in ("DT", "CD", "UH") and word.isalpha()
    if is_label or is_function_word or not any(map(str.isalnum, word)):
        return False
    # The tagger calls Happy an adjective, even in "Happy sold his bicycle".
    return kind != Kind.OTHER or (tokens.words[head].istitle() and tokens.tags[head][0] != "V")


def _is_common_noun(word: str) -> bool:
    return word in noun_supersenses() and word not in first_names()


def _is_person(mentions: Mentions, row: int) -> bool:
    return mentions.semantic_class.item(row) == SemanticClass.PERSON


def _is_balanced(phrase: list[str]) -> bool:
    """Its brackets and quotation marks are whole pairs, and it starts with no bracket."""
    is_paired = all(phrase.count(one) == phrase.count(other) for one, other in ("()", "[]", "“”"))
    return is_paired and phrase.count('"') % 2 == 0 and phrase[0] not in ("(", ")", "[", "]")


def _whole_name(tokens: Tokens, start: int, end: int, head: int) -> tuple[int, int, int]:
    """A misparse may cut a name at a particle: "Anna van der" | "Berg"."""
    if start and tokens.lower[start - 1] in PARTICLES and tokens.tags[start] == "NNP":
        start = name_span(tokens, 0, end, start)[0]
    if end < len(tokens) and tokens.lower[end - 1] in PARTICLES and tokens.words[end].istitle():
        start, end = name_span(tokens, start, len(tokens), end)
        head = end - 1
    return start, end, head


def _without_asides(tokens: Tokens, start: int, end: int, head: int) -> tuple[int, int, int]:
    apposed = tokens.child(head, "appos")
    named = apposed is not None and head < apposed < end and tokens.tags[apposed] == "NNP"
    if apposed is not None and named and not tokens.tags[head].startswith("NNP"):
        head = apposed  # "My sister, Anna" is best called Anna.
        start = max(start, phrase_span(tokens, head)[0])
    entity = tokens.entity_at[head]
    after_name = entity[1] if entity else head + 1
    cuts = [tokens.left[at] for at in range(head + 1, end) if tokens.deps[at] in _DESCRIBES]
    cuts += [at for at in range(after_name, end) if tokens.words[at] in _ASIDE_MARKS]
    return start, min([end, *(cut for cut in cuts if cut >= after_name)]), head


def _without_ending(tokens: Tokens, end: int, head: int) -> int:
    ending = tokens.tags[end - 1] == "POS" or tokens.lower[end - 1] in ("'", "'s")
    # The ending of "McDonald's" stays, unless the name possesses something.
    entity = tokens.entity_at[head]
    in_name = entity and entity[1] >= end and entity[2] == "ORG" and tokens.deps[head] != "poss"
    return end - 1 if ending and not in_name and end - 1 > head else end


def _without_details(tokens: Tokens, start: int, end: int, head: int) -> int:
    """Where a description ends when it is said again: "a woman | with a bad cough".

    Details that introduce the entity, or that make the phrase long, are told only once. What
    follows "of" mostly says which thing is meant, and so it stays.
    """
    if tokens.lower[start] not in ("a", "an") and end - start <= _LONGEST_WITH_DETAILS:
        return end
    for word in range(head + 1, end):
        is_detail = tokens.deps[word] == "prep" and tokens.lower[word] != "of"
        if is_detail and tokens.tags[word - 1].startswith("NN"):
            return word
    return end


def _rank(tokens: Tokens, start: int, end: int, head: int) -> Rank:
    if not tokens.tags[head].startswith("NNP"):
        is_name = end - start == 1 and tokens.words[head].istitle() and tokens.tags[head][0] != "N"
        return Rank.PROPER if is_name else Rank.DESCRIPTION
    is_noun = tokens.lower[head].removesuffix("s") in noun_supersenses()
    is_term = is_noun and end - start == 2 and tokens.lower[start] in ("the", "this", "that")
    return Rank.TERM if is_term else Rank.PROPER


def _name_alone(mentions: Mentions, row: int, start: int, end: int, head: int) -> tuple[int, int]:
    """A person's name without what describes the person: "Jane" of "my poor Jane"."""
    tokens = mentions.tokens
    # A mention that was cut at a particle has only the surname to tell its class by.
    is_person = _is_person(mentions, row) or start < mentions.found[row].start
    if tokens.tags[head] == "NNPS" or not (is_person or tokens.lower[head] in first_names()):
        return start, _without_place(tokens, end, head)
    first, last = name_span(tokens, start, end, head)
    if last < end and tokens.deps[last] == "prep":
        # "Darcy with grave propriety" and "Ada Lee of Varnel" are cut, but not "Anne of Cleves".
        is_full = len(parse_name(tuple(tokens.words[first:last])).words) > 1
        end = last if is_full or tokens.lower[last] != "of" else end
    # "The Duke of York", "the Mad Hatter" and "Murphy's Law" are names as they stand.
    has_article = tokens.lower[start] == "the" and tokens.words[min(start + 1, head)][0].isupper()
    has_owner = first > start and tokens.tags[first - 1] == "POS"
    is_whole = has_article or (has_owner and _is_common_noun(tokens.lower[first]))
    return (start if is_whole else first), end


def _without_place(tokens: Tokens, end: int, head: int) -> int:
    """Where a name ends: "Varnel Ltd | in Leeds", unless the recogniser takes both for one."""
    entity = tokens.entity_at[head]
    after = entity[1] if entity else head + 1
    return after if after < end and tokens.lower[after] in ("in", "at", "from", "near") else end


def _shared_surname(tokens: Tokens, start: int, end: int) -> tuple[int, ...]:
    pair = [word.rstrip(".") for word in tokens.lower[start : end + 2]]
    if len(pair) != 3 or pair[1] not in ("and", "&") or not {pair[0], pair[2]} <= TITLES:
        return ()
    _, last = name_span(tokens, end + 1, len(tokens), end + 1)
    return (last - 1,) if last > end + 2 else ()


def _descriptions(mentions: Mentions, phrases: list[Phrase]) -> list[Naming]:
    """The descriptions, grouped where they have the same words."""
    tokens, groups = mentions.tokens, dict[tuple[str, Voice | None], Naming]()

    def lacks_article(phrase: Phrase) -> bool:
        """A heading's "Stream" is no good in a sentence, if the text also has "the stream"."""
        return tokens.tags[phrase.head] == "NN" and tokens.child(phrase.head, "det", "poss") is None

    for phrase in phrases:
        said = (PRONOUNS.get(word) for word in tokens.lower[phrase.start : phrase.end])
        is_personal = any(one and one.person < 3 and one.lemma != "'s" for one in said)
        voice = voice_of(mentions, phrase.row) if is_personal else None
        key = mentions.core_string[phrase.row], voice
        groups.setdefault(key, Naming([], voice=voice)).phrases.append(phrase)
    for naming in groups.values():
        naming.phrases.sort(key=lacks_article)
    return list(groups.values())


def _names(mentions: Mentions, phrases: list[Phrase]) -> list[Naming]:
    """The names, grouped where one's words are among another's. The commonest comes first."""
    tokens = mentions.tokens
    uses = Counter(word for phrase in phrases for word in proper_words(tokens, phrase))

    def merit(phrase: Phrase) -> tuple[int, ...]:
        commonest = max(uses[word] for word in proper_words(tokens, phrase))
        is_shouted = tokens.text(phrase.start, phrase.end).isupper()
        # A modifier has lost its article: "Senate rules", but "the Senate".
        stands_alone = tokens.deps[phrase.head] not in ("compound", "nmod")
        # Otherwise the first is best: "Norvale Shipping" comes before "Norvale", but a compound
        # such as "Norvale Hall" after it.
        return commonest, not is_shouted, _fullness(mentions, phrase), stands_alone, -phrase.row

    groups: dict[frozenset[str], Naming] = {}
    for phrase in sorted(phrases, key=merit, reverse=True):
        name = frozenset(proper_words(tokens, phrase))
        group = next((best for best in groups if name <= best or best <= name), name)
        groups.setdefault(group, Naming([])).phrases.append(phrase)
    return sorted(groups.values(), key=attrgetter("rank"), reverse=True)


def _fullness(mentions: Mentions, phrase: Phrase) -> int:
    """Best is "Jane Bennet" or "Varnel Ltd", then "Miss Jane Bennet", "Miss Bennet" and "Jane"."""
    tokens = mentions.tokens
    written = tuple(tokens.words[phrase.start : phrase.end])
    if tokens.lower[phrase.end - 1].rstrip(".") in COMPANY_SUFFIXES:
        return 4
    if phrase.row not in mentions.once(Cast).people_of:
        return 0
    name = parse_name(written).words
    if len(name) < 2:
        return min(len(written), 2)
    return 4 if name[0].startswith(written[0].lower().replace(".", "")) else 3


def _naming_for_speaker(mentions: Mentions, namings: list[Naming], speaker: str) -> Naming:
    """The naming that shares a word with the speaker's label, or else a new one."""
    tokens, label = mentions.tokens, set(parse_label(speaker).words)
    for naming in namings:
        best = next(iter(naming.phrases), None)
        written = tuple(tokens.words[best.start : best.end]) if best else ()
        name = set((parse_label(naming.given) if naming.given else parse_name(written)).words)
        if naming.given == speaker or label & name:
            # The label is better than a part of it, and than the back-to-front "Ruiz, Ana".
            if not naming.given and speaker.istitle() and (name < label or "," in written):
                naming.given = speaker
            return naming
    namings.append(Naming([], speaker))
    return namings[-1]

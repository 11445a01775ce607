"""The names and descriptions of a chain, and which of them is the entity's name."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from corefkit.english.cast import Cast
from corefkit.english.lexicon import COMPANY_SUFFIXES, PRONOUNS
from corefkit.english.names import parse_name
from corefkit.mentions import Mentions, SemanticClass
from corefkit.rewriting.phrases import Phrase, Rank, is_plural, naming_phrase, proper_words
from corefkit.syntax.tokens import Tokens

Voice = tuple[str, int]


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

    @property
    def rank(self) -> Rank:
        return Rank.PROPER if self.given else self.phrases[0].rank

    @cached_property
    def written_rows(self) -> list[int]:
        """The rows in which a reader sees the name, as is not so in a speaker's "I"."""
        return sorted(phrase.row for phrase in self.phrases)

    def is_plural(self, mentions: Mentions) -> bool | None:
        return is_plural(mentions, self.phrases[0]) if self.phrases else False


def voice_of(mentions: Mentions, row: int) -> Voice:
    """Who says the mention, or in which quotation it stands if that is unknown."""
    voice = mentions.voice[row]
    return voice, 0 if voice else int(mentions.quote_turn[row])


def given_speaker(mentions: Mentions, row: int) -> str | None:
    """For an "I" outside quotations, the name that the caller or the transcript gives."""
    speakers = mentions.tokens.speakers
    is_own = speakers and mentions.head_lemma[row] == "i" and not mentions.quote_turn[row]
    return speakers[mentions.heads[row]] if speakers and is_own else None


def namings_of(mentions: Mentions, rows: Sequence[int], known: dict[int, str]) -> list[Naming]:
    """A chain's namings. The first is the entity's name.

    That is the caller's name for it, the fullest form of its commonest proper name, the name of
    the speaker who calls it "I", or its first description, in this order.
    """
    tokens, own_pronouns = (
        mentions.tokens,
        {mentions.heads[r] for r in rows if mentions.is_pronoun[r]},
    )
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
    namings += _proper_namings(mentions, [one for one in phrases if one.rank > Rank.DESCRIPTION])
    for row in rows if tokens.speakers else ():
        if speaker := given_speaker(mentions, row):
            _naming_for_speaker(tokens, namings, speaker).rows.append(row)
    descriptions: dict[tuple[str, Voice | None], Naming] = {}
    for phrase in phrases:
        if phrase.rank == Rank.DESCRIPTION:
            said = (PRONOUNS.get(word) for word in tokens.lower[phrase.start : phrase.end])
            is_personal = any(one and one.person < 3 and one.lemma != "'s" for one in said)
            voice = voice_of(mentions, phrase.row) if is_personal else None
            key = mentions.core_string[phrase.row], voice
            descriptions.setdefault(key, Naming([], voice=voice)).phrases.append(phrase)
    for naming in descriptions.values():
        naming.phrases.sort(key=lambda phrase: _lacks_article(tokens, phrase))
    namings += descriptions.values()
    for naming in namings:
        naming.rows = sorted({*naming.rows, *(phrase.row for phrase in naming.phrases)})
    return namings


def _lacks_article(tokens: Tokens, phrase: Phrase) -> bool:
    """A heading's "Stream" is no good in a sentence, if the text also has "the stream"."""
    return tokens.tags[phrase.head] == "NN" and tokens.child(phrase.head, "det", "poss") is None


def _proper_namings(mentions: Mentions, phrases: list[Phrase]) -> list[Naming]:
    """The names, grouped where one's words are among another's."""
    tokens = mentions.tokens
    compounds = _compounds(mentions, phrases)
    names = [phrase for phrase in phrases if phrase not in compounds]
    groups: list[tuple[frozenset[str], Naming]] = []
    group_of: dict[frozenset[str], Naming] = {}
    for phrase in [*sorted(names, key=_merit(mentions, names), reverse=True), *sorted(compounds)]:
        name = frozenset(proper_words(tokens, phrase))
        if name not in group_of:
            fitting = (naming for best, naming in groups if name <= best or best <= name)
            if phrase in compounds or (naming := next(fitting, None)) is None:
                groups.append((name, naming := Naming([])))
            group_of[name] = naming
        group_of[name].phrases.append(phrase)
    return sorted((naming for _, naming in groups), key=attrgetter("rank"), reverse=True)


def _compounds(mentions: Mentions, phrases: list[Phrase]) -> set[Phrase]:
    """The names that only build on another: "Quillo APIs", in a chain that is mostly "Quillo".

    A full name is told from those by coming first, as "Norvale Shipping" does before "Norvale",
    by a company's suffix, or by being one of the names of the chain's person.
    """
    if len(phrases) < 2:
        return set()
    tokens, people_of = mentions.tokens, mentions.once(Cast).people_of
    people = Counter(person for phrase in phrases for person in people_of.get(phrase.row, ()))
    person = max(people, key=people.__getitem__, default=None)
    names = [tuple(proper_words(tokens, phrase)) for phrase in phrases]
    uses, is_compound = Counter(names), dict[tuple[str, ...], bool]()
    for phrase, name in zip(phrases, names, strict=True):
        if name not in is_compound:
            is_full = name[-1].rstrip(".") in COMPANY_SUFFIXES or person in people_of.get(
                phrase.row, ()
            )
            is_compound[name] = not is_full and any(
                uses[earlier] > uses[name] and set(earlier) < set(name) for earlier in is_compound
            )
    return {phrase for phrase, name in zip(phrases, names, strict=True) if is_compound[name]}


def _merit(mentions: Mentions, phrases: list[Phrase]) -> Callable[[Phrase], tuple[int, ...]]:
    """A key that puts the fullest form of the commonest name highest."""
    tokens = mentions.tokens
    uses = Counter(word for phrase in phrases for word in proper_words(tokens, phrase))
    forms = Counter(tokens.text(one.start, one.end).lower() for one in phrases)

    def merit(phrase: Phrase) -> tuple[int, ...]:
        form = tokens.text(phrase.start, phrase.end)
        commonest = max(uses[word] for word in proper_words(tokens, phrase))
        # A modifier has lost its article: "Senate rules", but "the Senate".
        stands_alone = tokens.deps[phrase.head] not in ("compound", "nmod")
        fullness = _fullness(mentions, phrase)
        return commonest, not form.isupper(), fullness, stands_alone, forms[form.lower()]

    return merit


def _fullness(mentions: Mentions, phrase: Phrase) -> int:
    """How many proper words it has, or none if it holds more than a name.

    For a person, "Jane Bennet" is better than "Miss Jane Bennet", and that than "Miss Bennet".
    """
    tokens = mentions.tokens
    start = phrase.start + (tokens.lower[phrase.start] == "the")
    proper = sum(tag.startswith("NNP") for tag in tokens.tags[start : phrase.end])
    entity = tokens.entity_at[phrase.head]
    if (
        not (entity and entity[0] <= start and phrase.end <= entity[1])
        and proper < phrase.end - start
    ):
        return 0
    if mentions.semantic_class.item(phrase.row) != SemanticClass.PERSON:
        return min(proper, 3)
    name = parse_name(tuple(tokens.words[start : phrase.end])).words
    if len(name) < 2:
        return min(proper, 2)
    return 4 if name[0].startswith(tokens.lower[start].replace(".", "")) else 3


def _naming_for_speaker(tokens: Tokens, namings: list[Naming], speaker: str) -> Naming:
    label = set(speaker.lower().replace("_", " ").split())
    for naming in namings:
        names = {word for phrase in naming.phrases[:1] for word in proper_words(tokens, phrase)}
        if naming.given == speaker or label & {*names, *(naming.given or "").lower().split()}:
            if not naming.given and speaker.istitle() and _is_garbled(tokens, naming, label):
                naming.given = speaker
            return naming
    namings.append(Naming([], speaker))
    return namings[-1]


def _is_garbled(tokens: Tokens, naming: Naming, label: set[str]) -> bool:
    """The text has only a part of the speaker's name, or has it back to front: "Ruiz, Ana"."""
    best = naming.phrases[0]
    written = set(tokens.lower[best.start : best.end])
    return written < label or written - {","} == label != written

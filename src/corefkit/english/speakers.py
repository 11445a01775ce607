"""Who "I" and "you" are: the speakers that come with a document, its narrator, and who is quoted.

A conversation is a hidden Markov model whose state is a speaker with an addressee. Speech tags,
vocatives and the narration are the evidence, and the usual step from one turn to the next is that
the two change places. The forward-backward algorithm gives each turn's probabilities.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corefkit.english.cast import Cast, Person
from corefkit.english.dialogue import NOBODY, UNLISTED, Dialogue, Opening, Turn
from corefkit.english.lexicon import EPITHETS, column
from corefkit.mentions import Determiner, Word
from corefkit.mentions.arcs import Arc, link_between
from corefkit.mentions.categories import Animacy, Gender, Number, among
from corefkit.mentions.table import Found, Mentions
from corefkit.syntax.tokens import Tokens

_WORD = re.compile(r"[^\W_]+")
_WORDS_PER_NARRATOR = 300
_LONGEST_LABEL = 8


class Step(NamedTuple):
    """How probable each change is, after a turn in which A spoke to B."""

    reply: float  # B speaks to A.
    same: float  # A speaks to B again.
    b_to_other: float
    a_to_other: float
    other_to_a: float
    other_to_b: float
    afresh: float


STEPS = {
    Opening.NOTHING: Step(0.8, 0.015, 0.05, 0.005, 0.09, 0.02, 0.02),
    Opening.SPEECH_TAG: Step(0.4, 0.45, 0.03, 0.01, 0.06, 0.02, 0.03),
    Opening.NARRATION: Step(0.3, 0.25, 0.06, 0.06, 0.09, 0.06, 0.18),
}

# What each piece of evidence multiplies a candidate's odds by. The first of a pair is for a name,
# and the second for a pronoun or a description, whose entity is less certain.
_TAGGED = 2000, 6
_TAGGED_BY_DESCRIPTION = 2000, 20
_ACTING = 8, 3
_ADDRESSED = 30, 3
_SPEAKS_OF_SELF = 0.05
_HEARS_OF_SELF = 0.15
_WRONG_GENDER = 0.01

# How much a mention shows that someone is there, where a subject in the narration counts 1.
_PRESENT_AS_TAG, _PRESENT_AS_VOCATIVE, _PRESENT_OTHERWISE = 3, 2, 0.3
_STRANGERS = 0.04
_REACH = 250
"""In words: how fast presence fades, and how much narration ends a conversation."""
_LONGEST_CONVERSATION = 120
_MOST_PEOPLE = 11
_LEAST_PROBABILITY = 0.5


class Guess(NamedTuple):
    entity: int
    probability: float


class AttributedTurn(NamedTuple):
    turn: Turn
    speaker: Guess
    addressee: Guess


def speaker_labels(tokens: Tokens) -> list[Found]:
    """The sentences that only name their own speaker, as the "Ines" of "Ines: Hello" does."""
    speakers = tokens.speakers or []
    return [
        Found(start, end, tokens.head_of(start, end))
        for start, end in (tokens.sentence_spans if speakers else ())
        if 0 < end - start <= _LONGEST_LABEL
        and (label := set(_WORD.findall(tokens.text(start, end).casefold())))
        and label.issubset(_WORD.findall((speakers[start] or "").casefold()))
    ]


@column(str)
def own_speaker(mentions: Mentions) -> list[str]:
    """For a speaker's label, or an "I" that they do not quote, the speaker's name as given."""
    speakers = mentions.tokens.speakers
    own = (mentions.pronoun == Word.I) & (mentions.quote_turn == 0)
    own[label_rows(mentions)] = True
    return [
        (speakers[head] or "") if speakers and is_own else ""
        for head, is_own in zip(mentions.heads, own.tolist(), strict=True)
    ]


@column(str)
def voice(mentions: Mentions) -> np.ndarray:
    """The name or word for who says it: by the quotation that it is in, or else by the file."""
    quoted = np.array([*mentions.tokens.lower, ""], dtype=object)[mentions.quoted_speaker]
    return np.where(mentions.quote_turn > 0, quoted, mentions.speaker)


@column(str)
def named_voice(mentions: Mentions) -> list[str]:
    """The `voice` that it names, if it is a speaker's name or the subject of a "she said"."""
    quoted = set(mentions.voice[mentions.quote_turn > 0].tolist())
    voices = [word if word in quoted else "" for word in mentions.head_word]
    for label, person in mentions.once(Cast).speakers.items():
        for row in person.rows:
            voices[row] = label.lower()
    return voices


@column(bool)
def is_vocative(mentions: Mentions) -> np.ndarray:
    """It addresses someone, as in "Come in, Ada" and "No, my dear sir"."""
    tokens = mentions.tokens
    bare = among(mentions.determiner, Determiner.NONE, Determiner.POSSESSIVE)
    is_argument = tokens.codes.has_dep("nsubj pobj dobj conj")[mentions.head]
    found = bare & ~is_argument & (mentions.animacy == Animacy.ANIMATE) & ~mentions.is_pronoun
    # In speech the parser often takes a name that is set off for an argument.
    named = list(mentions.once(Cast).people_of)
    found[named] |= mentions.quote_turn[named] > 0
    for row in np.flatnonzero(found).tolist():
        found[row] = _is_set_off(tokens, *mentions.found[row])
    return found


@column(str)
def participant(mentions: Mentions) -> list[str]:
    """For "I", "we" and "you", the pronoun with its `voice`. Otherwise the empty string."""
    parts = zip(mentions.person.tolist(), mentions.head_lemma, mentions.voice, strict=True)
    return [f"{lemma} {who}" if person < 3 else "" for person, lemma, who in parts]


@column(np.int32)
def identity(mentions: Mentions) -> np.ndarray:
    """Numbers for the two voices that it may refer to, or zeros.

    "You" is who spoke last or who speaks next. "I" and a speaker's name have one voice twice.
    """
    numbers = {"": 0}
    own, named = (
        np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int32)
        for names in (mentions.voice, mentions.named_voice)
    )
    if len(numbers) == 1:  # Nobody speaks.
        return np.zeros((len(mentions), 2), dtype=np.int32)
    spoken = np.flatnonzero(own)
    changes = np.diff(own[spoken], prepend=0) != 0
    turn, voices = np.cumsum(changes), np.concatenate([[0], own[spoken][changes], [0]])
    hearers = np.zeros((len(mentions), 2), dtype=np.int32)
    hearers[spoken] = np.column_stack([voices[turn - 1], voices[turn + 1]])
    itself = np.where(mentions.person == 1, own, named)
    addressed = (mentions.person == 2) | (mentions.is_vocative & (named == 0))
    return np.where(addressed[:, None], hearers, itself[:, None])


def label_rows(mentions: Mentions) -> list[int]:
    spans = (label[:2] for label in speaker_labels(mentions.tokens))
    return [mentions.row_of_span[span] for span in spans if span in mentions.row_of_span]


def speaker_links(mentions: Mentions) -> Iterator[Arc]:
    """Join each given speaker's "I" and labels to each other, and to the speaker's name."""
    rows_of, people = defaultdict(list), mentions.once(Cast).speakers
    for row in np.flatnonzero(mentions.own_speaker).tolist():
        rows_of[mentions.own_speaker[row]].append(row)
    for name, rows in rows_of.items():
        for earlier, row in pairwise(rows):
            yield Arc(row, earlier, 0.99, f"both stand for the speaker {name}")
        if name in people:
            yield link_between(rows[0], people[name].rows[0], 0.95, f"it names the speaker {name}")
    yield from narrator_links(mentions)


def narrator_rows(mentions: Mentions) -> list[int]:
    """Each "I" outside quotations, if so many stand there that the text is in the first person."""
    narrated = (mentions.quote_turn == 0) & (mentions.speaker == "")
    rows = np.flatnonzero(narrated & (mentions.pronoun == Word.I))
    narration = len(mentions.tokens) * narrated.sum() / max(len(mentions), 1)
    return rows.tolist() if len(rows) * _WORDS_PER_NARRATOR > narration else []


def narrator_links(mentions: Mentions) -> Iterator[Arc]:
    """Join the narrator's "I"s, and join them to the name by which others address the narrator."""
    rows = mentions.once(narrator_rows)
    for earlier, row in pairwise(rows):
        yield Arc(row, earlier, 0.97, "the narrator says both")
    if rows and (person := _narrator(mentions, set(rows))):
        yield link_between(rows[0], person.rows[0], 0.9, "others address the narrator by this name")


def _narrator(mentions: Mentions, own: set[int]) -> Person | None:
    """Who is addressed next to the narrator's own turns, and hardly named in the narration."""
    dialogue, people_of = mentions.once(Dialogue), mentions.once(Cast).people_of
    turns, votes = dialogue.turns, Counter[Person]()
    for row in sorted(people_of):
        if (at := dialogue.turn_of[row]) < 0 or not mentions.is_vocative[row]:
            continue
        if turns[at].speaker in own:
            votes[people_of[row][0]] -= 2
        elif any(turn.speaker in own for turn in turns[max(at - 1, 0) : at + 2]):
            votes[people_of[row][0]] += 1
    for person, count in votes.most_common():
        narrated = (mentions.quote_turn[person.rows] == 0).mean()
        # An exclamation such as "Bien!" has its capital only for opening a sentence.
        before = (mentions.tokens.words[start - 1] for start in mentions.start[person.rows])
        is_name = person.likely_gender or any(word == "," or word.isalpha() for word in before)
        if count > len(turns) / 200 and narrated <= 0.15 and is_name:
            return person
    return None


def _is_set_off(tokens: Tokens, start: int, end: int, head: int) -> bool:
    """Whether punctuation stands on both sides of a phrase that describes no noun before it."""
    while start and tokens.lower[start - 1] in ("my", *EPITHETS):
        start -= 1
    before = tokens.words[start - 1] if start else "."
    after = tokens.words[end] if end < len(tokens) else "."
    opens = not before[-1].isalnum() or tokens.deps[start - 1] in ("intj", "cc")
    apposed = tokens.deps[head] == "appos" and tokens.tags[tokens.heads[head]].startswith("NN")
    apposed = apposed and tokens.heads[head] >= start - 3 and before == "," == after
    return opens and not after[0].isalnum() and after not in ("'s", "’s", "-") and not apposed


def speech_links(mentions: Mentions, entity: Sequence[int]) -> Iterator[Arc]:
    """The links that follow from who speaks each turn, given each row's entity so far."""
    pronoun, named = mentions.pronoun.tolist(), mentions.once(Cast).people_of
    anchors = _anchors(mentions, entity)

    def nearest(chosen: int, row: int) -> int:
        return anchors[chosen][max(bisect_left(anchors[chosen], row) - 1, 0)]

    for turn, speaker, addressee in attribute(mentions, entity):
        own, heard = (
            [row for row in turn.rows if pronoun[row] == one] for one in (Word.I, Word.YOU)
        )
        for earlier, row in (*pairwise(own), *pairwise(heard)):
            yield Arc(row, earlier, 0.95, "one speaker says both in one turn")
        sure = speaker.entity != NOBODY and speaker.probability >= _LEAST_PROBABILITY
        tag = turn.speaker
        if sure and tag >= 0 and tag not in named and tag != nearest(speaker.entity, tag):
            reason = "by the names and the turns around the quotation, this is who speaks"
            yield link_between(tag, nearest(speaker.entity, tag), speaker.probability, reason)
        if own and tag >= 0:
            yield link_between(own[0], tag, 0.95, "the words beside the quotation say who speaks")
        elif own and sure:
            reason = "by the order of turns and the narration, this is who speaks"
            yield link_between(own[0], nearest(speaker.entity, own[0]), speaker.probability, reason)
        if heard and addressee.entity != NOBODY and addressee.probability >= _LEAST_PROBABILITY:
            hearer = nearest(addressee.entity, heard[0])
            yield link_between(heard[0], hearer, addressee.probability, "this is who is spoken to")


def _anchors(mentions: Mentions, entity: Sequence[int]) -> dict[int, list[int]]:
    """For each entity, the rows that show most surely who it is: its names, if it has any."""
    certain = {*mentions.once(Cast).people_of, *mentions.once(narrator_rows)}
    identified = {entity[row] for row in certain}
    anchors = defaultdict(list)
    for row, owner in enumerate(entity):
        if row in certain or owner not in identified:
            anchors[owner].append(row)
    return anchors


def attribute(mentions: Mentions, entity: Sequence[int]) -> Iterator[AttributedTurn]:
    """Each turn's likeliest speaker and addressee, given each row's entity so far."""
    turns = mentions.once(Dialogue).turns
    scene = _Scene(mentions, entity)
    first = 0
    for at in range(1, len(turns) + 1):
        ends = at == len(turns) or turns[at].start - turns[at - 1].end > _REACH
        if ends or at - first >= _LONGEST_CONVERSATION:
            yield from scene.attribute(turns[first:at])
            first = at


class _Scene:
    def __init__(self, mentions: Mentions, entity: Sequence[int]) -> None:
        self._mentions, self._entity = mentions, entity
        self._named = mentions.once(Cast).people_of
        self._vocatives = set(
            np.flatnonzero(mentions.is_vocative & (mentions.quote_turn > 0)).tolist()
        )
        self._narrator = set(mentions.once(narrator_rows))
        self._gender: list[int] = mentions.gender.tolist()
        self._pronoun: list[int] = mentions.pronoun.tolist()
        self._weight = self._presence()
        self._genders = mentions.once(Cast).genders(entity)

    def attribute(self, turns: list[Turn]) -> Iterator[AttributedTurn]:
        people, presence = self._people(turns)
        place = {entity: at for at, entity in enumerate(people)}
        genders = np.append(Gender.UNKNOWN, self._genders[people[1:]])
        fits = {
            gender: np.where(among(genders, Gender.UNKNOWN, gender), 1, _WRONG_GENDER)
            for gender in (Gender.MALE.value, Gender.FEMALE.value)
        }
        speaks, hears = np.ones((2, len(turns), len(people)))
        for at, turn in enumerate(turns):
            self._weigh(turn, place, fits, speaks[at], hears[at])
        evidence = speaks[:, :, None] * hears[:, None, :]
        # No one addresses themselves, but two strangers may talk.
        evidence[:, range(1, len(people)), range(1, len(people))] = 0
        states = _posteriors(evidence, presence, [STEPS[turn.opening] for turn in turns])
        guesses = [
            [Guess(people[at], odds) for at, odds in zip(best.tolist(), top.tolist(), strict=True)]
            for best, top in (
                (shares.argmax(axis=1), shares.max(axis=1))
                for shares in (states.sum(axis=2), states.sum(axis=1))
            )
        ]
        return map(AttributedTurn, turns, *guesses)

    def _presence(self) -> np.ndarray:
        """How strongly each mention shows that its entity is there and may speak."""
        mentions, dialogue = self._mentions, self._mentions.once(Dialogue)
        personal = among(mentions.pronoun, Word.HE, Word.SHE)
        personal |= (mentions.animacy == Animacy.ANIMATE) & ~mentions.is_pronoun
        personal &= mentions.number != Number.PLURAL
        personal[[*self._named, *self._narrator]] = True
        is_subject = mentions.tokens.codes.has_dep("nsubj")[mentions.head]
        narrated = np.where(is_subject, 1, _PRESENT_OTHERWISE)
        weight = personal * np.where(dialogue.turn_of == Dialogue.NARRATION, narrated, 0.0)
        weight[[row for row in self._vocatives if row in self._named]] = _PRESENT_AS_VOCATIVE
        weight[[turn.speaker for turn in dialogue.turns if turn.speaker >= 0]] = _PRESENT_AS_TAG
        return weight

    def _people(self, turns: list[Turn]) -> tuple[list[int], np.ndarray]:
        """NOBODY and the entities that may take part, with each one's share at each turn."""
        heads = self._mentions.head
        bounds = [turns[0].start - 2 * _REACH, turns[-1].end + _REACH / 2]
        first, last = np.searchsorted(self._mentions.start, bounds)
        rows = first + np.flatnonzero(self._weight[first:last])
        distance = np.array([turn.start for turn in turns])[:, None] - heads[rows]
        nearness = np.exp(-np.abs(distance) / np.where(distance > 0, _REACH, _REACH / 2))
        nearness *= 1 + 1.5 * ((distance > 0) & (distance < 40))
        entities, column = np.unique([self._entity[row] for row in rows], return_inverse=True)
        presence = np.zeros((len(entities), len(turns)))
        np.add.at(presence, column.astype(int), (nearness * self._weight[rows]).T)
        tagged = Counter(self._entity[turn.speaker] for turn in turns if turn.speaker >= 0)
        claim = presence.mean(axis=1) + [100 * tagged[one] for one in entities.tolist()]
        kept = np.argsort(-claim, kind="stable")[: _MOST_PEOPLE + len(tagged) // 2]
        shares = presence[kept].T + 1e-3
        unknown = _STRANGERS * (shares.sum(axis=1, keepdims=True) + 1)
        shares = np.hstack([unknown, shares])
        return [NOBODY, *entities[kept].tolist()], shares / shares.sum(axis=1, keepdims=True)

    def _weigh(
        self,
        turn: Turn,
        place: dict[int, int],
        fits: dict[int, np.ndarray],
        speaks: np.ndarray,
        hears: np.ndarray,
    ) -> None:
        """Multiply each candidate's odds of speaking and of hearing by what the turn shows."""

        def favour(odds: np.ndarray, row: int, factors: tuple[int, int], trust: float) -> None:
            certain = row in self._named or row in self._narrator or self._mentions.is_name[row]
            odds[place.get(self._entity[row], 0)] *= factors[0] if certain else factors[1]
            if not certain and self._gender[row] in fits:
                odds *= fits[self._gender[row]] ** trust

        if turn.speaker >= 0:
            factors = _TAGGED if self._pronoun[turn.speaker] else _TAGGED_BY_DESCRIPTION
            favour(speaks, turn.speaker, factors, trust=1)
        elif turn.speaker == UNLISTED:
            speaks[0] *= _TAGGED_BY_DESCRIPTION[1]
        elif turn.actor >= 0 and self._weight[turn.actor]:
            favour(speaks, turn.actor, _ACTING, trust=0.4)
        if turn.addressee >= 0 and self._weight[turn.addressee]:
            favour(hears, turn.addressee, _ADDRESSED, trust=1)
        narrator = place.get(self._entity[next(iter(self._narrator))]) if self._narrator else 0
        if narrator and turn.speaker != NOBODY and turn.speaker not in self._narrator:
            speaks[narrator] *= 0.001  # A narrator who speaks says "I said".
        addressed, spoken_of = set[int](), set[int]()
        for row in turn.rows:
            if row in self._named:
                found = addressed if row in self._vocatives else spoken_of
                found.add(place.get(self._entity[row], 0))
            elif row in self._vocatives and self._gender[row] in fits:
                hears *= fits[self._gender[row]] ** 0.5
        for at in addressed - {0}:
            hears[at] *= _ADDRESSED[0]
            speaks[at] *= _SPEAKS_OF_SELF
        for at in spoken_of - addressed - {0}:
            hears[at] *= _HEARS_OF_SELF
            speaks[at] *= _SPEAKS_OF_SELF


def _posteriors(evidence: np.ndarray, presence: np.ndarray, steps: list[Step]) -> np.ndarray:
    """Each turn's probabilities, as an array of turns by speakers by addressees."""
    states = np.empty_like(evidence)
    for at, (step, share) in enumerate(zip(steps, presence, strict=True)):
        prior = _forward(states[at - 1], share, step) if at else np.outer(share, share)
        prior *= evidence[at]
        states[at] = prior / prior.sum()
    later = np.ones_like(evidence[0])
    for at in range(len(steps) - 1, 0, -1):
        later = _backward(later * evidence[at], presence[at], steps[at])
        later /= later.sum()
        states[at - 1] *= later
    return states / states.sum(axis=(1, 2), keepdims=True)


def _forward(state: np.ndarray, share: np.ndarray, step: Step) -> np.ndarray:
    a, b = state.sum(axis=1), state.sum(axis=0)
    to_other = step.a_to_other * a + step.b_to_other * b + step.afresh * share
    from_other = step.other_to_a * a + step.other_to_b * b
    kept = step.reply * state.T + step.same * state
    return kept + to_other[:, None] * share + share[:, None] * from_other


def _backward(later: np.ndarray, share: np.ndarray, step: Step) -> np.ndarray:
    speaks, hears = later @ share, share @ later
    by_a = step.a_to_other * speaks + step.other_to_a * hears + step.afresh * (share @ speaks)
    by_b = step.b_to_other * speaks + step.other_to_b * hears
    return step.reply * later.T + step.same * later + by_a[:, None] + by_b

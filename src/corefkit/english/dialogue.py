"""Quoted speech, divided into turns, with what the narration says of each turn's speaker."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from corefkit.english.lexicon import SPEECH_VERBS, column, words
from corefkit.english.quotations import Quotation, find_quotations, is_speech
from corefkit.english.structure import subject_of
from corefkit.mentions.categories import Attribution
from corefkit.mentions.table import Mentions

_SENTENCE_ENDS = words(". ! ?")
_LONGEST_TAG = 60
_LONGEST_PAUSE = 48
"""In words: after this much narration, a turn no longer answers the one before it."""

NOBODY = -1
UNLISTED = -2
"""The text names a speaker, but with a phrase that is not in the mention table."""


class Opening(Enum):
    """What stands between a turn and the one before it."""

    NOTHING = auto()  # Or only a paragraph break.
    SPEECH_TAG = auto()  # In a text that shows no paragraphs, the speaker may be going on.
    NARRATION = auto()


@dataclass
class Turn:
    """What one speaker says without interruption. People are rows of the mention table."""

    start: int
    end: int
    opening: Opening = Opening.NARRATION
    speaker: int = NOBODY
    """The subject of its speech tag, such as "said Ada"."""
    addressee: int = NOBODY
    """The object of its speech tag, such as "she told Ada"."""
    actor: int = NOBODY
    """The subject of the narration next to it in its paragraph."""
    rows: list[int] = field(default_factory=list)
    """The mentions between its quotation marks."""
    quotations: list[Quotation] = field(default_factory=list)


class Dialogue:
    """A document's turns. `turn_of` has each mention's turn, or NARRATION or NESTED."""

    NARRATION, NESTED = -1, -2

    def __init__(self, mentions: Mentions) -> None:
        self._mentions, self._tokens = mentions, mentions.tokens
        self._paragraphs = [0, *self._tokens.paragraph_starts, len(self._tokens)]
        self._starts = mentions.start.tolist()
        self.turns: list[Turn] = []
        self.turn_of = np.full(len(mentions), self.NARRATION)
        found = find_quotations(self._tokens)
        outer = [one for one in found if not one.nested and is_speech(self._tokens, one)]
        for at, quotation in enumerate(outer):
            following = outer[at + 1].start if at + 1 < len(outer) else len(self._tokens)
            self._add(quotation, outer[at - 1] if at else None, following)
            self.turns[-1].quotations.append(quotation)
            self.turn_of[self._rows(quotation.start, quotation.end)] = len(self.turns) - 1
        for quotation in found:
            if quotation.nested and is_speech(self._tokens, quotation):
                self.turn_of[self._rows(quotation.start, quotation.end)] = self.NESTED
        for row in np.flatnonzero(self.turn_of >= 0).tolist():
            self.turns[self.turn_of[row]].rows.append(row)

    def _add(self, quotation: Quotation, previous: Quotation | None, following: int) -> None:
        """Add a quotation to the last turn if it continues that, or else begin a turn."""
        paragraph, preceding = self._paragraph_of(quotation.start), previous.end if previous else 0
        before = max(self._paragraphs[paragraph - 1], preceding)
        after = min(self._paragraphs[paragraph], following)
        turn = Turn(quotation.start, quotation.end, actor=self._actor(before, quotation, after))
        turn.speaker, turn.addressee = self._tag_after(quotation, after)
        has_own_tag = turn.speaker != NOBODY
        if not has_own_tag:
            turn.speaker, turn.addressee = self._tag_before(preceding, turn)
        if previous is None:
            self.turns.append(turn)
            return
        last = self.turns[-1]
        if turn.actor == last.speaker:
            turn.actor = NOBODY
        if opening := self._opening(previous, turn, has_own_tag):
            turn.opening = opening
            self.turns.append(turn)
            return
        last.end = turn.end
        if last.speaker == NOBODY:
            last.speaker, last.addressee = turn.speaker, turn.addressee
        if last.actor == NOBODY:
            last.actor = turn.actor

    def _opening(self, previous: Quotation, turn: Turn, has_own_tag: bool) -> Opening | None:
        """What divides a quotation from the one before it, or None if they are one turn."""
        last, between = self.turns[-1], self._tokens.words[previous.end : turn.start]
        if not between:
            return Opening.NOTHING if previous.closed else None
        breaks = self._paragraph_of(turn.start) - self._paragraph_of(previous.end - 1)
        sentences = sum(word in _SENTENCE_ENDS for word in between)
        if breaks:
            return Opening.NOTHING if breaks == 1 else Opening.NARRATION
        tagged_twice = last.speaker != NOBODY and (
            has_own_tag or (sentences and turn.speaker != NOBODY)
        )
        if not tagged_twice and (not sentences or self._tokens.paragraph_starts):
            return None
        is_only_tag = sentences <= 1 and last.speaker >= self._row(last.end)
        return Opening.SPEECH_TAG if is_only_tag else Opening.NARRATION

    def _tag_after(self, quotation: Quotation, limit: int) -> tuple[int, int]:
        """The speaker and addressee in a following "said Ada" or "Ada told him"."""
        tokens, at = self._tokens, quotation.end
        while at < limit and (tokens.words[at] in (",", "—", "--") or tokens.tags[at] == "RB"):
            at += 1
        ending = tokens.words[max(quotation.end - 2, 0) : quotation.end + 1]
        if at + 1 >= limit or (ending[0] == "." and tokens.words[at].istitle()):
            return NOBODY, NOBODY
        # Where the sentence runs on, any verb serves, as in "'No,' she faltered".
        is_cut_off = ending[0] in ("?", "!", "--", "—") and tokens.words[at].islower()
        runs_on = is_cut_off or "," in ending
        is_verb = tokens.tags[at] in ("VBD", "VBN", "VBZ")
        if tokens.lower[at] in SPEECH_VERBS or (runs_on and is_verb):
            verb, at = at, at + 1
            while at + 1 < limit and tokens.tags[at] in ("RP", "IN", "RB"):
                at += 1  # As in "put in Ada".
            return self._phrase_at(at), self._hearer(verb, quotation)
        for verb in range(at + 1, min(limit, at + 8)):
            if tokens.words[verb] in _SENTENCE_ENDS:
                break
            if tokens.lower[verb] in SPEECH_VERBS or (runs_on and tokens.tags[verb] == "VBD"):
                if tokens.tags[at] in ("CC", "IN", "WRB"):
                    break
                return self._phrase_at(at), self._hearer(verb, quotation)
        return NOBODY, NOBODY

    def _tag_before(self, limit: int, turn: Turn) -> tuple[int, int]:
        """The speaker and addressee in a sentence that leads into the quotation."""
        tokens = self._tokens
        for verb in range(turn.start - 1, max(limit, turn.start - _LONGEST_TAG) - 1, -1):
            if tokens.words[verb] in _SENTENCE_ENDS:
                break
            if tokens.lower[verb] in SPEECH_VERBS and tokens.tags[verb].startswith("V"):
                subject = subject_of(tokens, verb)
                if limit <= subject < turn.start:
                    row = self._mentions.row_of_head.get(subject, UNLISTED)
                    return row, self._hearer(verb, turn)
        return NOBODY, NOBODY

    def _actor(self, before: int, quotation: Quotation, after: int) -> int:
        tokens = self._tokens
        preceding = range(quotation.start - 1, max(before, quotation.start - _LONGEST_TAG) - 1, -1)
        following = range(quotation.end, min(after, quotation.end + _LONGEST_TAG // 4))
        for word in (*preceding, *(following if tokens.paragraph_starts else ())):
            if tokens.deps[word] == "nsubj" and tokens.deps[tokens.heads[word]] in ("ROOT", "conj"):
                row = self._mentions.row_of_head.get(word, NOBODY)
                if row != NOBODY and tokens.lower[word] not in ("it", "this", "that"):
                    return row
        return NOBODY

    def _hearer(self, verb: int, quoted: Quotation | Turn) -> int:
        tokens = self._tokens
        for word in range(verb + 1, min(verb + 8, len(tokens) - 1)):
            if tokens.words[word] in _SENTENCE_ENDS or word == quoted.start:
                break
            if tokens.lower[word] in ("to", "addressing"):
                return max(self._phrase_at(word + 1), NOBODY)
            is_object = word == verb + 1 and tokens.lower[verb] in ("told", "tells", "asked")
            if is_object and verb != quoted.end:
                return max(self._phrase_at(word), NOBODY)
        return NOBODY

    def _phrase_at(self, word: int) -> int:
        """The mention that starts at this word, or its first conjunct."""
        row = self._row(word)
        if row == len(self._starts) or self._starts[row] > word + 2:
            return UNLISTED
        if not all(map(str.isalpha, self._tokens.words[word : self._starts[row]])):
            return UNLISTED
        head = self._mentions.heads[row]
        return UNLISTED if self._tokens.deps[head] == "poss" else self._mentions.row_of_head[head]

    def _paragraph_of(self, word: int) -> int:
        return bisect_right(self._paragraphs, word)

    def _row(self, word: int) -> int:
        return bisect_left(self._starts, word)

    def _rows(self, start: int, end: int) -> slice:
        return slice(self._row(start), self._row(end))


def _plain_guesses(mentions: Mentions) -> np.ndarray:
    """Each mention's speaker, addressee and `Attribution`, as far as the turns alone show them.

    This is what the features can know before there are any entities. People are head words.
    """
    dialogue, heads = mentions.once(Dialogue), [*mentions.heads, NOBODY, NOBODY]
    # The first two entries stand for the narration, and for the turns before the first.
    guesses = [(NOBODY, NOBODY, Attribution.NONE)] * 2
    ended = 0
    for turn in dialogue.turns:
        speaker, how = heads[turn.speaker], Attribution.STATED
        is_reply = turn.addressee < 0 and turn.start - ended < _LONGEST_PAUSE
        addressee, ended = guesses[-1][0] if is_reply else heads[turn.addressee], turn.end
        if turn.speaker == NOBODY and turn.opening == Opening.SPEECH_TAG:
            speaker, addressee, how = guesses[-1]
        elif turn.speaker == NOBODY and turn.actor >= 0:
            speaker, how = heads[turn.actor], Attribution.NEARBY
        elif turn.speaker == NOBODY and turn.opening == Opening.NOTHING:
            speaker, how = guesses[-2][0], Attribution.ALTERNATION
        guesses.append((speaker, addressee, how if speaker >= 0 else Attribution.NONE))
    return np.array(guesses)[mentions.quote_turn + 1]


@column(np.int32)
def quote_turn(mentions: Mentions) -> np.ndarray:
    """The number of the quoted turn that it stands in, from 1, or 0 outside quoted speech."""
    dialogue = mentions.once(Dialogue)
    begun = np.searchsorted([turn.start for turn in dialogue.turns], mentions.start, side="right")
    return np.where(dialogue.turn_of == Dialogue.NARRATION, 0, begun)


@column(np.int32)
def quoted_speaker(mentions: Mentions) -> np.ndarray:
    """In a quotation, the head of the phrase that names who says it. Otherwise -1."""
    return mentions.once(_plain_guesses)[:, 0]


@column(np.int32)
def quoted_addressee(mentions: Mentions) -> np.ndarray:
    """In a quotation, the head of the phrase that names who hears it. Otherwise -1."""
    return mentions.once(_plain_guesses)[:, 1]


@column(Attribution)
def attribution(mentions: Mentions) -> np.ndarray:
    """How `quoted_speaker` was found: stated, by alternation, or from the sentence before."""
    return mentions.once(_plain_guesses)[:, 2]

"""Linking a quoted "I" to who says it, and a quoted "you" to who hears it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from corefkit.english.attribution import attribute
from corefkit.english.cast import Cast
from corefkit.english.dialogue import NOBODY
from corefkit.english.speakers import link_between, narrator_rows
from corefkit.mentions import Word
from corefkit.mentions.arcs import Arc
from corefkit.mentions.table import Mentions

_LEAST_PROBABILITY = 0.5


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
            reason = "by the order of turns, this is who speaks"
            yield link_between(tag, nearest(speaker.entity, tag), speaker.probability, reason)
        if own and tag >= 0:
            yield link_between(own[0], tag, 0.95, "the speech tag says who speaks")
        elif own and sure:
            reason = "by the order of turns and the narration, this is who speaks"
            yield link_between(own[0], nearest(speaker.entity, own[0]), speaker.probability, reason)
        if heard and addressee.entity != NOBODY and addressee.probability >= _LEAST_PROBABILITY:
            hearer = nearest(addressee.entity, heard[0])
            yield link_between(heard[0], hearer, addressee.probability, "this is who is addressed")


def _anchors(mentions: Mentions, entity: Sequence[int]) -> dict[int, list[int]]:
    """For each entity, the rows that show most surely who it is: its names, if it has any."""
    certain = {*mentions.once(Cast).people_of, *mentions.once(narrator_rows)}
    identified = {entity[row] for row in certain}
    anchors = defaultdict(list)
    for row, owner in enumerate(entity):
        if row in certain or owner not in identified:
            anchors[owner].append(row)
    return anchors

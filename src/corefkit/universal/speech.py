"""Columns for quotations and their speakers, from punctuation and the tree."""

from unicodedata import category

import numpy as np

from corefkit.mentions import Mentions, Number, Role
from corefkit.syntax.tokens import Tokens
from corefkit.universal.form import column

_LONGEST_QUOTATION = 4
"""In sentences, since a mark may be missing and nothing closes a dash."""
_SHORTEST_QUOTATION = 5
"""In words. Anything shorter is taken for a title or a term."""


def _reporting_verbs(tokens: Tokens) -> list[int]:
    """Those that stand beside a clause, or above one that no "that" introduces."""
    verbs = []
    for word, dep in enumerate(tokens.deps):
        if dep == "parataxis" and tokens.child(word, "obj", "xcomp", "ccomp") is None:
            verbs.append(word)
        elif dep == "ccomp" and tokens.child(word, "mark") is None:
            verbs.append(tokens.heads[word])
    return [verb for verb in verbs if tokens.tags[verb] == "VERB"]


def _speakers(mentions: Mentions) -> dict[int, int]:
    """For each sentence that says who speaks, the row of that subject."""
    reports = np.isin(mentions.governor, _reporting_verbs(mentions.tokens))
    rows = np.flatnonzero(reports & (mentions.role == Role.SUBJECT) & (mentions.person == 3))
    return dict(zip(mentions.sentence[rows].tolist(), rows.tolist(), strict=True))


def _quotations(mentions: Mentions) -> list[tuple[int, int]]:
    """What stands between quotation marks, after a sentence's opening dash, or by a speech tag."""
    tokens, speakers = mentions.tokens, mentions.once(_speakers)
    sentence, starts = tokens.sentence.tolist(), [*tokens.sentence_starts, len(tokens)]
    found, opened = [], None
    for at, word in enumerate(tokens.words):
        if word not in ('"', "„", "「", "」") and category(word[:1] or " ") not in ("Pi", "Pf"):
            continue
        if opened is None or sentence[at] - sentence[opened] >= _LONGEST_QUOTATION:
            opened = at
        else:
            found += [(opened, at)] * (at - opened > _SHORTEST_QUOTATION)
            opened = None
    marked = {
        number for start, end in found for number in range(sentence[start], sentence[end] + 1)
    }
    dashed = {sentence[at] for at in starts[:-1] if category(tokens.words[at][:1] or " ") == "Pd"}
    for first in sorted((dashed | speakers.keys()) - marked):
        if first in marked:
            continue
        last = first
        while not (last in speakers or last + 1 in dashed or last + 2 == len(starts)):
            if last - first + 1 == _LONGEST_QUOTATION:
                break
            last += 1
        marked.update(range(first, last + 1))
        found.append((starts[first], starts[last + 1]))
    return sorted(found)


@column(np.int32)
def quote_turn(mentions: Mentions) -> np.ndarray:
    """The number of the quotation that it stands in, from 1, or 0 outside quotations."""
    turn_of = np.zeros(len(mentions.tokens), int)
    for turn, (start, end) in enumerate(mentions.once(_quotations), 1):
        turn_of[start:end] = turn
    turns = turn_of[mentions.head]
    turns[list(mentions.once(_speakers).values())] = 0
    return turns


def _firsts(mentions: Mentions) -> np.ndarray:
    """For a name, the first row with its surname. For any other mention, its own."""
    first: dict[str, int] = {}
    names = enumerate(mentions.surname.tolist())
    return np.array([first.setdefault(name, row) if name else row for row, name in names], int)


def _quoted_speakers(mentions: Mentions) -> np.ndarray:
    """The first row for who says each mention, or -1. Without a name, the last one speaks on."""
    speakers, firsts = mentions.once(_speakers), mentions.once(_firsts)
    sentence, rows = mentions.tokens.sentence, [-1]
    for start, end in mentions.once(_quotations):
        own = range(sentence[start], sentence[end - 1] + 1)
        row = next((speakers[number] for number in own if number in speakers), -1)
        is_named = row >= 0 and not mentions.is_pronoun[row]
        rows.append(firsts[row] if is_named or (row >= 0 and rows[-1] < 0) else rows[-1])
    return np.array(rows)[mentions.quote_turn]


@column(str)
def voice(mentions: Mentions) -> np.ndarray:
    """The word for who says it: by the quotation that it is in, or else by the file."""
    quoted = np.append(mentions.head_lemma, "")[mentions.once(_quoted_speakers)]
    return np.where(mentions.quote_turn > 0, quoted, mentions.speaker)


@column(np.int32)
def first_of_participant(mentions: Mentions) -> np.ndarray:
    """The first row for a quoted "I" and its speaker, or for one voice's "I", "we" or "you"."""
    speakers, firsts = mentions.once(_quoted_speakers), mentions.once(_firsts)
    first = np.where(np.isin(firsts, speakers), firsts, mentions.position)
    seen: dict[tuple[str, bool, int], int] = {}
    for row in np.flatnonzero(mentions.person < 3).tolist():
        is_speaker = mentions.person[row] == 1 and mentions.number[row] != Number.PLURAL
        key = mentions.voice[row], mentions.quote_turn[row] > 0, mentions.pronoun[row]
        first[row] = (
            speakers[row] if is_speaker and speakers[row] >= 0 else seen.setdefault(key, row)
        )
    return first

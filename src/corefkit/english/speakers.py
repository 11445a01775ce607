"""The speakers that come with a document, and its narrator."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from corefkit.english.cast import Cast, Person
from corefkit.english.dialogue import Dialogue
from corefkit.english.names import parse_name
from corefkit.mentions import Word
from corefkit.mentions.arcs import Arc
from corefkit.mentions.table import Found, Mentions
from corefkit.syntax.tokens import Tokens

# Files write a speaker as Ada_Lee or AdaLee.
_WORD_BREAK = re.compile(r"[\s_]+|(?<=[a-z]{2})(?<!Mac)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+")
_WORDS_PER_NARRATOR = 300
_LONGEST_LABEL = 8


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


def speaker_rows(mentions: Mentions) -> dict[str, list[int]]:
    """For each given speaker, the rows of their labels and of each "I" that they do not quote."""
    speakers, rows = mentions.tokens.speakers, defaultdict(list)
    if not speakers:
        return {}
    own = (mentions.pronoun == Word.I) & (mentions.once(Dialogue).turn_of == Dialogue.NARRATION)
    labels = (mentions.row_of_span.get(label[:2]) for label in speaker_labels(mentions.tokens))
    own[[row for row in labels if row is not None]] = True
    for row in np.flatnonzero(own).tolist():
        if speaker := speakers[mentions.heads[row]]:
            rows[speaker].append(row)
    return rows


def speaker_links(mentions: Mentions) -> Iterator[Arc]:
    """Join each given speaker's "I" and labels to each other, and to the speaker's name."""
    for speaker, rows in mentions.once(speaker_rows).items():
        for earlier, row in pairwise(rows):
            yield Arc(row, earlier, 0.99, f"both stand for the speaker {speaker}")
    for speaker, rows in mentions.once(speaker_rows).items():
        people = mentions.once(Cast).named(parse_name(tuple(_WORD_BREAK.split(speaker))))
        if len(people) == 1:
            yield link_between(
                rows[0], people[0].first_row, 0.95, f"it names the speaker {speaker}"
            )


def narrator_rows(mentions: Mentions) -> list[int]:
    """Each "I" outside quotations, if so many stand there that the text is in the first person."""
    narrated = (mentions.once(Dialogue).turn_of == Dialogue.NARRATION) & (mentions.speaker == "")
    rows = np.flatnonzero(narrated & (mentions.pronoun == Word.I))
    narration = len(mentions.tokens) * narrated.sum() / max(len(mentions), 1)
    return rows.tolist() if len(rows) * _WORDS_PER_NARRATOR > narration else []


def narrator_links(mentions: Mentions) -> Iterator[Arc]:
    """Join the narrator's "I"s, and join them to the name by which others address the narrator."""
    rows = mentions.once(narrator_rows)
    for earlier, row in pairwise(rows):
        yield Arc(row, earlier, 0.97, "the narrator says both")
    if rows and (person := _narrator(mentions, set(rows))):
        yield link_between(
            rows[0], person.first_row, 0.9, "others address the narrator by this name"
        )


def vocatives(mentions: Mentions) -> set[int]:
    """The rows that address someone, as in "Come in, Ada" and "No, my dear sir"."""
    tokens, found = mentions.tokens, set()
    spoken = (mentions.once(Dialogue).turn_of >= 0) & ~mentions.is_pronoun
    named = mentions.once(Cast).people_of
    for row in np.flatnonzero(spoken & ~mentions.is_coordination).tolist():
        start, end, head = mentions.found[row]
        if row not in named and not mentions.is_vocative[row]:
            continue
        while start and tokens.lower[start - 1] in ("my", "dear", "dearest", "oh", "o", "good"):
            start -= 1
        before = tokens.words[start - 1] if start else "."
        after = tokens.words[end] if end < len(tokens) else "."
        opens = not before[-1].isalnum() or tokens.deps[start - 1] in ("intj", "cc")
        apposed = tokens.deps[head] == "appos" and tokens.tags[tokens.heads[head]].startswith("NN")
        apposed = apposed and tokens.heads[head] >= start - 3 and before == "," == after
        if opens and not after[0].isalnum() and after not in ("'s", "’s", "-") and not apposed:
            found.add(row)
    return found


def _narrator(mentions: Mentions, own: set[int]) -> Person | None:
    """Who is addressed next to the narrator's own turns, and hardly named in the narration."""
    dialogue, people_of = mentions.once(Dialogue), mentions.once(Cast).people_of
    turns, votes = dialogue.turns, Counter[Person]()
    for row in sorted(mentions.once(vocatives) & people_of.keys()):
        at = dialogue.turn_of[row]
        if turns[at].speaker in own:
            votes[people_of[row][0]] -= 2
        elif any(turn.speaker in own for turn in turns[max(at - 1, 0) : at + 2]):
            votes[people_of[row][0]] += 1
    for person, count in votes.most_common():
        rows = [row for variant in person.variants for row in variant.rows]
        narrated = (dialogue.turn_of[rows] == Dialogue.NARRATION).mean()
        if count > len(turns) / 200 and narrated <= 0.15:
            return person
    return None


def link_between(one: int, other: int, score: float, reason: str) -> Arc:
    """A link from the later of two rows to the earlier."""
    return Arc(max(one, other), min(one, other), score, reason)

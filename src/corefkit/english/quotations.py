"""Finding quotations by their marks, in any of the ways that texts write those."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from corefkit.english.lexicon import (
    DOUBLE_MARKS,
    OPENING_MARKS,
    SINGLE_MARKS,
    SPEECH_DASHES,
    SPEECH_VERBS,
    words,
)
from corefkit.syntax.tokens import Tokens

_PUNCTUATION = words(". ! ? , ; : — -- - … ...")
_PARTICIPANTS = words("i me my myself we us our you your")
_LONGEST_QUOTATION = 1500


@dataclass
class Quotation:
    start: int
    end: int
    closed: bool = True
    nested: bool = False


def find_quotations(tokens: Tokens) -> list[Quotation]:
    """Quotations with their marks, in order. None passes a paragraph's end."""
    found = max(_between_marks(tokens), _after_dashes(tokens), key=len)
    return sorted(found, key=lambda one: one.start)


def _between_marks(tokens: Tokens) -> list[Quotation]:
    marked = {word for word in set(tokens.words) if word in SINGLE_MARKS or _double_mark(word)}
    marks = [at for at, word in enumerate(tokens.words) if word in marked]
    speakers = tokens.speakers or []
    changes = [at for at in range(1, len(speakers)) if speakers[at] != speakers[at - 1]]
    breaks = sorted({*tokens.paragraph_starts, *changes, len(tokens)})
    found: list[Quotation] = []
    opened: list[tuple[int, bool]] = []  # Where each open quotation starts, and if it is double.

    def abandon(end: int) -> None:
        # A speech of several paragraphs is opened in each, and closed only in the last.
        goes_on = tokens.paragraph_starts or (end < len(tokens) and tokens.words[end] in marked)
        if opened and goes_on and end - opened[0][0] < _LONGEST_QUOTATION:
            start, double = opened[0]
            if double or (tokens.words[start + 1][:1].isupper() and tokens.words[start] == "‘"):
                found.append(Quotation(start, end, closed=False))
        opened.clear()

    for at in marks:
        if opened and (end := breaks[bisect_right(breaks, opened[0][0])]) <= at:
            abandon(end)
        double = tokens.words[at] not in SINGLE_MARKS
        kinds = [kind for _, kind in opened]
        opens = _opens(tokens, at, double, double in kinds)
        if opens is None:
            continue
        if opens and kinds[:1] == [double]:
            abandon(at)
        if opens and len(opened) < 2 and at + 1 < len(tokens):
            opened.append((at, double))
        elif not opens and double in kinds:
            depth = kinds.index(double)
            found.append(Quotation(opened[depth][0], at + 1, nested=depth > 0))
            del opened[depth:]
    if opened:
        abandon(breaks[bisect_right(breaks, opened[0][0])])
    return found


def _after_dashes(tokens: Tokens) -> list[Quotation]:
    """Paragraphs that open with a dash, without any speech tag that stands inside them."""
    found = []
    for start, end in pairwise([0, *tokens.paragraph_starts, len(tokens)]):
        if start == end or tokens.words[start] not in SPEECH_DASHES or not tokens.paragraph_starts:
            continue
        tag = next((at for at in range(start + 2, end - 1) if _begins_tag(tokens, at, end)), end)
        found.append(Quotation(start, tag))
        resumes = next((at + 1 for at in range(tag, end) if tokens.words[at] == "."), end)
        if resumes < end:
            found.append(Quotation(resumes, end))
    return found


def _begins_tag(tokens: Tokens, at: int, end: int) -> bool:
    """Whether "said Ada" or "she said" begins here, after a clause of speech."""
    pair = tokens.lower[at : min(at + 2, end)]
    is_spoken = not SPEECH_VERBS.isdisjoint(pair) and _PARTICIPANTS.isdisjoint(pair)
    return (
        is_spoken and tokens.words[at - 1] in (",", "?", "!") and "VBD" in tokens.tags[at : at + 2]
    )


def _double_mark(word: str) -> str:
    """A tokeniser may leave a mark inside a word, as in `said:"Come`."""
    return "" if word.isalnum() else next((mark for mark in DOUBLE_MARKS if mark in word), "")


def _opens(tokens: Tokens, at: int, double: bool, inside: bool) -> bool | None:
    """Whether a mark opens a quotation or closes one. None is for an apostrophe."""
    mark = _double_mark(tokens.words[at]) if double else tokens.words[at]
    before = tokens.words[at - 1] if at else "."
    after = tokens.words[at + 1] if at + 1 < len(tokens) else ""
    if mark in OPENING_MARKS:
        return True
    if mark == '"' and inside:
        # Where paragraphs do not show, only the tagger can tell that one has been opened again.
        new_sentence = tokens.sentence[at] != tokens.sentence[at - 1] and after[:1].isupper()
        return bool(not tokens.paragraph_starts and new_sentence and tokens.tags[at] == "``")
    if mark == '"':
        return not (tokens.tags[at] == "''" and before in _PUNCTUATION and after.islower())
    if double:
        return False
    if inside:
        return False if before in _PUNCTUATION or tokens.tags[at] == "''" else None
    set_off = before in _PUNCTUATION or before in DOUBLE_MARKS or before == "'"
    if mark == "'" and (tokens.tags[at] == "``" or (set_off and after.istitle())):
        return True
    return None


def is_speech(tokens: Tokens, quotation: Quotation) -> bool:
    """Whether it is something said, and not a title or a term."""
    has_marks = tokens.words[quotation.start] not in SPEECH_DASHES
    inside = tokens.lower[quotation.start + 1 : quotation.end - has_marks]
    if len(inside) > 7 or not _PARTICIPANTS.isdisjoint(inside):
        return True
    mid_sentence = quotation.start > 0 and tokens.words[quotation.start - 1].isalpha()
    return bool(inside) and not mid_sentence and not inside[-1][-1].isalnum()

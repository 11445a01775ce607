"""Who speaks, by the text's own labels: chats, transcripts, screenplays and subtitles.

A label's name stays in the prose as a sentence of its own, so that the speaker's "I" can be
linked to it. Its colon, time stamp and the like are hidden.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corefkit.english.lexicon import words
from corefkit.reading.draft import BREAK, Change, Draft, Line, blocks
from corefkit.reading.html import read_references
from corefkit.wordlists import first_names


class Turn(NamedTuple):
    """From this character of the draft on, up to the next turn, `speaker` has the word."""

    start: int
    speaker: str | None


Found = tuple[list[Turn], list[Change]]

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
_TIME = rf"[\[(]?(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}},?[ T]|(?:Today|Yesterday) at )?{_CLOCK}[\])]?"
_NAME = r"(?P<name>@?[^\W\d][\w.'’-]{0,30}(?: (?:(?:van|von|de|der|al) )?[^\Wa-z][\w.'’-]*){0,3})"
_ASIDE = r"(?: ?[(\[][^()\[\]]{1,50}[)\]])?"
_LEAD = rf"(?:[-*•] )?(?:{_TIME}\s*(?:[-–|]\s*)?)?"
_LABELS = {
    "colon": re.compile(rf"{_LEAD}{_NAME}{_ASIDE}(?:\s+{_TIME})? ?:(?:\s+|$)(?:{_TIME}\s+)?"),
    "chat": re.compile(rf"{_LEAD}[<\[][@+]?{_NAME}[>\]]:?\s+"),
    "timed": re.compile(rf"{_NAME}\s*(?:[-–—,]\s*)?{_TIME}$"),
    "cue": re.compile(rf"(?=[^a-z(]{{2}}[^a-z(]*(?:\(|$)){_NAME}{_ASIDE}$"),
    "play": re.compile(r"(?P<name>(?:(?:MRS?|DR)\. )?[A-Z]{3,}(?: [A-Z]{2,}){0,2})\.\s+(?=[A-Z])"),
    "hearing": re.compile(r"(?P<name>[QA])\.\s+"),
}
_HAS_TIME = re.compile(_CLOCK)
_TIME_ALONE = re.compile(rf"{_TIME}$|\[{_CLOCK}\]\s*")
_CUE_TIMES = re.compile(rf"{_CLOCK} --> {_CLOCK}")
_CUE_TAG = re.compile(r"<v(?:\.[\w.-]+)?[ \t]+([^<>\n]+)>|</?[\w.:]+(?: [\w-]+)?>")
_FIRST_PERSON = re.compile(r"\b(?:I|i(?![.)])|[Mm]y|[Mm]e)\b")
_CONVERSATIONAL = re.compile(r"\b(?:I|my|me|we|our|you|your)\b|\?", re.IGNORECASE)
_NOT_SPEAKERS = words(
    "abstract act action address agenda answer appendix args arguments article attendees attention "
    "author authors background bcc bug caution cc changed chapter conclusion cons contact context "
    "copyright cut danger date deadline debug decision default definition deprecated description "
    "details disclaimer edit email error example examples ext fade faq figure fix fixed fixme from "
    "function goal hint http https important info ingredients input int introduction issue item "
    "key licence license link location method methods name nb next note notes notice options "
    "output overview p.s parameters part participants phone present previous price problem pros ps "
    "purpose question raises re reason reference references remark reminder requirements result "
    "results returns rule scene section see sent solution source status step subject summary "
    "syntax table tel time tip title tldr to todo topic total type update url usage version "
    "warning website what when where who why"
)
_ROLES = words(
    "a agent assistant caller chair chairman client counsel customer doctor dr guest host human "
    "interviewee interviewer judge miss moderator mr mrs ms narrator operator participant patient "
    "president prof q reporter respondent senator speaker student teacher user witness"
)
_OPENING = 300
"""So many characters of a turn are searched for signs of talk."""
_LONGEST_MEAN_TURN = 3000
"""Characters. Labels that are rarer than this are accidents of a text that is no dialogue."""


class _Label(NamedTuple):
    line: Line
    kind: str
    found: re.Match[str]

    @property
    def name(self) -> str:
        return self.found["name"].rstrip(".")


def labelled_turns(draft: Draft) -> Found:
    lines = draft.lines()
    labels = list(_labels(lines))
    ends = [label.line.start for label in labels[1:]] + [len(draft.text)]
    said = [
        draft.text[label.line.body_start + label.found.end() : end][:_OPENING]
        for label, end in zip(labels, ends, strict=False)
    ]
    # A transcript has one style of label. What looks like another is a heading or a remark.
    chosen: list[_Label] = []
    for kind in (*_LABELS, "lone cue"):
        rows = [at for at, label in enumerate(labels) if label.kind == kind]
        same = [labels[at] for at in rows]
        if len(same) > len(chosen) and _is_dialogue(same, [said[at] for at in rows], draft.text):
            chosen = same
    if not chosen:
        return [], []
    speakers = _one_name_each([label.name for label in chosen])
    turns, changes = [], []
    for label in chosen:
        start, name_start = label.line.body_start, label.found.start("name")
        turns.append(Turn(start, speakers[label.name]))
        name = start + name_start, start + name_start + len(label.name)
        changes += label_changes(start, name, start + label.found.end())
    if "cue" in chosen[0].kind:  # A blank line ends the speech, and the action resumes.
        cues = {label.line for label in chosen}
        speeches = (block for block in blocks(lines) if block[-1] not in cues)
        turns += [Turn(block[-1].end, None) for block in speeches]
    for line in lines:
        if time := _TIME_ALONE.match(line.body):
            changes.append(Change(line.body_start, line.body_start + time.end()))
    return turns, changes


def label_changes(start: int, name: tuple[int, int], end: int) -> list[Change]:
    """Leave only the name of the label at `start:end`, as a block of its own."""
    return [Change(start, name[0], BREAK), Change(name[1], end, BREAK)]


def _labels(lines: list[Line]) -> Iterator[_Label]:
    blank = Line(0, 0, "", 0)
    after_label = False
    for before, line, after in zip([blank, *lines], lines, [*lines[1:], blank], strict=False):
        matches = ((kind, form.match(line.body[:200])) for kind, form in _LABELS.items())
        label = next((_Label(line, kind, found) for kind, found in matches if found), None)
        # Wrapping can put "Ada: " first on a line, but only a line that is full and unfinished.
        is_wrapped = len(before.body) > 55 and (before.body[-1].isalpha() or before.body[-1] == ",")
        if label and label.kind == "cue" and (not after.body or after.body.isupper()):
            label = None if after.body else label._replace(kind="lone cue")
        if label and (is_wrapped and not after_label and not _HAS_TIME.search(label.found[0])):
            label = None
        if label and not any(word in _NOT_SPEAKERS for word in _words_of(label.name)):
            yield label
        after_label = label is not None


def _words_of(name: str) -> list[str]:
    return [word.strip(".") for word in name.lower().split()]


def _is_dialogue(labels: list[_Label], said: list[str], text: str) -> bool:
    """Labels such as "Size:" and "Colour:" name no people, and nobody says "I" after them."""
    if len(text) > _LONGEST_MEAN_TURN * len(labels):
        return False
    names = [label.name for label in labels]
    if labels[0].kind == "hearing":  # "A." alone is an item's letter.
        return set(names) == {"Q", "A"} and 3 * names.count("Q") >= len(names)
    firsts = [_words_of(name.removeprefix("THE "))[0] for name in names]
    people = sum(first in _ROLES or first in first_names() for first in firsts)
    say_i = {name for name, turn in zip(names, said, strict=True) if _FIRST_PERSON.search(turn)}
    if len(set(names)) == 1:
        return bool(people and _FIRST_PERSON.search(said[0]))
    talk = sum(bool(_CONVERSATIONAL.search(turn)) for turn in said)
    is_timed = all(_HAS_TIME.search(label.found[0]) for label in labels)
    recur = 3 * len(set(names)) <= 2 * len(names) and len(text) < 2 * _OPENING * len(labels)
    take_turns = recur and 3 * talk >= len(names) and bool(say_i)
    are_people = 2 * people >= len(names) and bool(talk or people > 1)
    if labels[0].kind == "lone cue":  # It looks just like a heading.
        return bool(say_i) and (are_people or take_turns)
    return are_people or take_turns or (is_timed and talk > 0) or len(say_i) > len(set(names)) / 2


def _one_name_each(names: list[str]) -> dict[str, str]:
    """Take "Ines" and "INES" for the "Ines Moreau" of another label, if there is only one."""
    spelled = {name.lower(): name for name in reversed(names)}
    fuller: dict[str, list[str]] = {}
    for lower, name in spelled.items():
        first, *rest = _words_of(lower)
        for word in {first, *rest[-1:]} - _ROLES if rest else ():
            fuller.setdefault(word, []).append(name)
    only = {word: found[0] for word, found in fuller.items() if len(found) == 1}
    return {name: only.get(name.lower(), spelled[name.lower()]) for name in names}


def is_subtitles(text: str) -> bool:
    return "-->" in text[:2000] and bool(_CUE_TIMES.search(text, 0, 2000))


def subtitle_turns(draft: Draft) -> Found:
    """Hide all of WebVTT or SubRip but the cues' words. A sentence runs on from cue to cue."""
    turns: list[Turn] = []
    changes, position, in_cue = [], 0, False
    lines = draft.lines()
    names = _names_above_cues(lines)
    for line in lines:
        if not line.body or _CUE_TIMES.match(line.body):
            in_cue = bool(line.body)
            continue
        goes_on = line in names and turns and turns[-1].speaker == line.body
        if not in_cue or goes_on:
            continue
        changes.append(Change(position, line.body_start, "\n"))
        changes += read_references(draft.text, line.body_start, line.end)
        position = line.end
        if line in names:
            turns.append(Turn(line.body_start, line.body))
            changes += label_changes(line.body_start, (line.body_start, line.end), line.end)
        for tag in _CUE_TAG.finditer(draft.text, line.body_start, line.end):
            if tag[1] and not (turns and turns[-1].speaker == tag[1].strip()):
                turns.append(Turn(tag.start(), tag[1].strip()))
                changes += label_changes(tag.start(), tag.span(1), tag.end())
            else:
                changes.append(Change(*tag.span()))
    return turns, [*changes, Change(position, len(draft.text))]


def _names_above_cues(lines: list[Line]) -> set[Line]:
    """The cues' first lines, if each is only a name, as in a meeting's transcript."""
    cues = [
        block[at + 1 :]
        for block in blocks(lines)
        for at, line in enumerate(block)
        if _CUE_TIMES.match(line.body)
    ]
    are_named = all(len(cue) > 1 and re.fullmatch(_NAME, cue[0].body) for cue in cues)
    return {cue[0] for cue in cues} if are_named and len(cues) > 1 else set()

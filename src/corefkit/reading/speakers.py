"""Who speaks, by the text's own labels: chats, transcripts, screenplays and subtitles.

A label's name stays in the prose as a sentence of its own, so that the speaker's "I" can be
linked to it. Its colon, time stamp and the like are hidden.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from corefkit.document import Span
from corefkit.reading.markup import read_references
from corefkit.reading.prose import BREAK, Change, Draft, Line, Literal, blocks
from corefkit.wordlists import first_names

PARTICLE = "al|bin|da|das|de|del|della|den|der|di|do|dos|du|el|ibn|la|le|of|ten|ter|van|von|y|zu"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
_TIME = rf"[\[(]?(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}},?[ T]|(?:Today|Yesterday) at )?{_CLOCK}[\])]?"
_ASIDE = r"(?: ?[(\[][^()\[\]]{1,50}[)\]])?"
_LEAD = rf"(?P<bullet>[-*•] )?+(?P<time>{_TIME}\s*+(?:[-–|]\s*+)?)?+"
_LABELS = {
    "chat": re.compile(
        rf"{_LEAD}(?:(?P<angle><)|\[)(?P<name>(?(angle)[^<>]|[^<>\[\]]){{1,60}})[>\]]:?\s+"
    ),
    # Zoom writes "10:02:11 From Ada to Everyone:".
    "colon": re.compile(
        rf"{_LEAD}(?(time)(?P<zoom>From\s++)?|(?![<\[]))(?P<name>[^:]{{1,60}}?){_ASIDE}"
        rf"(?(zoom)(?:\s++[Tt]o\s[^:]++)?)(?:,?\s++{_TIME})? ?:(?:\s+|$|(?=[A-Z]))(?:{_TIME}\s+)?"
    ),
    # Slack writes an emoji as ":palm_tree:".
    "timed": re.compile(
        rf"(?P<name>[^:]{{1,60}}?){_ASIDE}(?: ?:[\w+-]++:)*+(?:\s*+[-–—,])?\s++(?P<time>{_TIME})$"
    ),
    "cue": re.compile(rf"(?P<name>(?:Ma?c)?[^\Wa-z\d][^a-z(:,!?]{{1,40}}?){_ASIDE}$"),
    "play": re.compile(r"(?P<name>(?:(?:MRS?|DR)\. )?[A-Z]{3,}(?: [A-Z]{2,}){0,2})\.\s+(?=[A-Z])"),
    "hearing": re.compile(r"(?P<name>[QA])\.\s+"),
}
_TIME_FIRST = re.compile(rf"{_TIME}$|\[{_CLOCK}\]\s*")
_FIRST_PERSON = re.compile(r"\b(?:I|i(?![.)])|[Mm]y|[Mm]e)\b")
_CONVERSATIONAL = re.compile(r"\b(?:I|my|me|we|our|you|your)\b|\?", re.IGNORECASE)
_CLAUSE = re.compile(r"\b(?:I|[Ii]t|(?i:you|we|s?he|they|t?here|this|that)|is|are|was|said|says)\b")
_HEADING = re.compile(
    "(?:abstract|act|action|address|agenda|answer|appendix|arg|argument|article|attendee|attention|"
    "author|background|bcc|bug|caution|cc|changed|chapter|conclusion|cons|contact|context|"
    "copyright|cut|danger|date|deadline|debug|decision|default|definition|deprecated|description|"
    "detail|disclaimer|edit|email|error|example|ext|fade|faq|figure|fix|fixed|fixme|from|function|"
    "goal|hint|http|important|info|ingredient|input|int|introduction|issue|item|key|licen[cs]e|"
    "link|location|method|name|nb|next|note|notice|option|output|overview|p.?s|parameter|part|"
    "phone|present|previous|price|problem|pros|purpose|question|raise|re|reason|reference|remark|"
    "reminder|requirement|result|return|rule|scene|section|see|sent|solution|source|status|step|"
    "subject|summary|syntax|table|tel|time|tip|title|tldr|to|todo|topic|total|type|update|url|"
    "usage|version|warning|website|what|when|where|who|why)s?|participants"
)
_ROLE = re.compile(
    "[aq]|agent|ai|assistant|bot|caller|chair|chairman|client|counsel|court|customer|doctor|guest|"
    "host|human|interviewe[er]|judge|me|moderator|narrator|operator|participant|patient|president|"
    "reporter|respondent|speaker|student|system|teacher|user|witness|you"
)
_TITLE = re.compile("dr|miss|mrs?|ms|prof|senator")
_OPENING = 300
"""So many characters of a turn are searched for signs of talk."""
_LONGEST_MEAN_TURN = 3000
"""Characters. Labels that are rarer than this are accidents of a text that is no dialogue."""

CUE_TIMES = re.compile(r"\d++:[\d:.,]++[ \t]*+-->[ \t]*+\d++:[\d:.,]++(?:[ \t]++\w++:\S++)*+")
_CUE_TAG = re.compile(
    r"<v(?:\.[\w.-]++)?[ \t]++([^<>]*[^<>\s])\s*+>"
    r"|</?[\w.:]++>|<(?:font|lang) [^<>]*+>|\{\\[^{}]*+\}"
)


class _Label(NamedTuple):
    line: Line
    name: str
    found: re.Match[str]
    shape: tuple[str, bool, bool, bool]
    """Its kind, and whether it has a time, has a bullet, and fills its line."""
    before: str
    """The line above, or its end if that is a label too."""


def is_role(name: str) -> bool:
    """Whether a label such as "USER", "THE COURT" or "Speaker 2" names only a part in the talk."""
    words = _words(name)
    return any(map(_ROLE.fullmatch, words)) and all(
        len(word) == 1 or _ROLE.fullmatch(word) for word in words
    )


def start_turn(draft: Draft, label: Span, name: Span, speaker: str) -> list[Change]:
    """Give the word to a speaker, and leave only the name of the label, as a block of its own."""
    draft.turns[int(draft.starts[label[0]])] = speaker
    changes = [Change(label[0], name[0], BREAK), Change(name[1], label[1], BREAK)]
    if not _words(speaker):  # A phone number or an emoji is no name to write for "I".
        changes.append(Change(*name, Literal(speaker, speaker, False)))
    return changes


def spoken_name(name: str) -> str:
    """An address book's "Ruiz, Ana" is Ana Ruiz."""
    family, comma, given = " ".join(name.split()).partition(", ")
    is_inverted = comma and given.split()[0].lower() in first_names()
    return f"{given} {family}" if is_inverted else family + comma + given


def labelled_turns(draft: Draft) -> Iterator[Change]:
    """The clear labels must show a dialogue. Then every line of their shape starts a turn."""
    lines = draft.lines()
    labels = list(_labels(lines))
    clear = _clear_labels(labels, draft.text)
    if not clear:
        return
    shape, names = clear[0].shape, {label.name for label in clear}
    is_dense = any(label.before for label in clear)  # No blank line sets the labels off.
    # In a chat of one line a turn, even "big dave" is a name. Elsewhere it may head a remark.
    is_chat = 3 * len(labels) >= 2 * sum(bool(line.body) for line in lines)

    # Between "user:" and "AGENT:", a line such as "Expense Ratio: ..." is part of an answer.
    roles = {name for name in names if is_role(name) and not name.istitle()}

    def is_turn(label: _Label) -> bool:
        is_odd = len(roles) > 1 and not (label.name.islower() or label.name.isupper())
        if label.shape[0] != shape[0] or (
            is_odd and _words(label.name) and not _is_person(label.name)
        ):
            return False
        if label.name in names or (_is_name(label) and _is_person(label.name)):
            return is_dense or not _is_wrapped(label)
        words = label.name.split()
        is_short = len(words) <= 4 or words[-1].istitle()
        is_item = len(label.name) < 3 and not _words(label.name)  # As in "10: buy milk".
        may_be_name = is_chat and is_short and not (is_item or _is_remark(label.name))
        # A time stamp is sign enough, whether or not the words follow on the label's line.
        is_alike = label.shape == shape or (label.shape[1] and shape[1])
        return (
            is_alike and (is_dense or not _is_wrapped(label)) and (_is_name(label) or may_be_name)
        )

    chosen = list(filter(is_turn, labels))
    cues = {label.line for label in chosen}
    if "cue" in shape[0]:  # A blank line ends the speech, and the action resumes.
        ends = (block[-1].end for block in blocks(lines) if block[-1] not in cues)
        draft.turns |= {int(draft.starts[end]): None for end in ends}
    for line in lines:
        if line not in cues and (time := _TIME_FIRST.match(line.body)):
            yield Change(line.body_start, line.body_start + time.end())
        if line not in cues and shape[1] and shape[0] != "timed" and re.match(_TIME, line.body):
            draft.turns[int(draft.starts[line.start])] = None  # "10:04 - Ada left the group".
    speakers = _one_name_each([label.name for label in chosen])
    for label in chosen:
        start = label.line.body_start
        first = start + label.line.body.index(label.name, label.found.start("name"))
        whole, name = (start, start + label.found.end()), (first, first + len(label.name))
        yield from start_turn(draft, whole, name, speakers[label.name])


def _labels(lines: list[Line]) -> Iterator[_Label]:
    """Every line that starts as a label might."""
    before = ""
    for line, after in zip(lines, [*(line.body for line in lines[1:]), ""], strict=False):
        body, above, before = line.body[:200], before, line.body
        matches = ((kind, form.match(body)) for kind, form in _LABELS.items() if body)
        kind, found = next(((kind, found) for kind, found in matches if found), ("", None))
        if not found or not found["name"].strip() or (kind == "cue" and after.isupper()):
            continue
        # Emoji and marks around a name, as in "~ Ada 🌸", are no part of it.
        name = re.search(r"[^\W\d_](?:.*[^\W_])?", found["name"])
        parts = found.groupdict()
        kind = "lone cue" if kind == "cue" and not after else kind
        shape = kind, bool(parts.get("time")), bool(parts.get("bullet")), found[0] == line.body
        yield _Label(line, name[0] if name else found["name"].strip(), found, shape, above)
        before = line.body[-1]


def _words(name: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]+", name.lower()) if word != "the"]


def _is_person(name: str) -> bool:
    first = "".join(_words(spoken_name(name))[:1])
    return first in first_names() or bool(_ROLE.fullmatch(first) or _TITLE.fullmatch(first))


def _is_remark(name: str) -> bool:
    """As in "Note:", "Next Steps:" and "I said:". Ada Price is a person all the same."""
    words = name.lower().split()
    is_heading = _HEADING.fullmatch(words[0]) or (
        _HEADING.fullmatch(words[-1]) and not _is_person(name)
    )
    return bool(is_heading or _CLAUSE.search(name)) and not is_role(name)


def _is_name(label: _Label) -> bool:
    """After a time stamp anything is. Elsewhere it is capitalised, a phone number or an emoji."""
    kind, has_time, _, _ = label.shape
    words, written = label.name.split(), label.found["name"]
    if has_time and kind != "timed":
        return len(words) > 1 or not _is_remark(label.name) or not label.name.isupper()
    if not _words(label.name):
        digits = sum(map(str.isdigit, written))
        return digits >= 7 or not (digits or written.isascii() or "\ufffc" in written)
    is_worded = any(word.islower() and not re.fullmatch(PARTICLE, word) for word in words[1:])
    is_worded |= len(words) > 1 and words[0].islower()
    is_item = written[0].isdigit() or written[0] in "\"“'‘(#"
    return len(words) <= 6 and not (is_worded or is_item or _is_remark(label.name))


def _is_wrapped(label: _Label) -> bool:
    """Wrapping can put "Ada: " first on a line, but only after one that is full and unfinished."""
    is_unfinished = label.before[-1:].isalpha() or label.before.endswith(",")
    return len(label.before) > 55 and is_unfinished and not label.shape[1]


def _clear_labels(labels: list[_Label], text: str) -> list[_Label]:
    """A transcript has one shape of label. What looks like another is a heading or a remark."""
    clear = [label for label in labels if _is_name(label) and not _is_wrapped(label)]
    ends = [label.line.start for label in clear[1:]] + [len(text)]
    by_shape = defaultdict(list)
    for label, end in zip(clear, ends, strict=False):
        start = label.line.body_start + label.found.end()
        by_shape[label.shape].append((label, text[start : min(end, start + _OPENING)]))
    dialogues = (turns for turns in by_shape.values() if _is_dialogue(turns, len(text)))
    return [label for label, _ in max(dialogues, key=len, default=[])]


def _is_dialogue(turns: list[tuple[_Label, str]], size: int) -> bool:
    """Labels such as "Size:" and "Colour:" name no people, and nobody says "I" after them."""
    if size > _LONGEST_MEAN_TURN * len(turns):
        return False
    kind = turns[0][0].shape[0]
    has_time = all(re.search(_CLOCK, label.found[0]) for label, _ in turns)
    names = [label.name for label, _ in turns]
    if kind == "hearing":  # "A." alone is an item's letter.
        return set(names) == {"Q", "A"} and 3 * names.count("Q") >= len(names)
    people = sum(map(_is_person, names))
    say_i = {label.name for label, said in turns if _FIRST_PERSON.search(said)}
    if len(set(names)) == 1:
        return bool(people and _FIRST_PERSON.search(turns[0][1]))
    talk = sum(bool(_CONVERSATIONAL.search(said)) for _, said in turns)
    recur = 3 * len(set(names)) <= 2 * len(names) and size < 2 * _OPENING * len(turns)
    take_turns = recur and 3 * talk >= len(names) and bool(say_i)
    are_people = 2 * people >= len(names) and bool(talk or people > 1)
    if kind == "lone cue":  # It looks just like a heading.
        return bool(say_i) and (are_people or take_turns)
    return are_people or take_turns or (has_time and talk > 0) or len(say_i) > len(set(names)) / 2


def _one_name_each(names: list[str]) -> dict[str, str]:
    """Take "Ines" and "INES" for the "Ines Moreau" of another label, if there is only one."""
    spelled = {name.lower(): spoken_name(name) for name in reversed(names)}
    fuller = defaultdict(list)
    for name in spelled.values():
        first, *rest = name.lower().split()
        for word in {first, *rest[-1:]} if rest else ():
            fuller[word].append(name)
    only = {word: full[0] for word, full in fuller.items() if len(full) == 1 and not is_role(word)}
    return {name: only.get(name.lower(), spelled[name.lower()]) for name in names}


def read_subtitles(draft: Draft) -> Iterator[Change]:
    """Hide the times, numbers, notes and tags of WebVTT or SubRip. Sentences run across cues."""
    cues: list[list[Line]] = []
    has_notes = draft.text.lstrip().startswith("WEBVTT")
    for block in blocks(draft.lines()):
        is_time = [bool(CUE_TIMES.fullmatch(line.body)) for line in block] + [False]
        is_note = has_notes and re.match(r"(?:WEBVTT|NOTE|STYLE|REGION)\b", block[0].body)
        if is_note and not (any(is_time) or block[0].depth):
            continue
        cues.append([])
        for at, line in enumerate(block):
            is_number = is_time[at + 1] and (line.body.isdigit() or at == 0)
            if is_time[at]:
                cues.append([])
            elif not is_number:
                cues[-1].append(line)
    cues = list(filter(None, cues))
    # A meeting's transcript may have each speaker's name on the first line of the cue.
    are_named = len(cues) > 1 and all(
        len(cue) > 1 and re.fullmatch(r"[^\W\da-z][\w.'’-]*(?: [^\Wa-z][\w.'’-]*)*", cue[0].body)
        for cue in cues
    )
    position, speaker = 0, None
    for cue in cues:
        if are_named and (label := cue.pop(0)).body != speaker:
            span, speaker = (label.body_start, label.end), label.body
            yield Change(position, label.body_start)
            yield from start_turn(draft, span, span, speaker)
            position = label.end
        for line in cue:
            yield Change(position, line.body_start, BREAK if line.depth else "\n")
            yield from read_references(draft.text, line.body_start, line.end)
            position = line.end
            for tag in _CUE_TAG.finditer(draft.text, line.body_start, line.end):
                if tag[1] and tag[1] != speaker:
                    yield from start_turn(draft, tag.span(), tag.span(1), speaker := tag[1])
                else:
                    yield Change(*tag.span())
    yield Change(position, len(draft.text))

"""What the layout of lines means: headings, lists, tables, code and page ends with no markup."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from corefkit.english.lexicon import words
from corefkit.reading.draft import BREAK, Change, Draft, Line, blocks
from corefkit.syntax.text import PLACEHOLDER
from corefkit.wordlists import first_names

_RULE = re.compile(
    r"([-=~^*+_#.\"'`:|─═])(?=(?:.*?\1){2})(?:\1|[ +|:])++|[+|][-=+|: ]{3,}|--|!!! .*|:::.*"
)
_BOX = re.compile(r"([*#|])(?:\s+(.*\S))?\s+\1")
_ITEM = re.compile(
    r"(?:[-*+•◦▪‣●○■·–]\s+)?\[[ xX]\]\s+|[-*+–]\s+|[•◦▪‣●○■·\uf0b7]\s*|\[\^\w+\]:\s+|#{1,6}\s+"
    r"|(?:\d{1,3}(?:\.\d{1,3})*\.|\d{1,3}(?:\.\d{1,3})+(?=\s+[A-Z\"“])|[a-z]\."
    r"|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5})\))\s+"
)
_CELL_GAP = re.compile(r"(?:^|\s)\|(?:\s|$)|(?<![.?!:\s])(?: {4,}| *\t\s*)")
_GREETING = "Dear|Dearest|My dear|Hi|Hello|Hey|Good (?:morning|afternoon|evening)"
_GREETED = re.compile(rf"({_GREETING}) (?:[A-Z][\w.'’-]* ?){{1,5}}[,:!]?")
_SALUTATION = re.compile(
    rf"(?:{_GREETING})(?: [\w.'’&-]+){{0,5}}[,:!]"
    r"|(?:[A-Z]\w+ )?(?:[Rr]egards|[Ss]incerely|faithfully|wishes|truly|[Tt]hanks),"
    r"|(?:Best|Cheers),"
)
_SENTENCE_END = re.compile(r"(?:(?:[a-z]{4}|\b[a-z]{2,3}|[\d)”\"])\.|[?!:])[\"”’')]*$")
_JOINING_WORDS = words(
    "a about after an and are as at be because before between but by for from had has have her "
    "his if in into is its my nor not of on or our said says than that the their to under was "
    "were when where which while who whose will with your"
)
_FIELD = re.compile(r"[A-Z][\w-]*(?: [\w-]+){0,2}: +\S")
_SENTENCE_OPENERS = words("He She It They We There These")
_PAGE_NUMBER = re.compile(r"(?:page )?\d{1,4}(?: ?(?:of|/) ?\d+)?|[-–\[] ?\d{1,4} ?[-–\]]", re.I)
_DIRECTIVE = re.compile(r"\.\. (?:(note|warning|tip|important|seealso|version\w+|deprecated)::)?")
_CODE = re.compile(
    r"\$ \w|(?:\w+ )?[\w.\[\]\"']+ ?[-+:]?= ?\S|[\w.]+\(.*[(),];?$|.*\{$|[\])}][\])};,]*$|@[\w.]+\("
    r"|(?:def|class) \w+[(:]|import [\w.]+;?$|from [\w.]+ import |#include|for \w+ in \S+:$"
)
_UNFINISHED = re.compile(r"[^\W\d][,-]?$")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_UNWRAPPED = 200
"""A line longer than this was not wrapped: it is a whole paragraph."""


def hide_code(draft: Draft) -> Iterator[Change]:
    """Code that only its looks give away, and the directives of reStructuredText."""
    has_replies = "wrote:" in draft.text
    code_indent = None  # Blocks that are indented further than this go on with the code.
    introduced = False
    for block in blocks(draft.lines()):
        first, last = block[0], block[-1]
        whole = Change(first.start, last.end, f"{BREAK}---{BREAK}")
        if code_indent is not None and first.indent > code_indent and not first.depth:
            yield whole
            continue
        code_indent = None
        directive = _DIRECTIVE.match(first.body)
        if directive and directive[1]:
            yield Change(first.body_start, first.body_start + directive.end(), BREAK)
        elif directive:
            code_indent = first.indent
            yield whole
        elif first.depth == 3 and not has_replies:
            blank = _BLANK_LINE.search(draft.text, last.end)  # `>>>` is Python's prompt.
            yield whole._replace(end=blank.start() if blank else len(draft.text))
        elif _is_code(block, introduced):
            yield whole
        elif last.body.endswith("::"):
            code_indent = last.indent
            yield Change(last.end - 1, last.end)
        introduced = last.body.endswith((":", ".")) and last.indent < 4


def _is_code(block: list[Line], introduced: bool) -> bool:
    """Most of its lines look like code, or it is an indented command after a sentence."""
    first = block[0]
    if any(_SENTENCE_END.search(line.body[-12:]) and line.body[-1] != ":" for line in block):
        return False
    if 2 * sum(bool(_CODE.match(line.body[:_UNWRAPPED])) for line in block) >= len(block):
        return True
    is_command = first.body[0].islower() and not _ITEM.match(first.body)
    is_worded = sum(word in _JOINING_WORDS for word in first.body.split()) > 1
    is_set_off = introduced and first.indent >= 4 and block[-1].body[-1] not in ",;"
    return is_set_off and is_command and not is_worded


def mend_pages(draft: Draft) -> Iterator[Change]:
    """Hide page numbers and running heads, and join a sentence that a page's end has cut."""
    text, lines = draft.text, [line for line in draft.lines() if line.body]
    edges = [0, *(edge for line in lines for edge in (line.body_start, line.end)), len(text)]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    furniture = _page_furniture(lines, gaps)
    full = max(30, 0.75 * median([len(line.body) for line in lines] or [0]))
    kept = [at for at in range(len(lines)) if at not in furniture]
    yield from (Change(lines[at].body_start, lines[at].end) for at in furniture)
    for before, after in pairwise(kept):
        line, following = lines[before], lines[after]
        if after == before + 1 and not _is_wide(gaps[after]):
            continue
        is_cut = len(line.body) >= full and bool(_UNFINISHED.search(line.body[-2:]))
        goes_on = following.body[0].islower() or (_wants_more(line) and following.body[0].isalnum())
        is_level = line.depth == following.depth and following.indent <= line.indent + 1
        if is_cut and goes_on and is_level and not _ITEM.match(following.body):
            yield Change(line.end, following.body_start, "\n" + "> " * line.depth)


def _page_furniture(lines: list[Line], gaps: list[str]) -> set[int]:
    """`gaps[i]` is the white space before line `i`. A form feed there starts a page."""
    numbers = {
        at
        for at, line in enumerate(lines)
        if _PAGE_NUMBER.fullmatch(line.body)
        and (not line.body.isdigit() or _is_wide(gaps[at]) or _is_wide(gaps[at + 1]))
    }
    feeds = [at for at, gap in enumerate(gaps) if "\f" in gap]
    beside = {at + step for at in feeds for step in (-1, 0)}
    beside |= {at + step for at in numbers for step in (-1, 1)}
    forms = {
        at: re.sub(r"[\d\s]+", "", lines[at].body)
        for at in ({0, *beside} if beside else ())
        if 0 <= at < len(lines) and len(lines[at].body) < 100 and lines[at].body[-1] not in ".?!"
    }
    counts = Counter(forms.values())
    return numbers | {at for at, form in forms.items() if at and counts[form] > 1}


def _wants_more(line: Line) -> bool:
    return line.body.rsplit(maxsplit=1)[-1] in _JOINING_WORDS


def _is_wide(gap: str) -> bool:
    return gap.count("\n") > 1 or "\f" in gap


def hide_frames(draft: Draft) -> Iterator[Change]:
    """Underlines, rules, the sides of a box of stars, and the walls between a table's cells."""
    for block in blocks(draft.lines()):
        is_row = [bool(_CELL_GAP.search(line.body)) for line in block]
        for at, line in enumerate(block):
            start = line.body_start
            if _RULE.fullmatch(line.body):
                yield Change(start, line.end, "\n")
            elif (box := _BOX.fullmatch(line.body)) and box[1] != "|":
                yield Change(start, start + 1, " ")
                yield Change(line.end - 1, line.end)
            elif is_row[at] and (box or sum(is_row[max(at - 1, 0) : at + 2]) > 1):
                item = _ITEM.match(line.body)
                gaps = list(_CELL_GAP.finditer(line.body, item.end() if item else 0))
                yield from (Change(start + gap.start(), start + gap.end(), BREAK) for gap in gaps)
                yield Change(line.end, line.end, BREAK if gaps else "")


def end_blocks(draft: Draft) -> Iterator[Change]:
    """Put a blank line after each heading, item and salutation, and hide bullets and `>` marks."""
    lines = draft.lines()
    yield from (Change(line.start, line.body_start) for line in lines if line.depth)
    for block in blocks(lines):
        if block[0].start and not draft.text.endswith(BREAK, 0, block[0].start):
            yield Change(block[0].start, block[0].start, BREAK)
        if greeted := _GREETED.fullmatch(block[0].body[:60]):  # "Dear" is no part of the name.
            yield Change(block[0].body_start, block[0].body_start + greeted.end(1))
        width = max(len(line.body) for line in block)
        opens = True  # Whether the line before starts a sentence.
        styles: set[str] = set()
        for before, line in zip([None, *block], block, strict=False):
            item = _ITEM.match(line.body)
            if before is not None:
                ends = _ends_block(draft, before, line, width, opens)
                in_list = item and styles and _style(item[0]) in (*styles, "-", "*")
                if (
                    item
                    and item[0].isascii()
                    and not (ends or in_list or _leads_to_item(before, width))
                ):
                    item = None  # The wrapping has put a number or a dash first on the line.
                if item or ends:
                    yield Change(line.start, line.start, BREAK)
                opens = bool(item or ends or _SENTENCE_END.search(before.body[-12:]))
            if item:
                styles.add(_style(item[0]))
                yield Change(line.body_start, line.body_start + item.end())


def _style(marker: str) -> str:
    """What the markers of one list have in common: "(a)" for "(iv)", and "1." for "12."."""
    return re.sub(r"[a-zA-Z]+", "a", re.sub(r"\d+", "1", marker.strip()))


def _leads_to_item(line: Line, width: int) -> bool:
    ends_clause = line.body.endswith((".", ":", ";", "; and", "; or", ", and", ", or"))
    return ends_clause or len(line.body) < 0.7 * width


def _ends_block(draft: Draft, line: Line, following: Line, width: int, opens: bool) -> bool:
    """Whether the writer ended this line, and not the wrapping."""
    body, next_word = line.body, following.body.split(maxsplit=1)[0]
    if opens and len(body) < 50 and (_SALUTATION.fullmatch(body) or _GREETED.fullmatch(body)):
        return True
    if opens and _FIELD.match(body) and _FIELD.match(following.body) and not _wants_more(line):
        return True  # The fields of a form, such as "Size: small" and "Colour: red".
    if next_word[0].islower() or next_word[0] in "(,;&":
        return False
    needed = len(body) + 1 + len(next_word)
    has_room = needed < 0.75 * width or (next_word in ("The", "This") and needed < min(width, 30))
    if _SENTENCE_END.search(body[-12:]):
        return has_room or len(body) > _UNWRAPPED
    if next_word in _SENTENCE_OPENERS and body[-1].isalnum() and not _wants_more(line):
        return True
    # A line that is short only because its markup is hidden was wrapped all the same.
    if not opens or draft.ends[line.end - 1] - draft.starts[line.body_start] > 70:
        return False
    item = _ITEM.match(body)
    heading = body[item.end() if item else 0 :].split()
    last = heading[-1]
    if not (last[-1].isalnum() or last[-1] in ")" + PLACEHOLDER) or last in _JOINING_WORDS:
        return False
    if all(not word[0].islower() or word in _JOINING_WORDS for word in heading):
        cuts_name = (
            last.lower() in first_names() and last.istitle() and next_word not in ("I", last)
        )
        return (has_room or needed < 25) and not cuts_name
    is_verb = last.islower() and last.endswith("ed")
    return has_room and len(heading) <= 6 and heading[0][0].isupper() and not is_verb

"""What a text's looks mean where it has no markup: blocks, frames, page ends and addresses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median

from corefkit.reading.markup import CALLOUT, WORDED
from corefkit.reading.prose import BREAK, Change, Draft, Line, Literal, blocks
from corefkit.syntax.text import PLACEHOLDER

_RULE = re.compile(r"[-=~^*+_#.\"'`:|─═ ]{3,}|--")
_CALLOUT = re.compile(
    rf"(?:!!!|\?\?\?\+?|:::++) *+(?:{CALLOUT})\b|:::++(?: *+\{{[\w.-]++\}})?", re.IGNORECASE
)
_ITEM = re.compile(
    r"(?:[-*+•◦▪‣●○■·]\s+)?\[[ xX]\]\s+|[-*+]\s+|[•◦▪‣●○■·\uf0b7]\s*|\[\^\w+\]:\s+|#{1,6}\s+"
    r"|(?:\d{1,3}(?:\.\d{1,3})*\.|\d{1,3}(?:\.\d{1,3})+(?=\s+[A-Z\"“])|[a-z]\."
    r"|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5})\))\s+"
    r"|(?=[–—―])"  # A dash starts a block too, but stays, since it may open a speech.
)
_CELL_GAP = re.compile(r"(?:^|\s)\|(?:\s|$)|(?<![.?!:\s])(?: {4,}| *\t\s*)")
_GREETING = "Dear|Dearest|My dear|Hi|Hello|Hey|Good (?:morning|afternoon|evening)"
_GREETED = re.compile(rf"({_GREETING})(?: [A-Z][\w.'’-]*){{1,5}}[,:!]?")
_SALUTATION = re.compile(
    rf"(?:{_GREETING})(?: [\w.'’&-]+){{0,5}}[,:!]|{_GREETED.pattern}|(?:Best|Cheers),"
    r"|(?:[A-Z]\w+ )?(?:[Rr]egards|[Ss]incerely|faithfully|wishes|truly|[Tt]hanks),"
)
_SENTENCE_END = re.compile(r"(?:(?:[a-z]{4}|\b[a-z]{2,3}|[\d)”\"])\.|[?!:])[\"”’')]*$")
_JOINING = re.compile(
    "a|about|after|an|and|are|as|at|be|because|before|between|but|by|for|from|had|has|have|her|"
    "his|if|in|into|is|its|my|nor|not|of|on|or|our|said|says|than|that|the|their|to|under|was|"
    "were|when|where|which|while|who|whose|will|with|your"
)
_FIELD = re.compile(r"[A-Z][\w-]*(?: [\w-]+){0,2}: +\S")
_PAGE_NUMBER = re.compile(r"(?:page |[-–\[] ?)?(\d{1,4})(?: ?(?:of|/) ?\d+| ?[-–\]])?", re.I)
_UNWRAPPED = 200
"""A line longer than this was not wrapped: it is a whole paragraph."""

_CHUNK = re.compile(rf"[^\s<>\"“”{PLACEHOLDER}—]+")
_HINT = re.compile(r"[/\\@=]|\w\.[a-z]|\w\(\)|\w::\w")
_URL = re.compile(r"\w+://.+|www\..+|mailto:.+|[\w.+-]+@\w[\w-]*\.[\w.-]+")
_PATH = re.compile(
    r"(?:~|\.\.?)?/[\w.].*|[A-Z]:\\.+|[\w.-]+\\[\w.\\-]+"  # Paths with a root or backslashes.
    r"|[\w.-]+/.*[\w*]\.[a-z]\w{0,4}|[\w.-]+/[\w./-]*/|\w[\w-]*\.[a-z]{2,4}/.*"
    r"|(?!(?:s?he|hi[ms]|hers?|the(?:y|m|irs?)|its?)/)[a-z][\w.-]*(?:/[\w.-]+){2,}"
    r"|[\w.-]+\.(?:com|org|net|io|html?|md|txt|py|js|json|ya?ml|toml|csv|pdf|xml|cfg)"
    r"|--?[a-z][\w-]*=.+|[\w.]+=[^=]+|[\w.]+\(\)|\w+(?:::\w+)+"  # Options, calls and names in code.
)
_SLOT_OR_FORMULA = re.compile(
    r"\{\{[^{}]{1,300}\}\}|\$\{[^{}]{1,200}\}|\$\$[^$]{1,2000}\$\$"
    r"|\$[a-zA-Z\\][^$\n]{0,100}(?<!\s)\$(?!\w)"
)
_MARKS = re.compile(
    r"\[(?:\^[\w-]+|\d{1,3}(?:[,–-] ?\d{1,3})*|note \d+|citation needed|edit)\]_?|\[!\w+\][-+]?"
    r"|\[(?<=[.,]\[)[a-z]\]|\{%[^{}]{1,300}%\}|\{#[\w-]+\}|\{:[^{}]{1,200}\}|¶(?<!\s¶)"
    r"|[¹²³⁰⁴-⁹†‡](?:(?<=[.,;:”\")].)|(?<=\w{4}.))[¹²³⁰⁴-⁹]*"
    r"|\d(?<=[a-z]{3}[.,]\d)\d?(?=\s+[A-Z])"  # A PDF's raised number: "in winter.4 He".
)
_WRAPPED_HYPHEN = re.compile(r"([-\xad‐])[ \t]*+(?:\r\n|[\r\n])[ \t]*+([^\W\d_]+)")
_LAST_WORD = re.compile(r"[^\W\d_]+$")


def mend_pages(draft: Draft) -> Iterator[Change]:
    """Hide page numbers and running heads, and join a sentence that a page's end has cut."""
    text, lines = draft.text, [line for line in draft.lines() if line.body]
    gaps = ["", *(text[line.end : after.body_start] for line, after in pairwise(lines))]
    furniture = _page_furniture(lines, gaps, len(text))
    yield from (lines[at].hidden() for at in furniture)
    full = max(30, 0.75 * median([len(line.body) for line in lines] or [0]))
    for before, after in pairwise(at for at in range(len(lines)) if at not in furniture):
        line, following = lines[before], lines[after]
        is_apart = after > before + 1 or gaps[after].count("\n") > 1 or "\f" in gaps[after]
        if is_apart and len(line.body) >= full and re.search(r"[^\W\d][,-]?$", line.body[-2:]):
            first = following.body[0]
            goes_on = first.islower() or (_wants_more(line) and first.isalnum())
            is_level = line.depth == following.depth and following.indent <= line.indent + 1
            if goes_on and is_level and not _ITEM.match(following.body):
                yield Change(line.end, following.body_start, "\n" + "> " * line.depth)


def _page_furniture(lines: list[Line], gaps: list[str], size: int) -> set[int]:
    """Pages show in form feeds, or in numbers that count up with a page's text between them."""
    edges = {at + step for at, gap in enumerate(gaps) if "\f" in gap for step in (-1, 0)}
    found = ((at, _PAGE_NUMBER.fullmatch(line.body)) for at, line in enumerate(lines))
    values = {at: int(number[1]) for at, number in found if number}
    seen = set(values.values()) if size > 300 * len(values) else set()
    numbers = {at for at, page in values.items() if at in edges or {page - 1, page + 1} & seen}
    edges |= {at + step for at in numbers for step in (-1, 1)}
    forms = {
        at: re.sub(r"[\d\s]+", "", lines[at].body)
        for at in ({0, *edges} if edges else ())
        if 0 <= at < len(lines) and len(lines[at].body) < 100 and lines[at].body[-1] not in ".?!"
    }
    counts = Counter(forms.values())
    return numbers | {at for at, form in forms.items() if at and counts[form] > 1}


def _wants_more(line: Line) -> bool:
    return bool(_JOINING.fullmatch(line.body.rsplit(maxsplit=1)[-1]))


def hide_frames(draft: Draft) -> Iterator[Change]:
    """Underlines, rules, the marks of callouts, and the walls between a table's cells."""
    for block in blocks(draft.lines()):
        is_table = sum(bool(_CELL_GAP.search(line.body)) for line in block) > 1
        for line in block:
            start, item = line.body_start, _ITEM.match(line.body)
            if _RULE.fullmatch(line.body):
                yield line.hidden("\n")
            elif callout := _CALLOUT.match(line.body):
                yield Change(start, start + callout.end(), BREAK)
            elif is_table and (gaps := [*_CELL_GAP.finditer(line.body, item.end() if item else 0)]):
                yield from (Change(start + gap.start(), start + gap.end(), BREAK) for gap in gaps)
                yield Change(line.end, line.end, BREAK)


def end_blocks(draft: Draft) -> Iterator[Change]:
    """Put a blank line after each heading, item and salutation, and hide bullets and `>` marks."""
    yield from (Change(line.start, line.body_start) for line in draft.lines() if line.depth)
    for block in blocks(draft.lines()):
        if block[0].start and not draft.text.endswith(BREAK, 0, block[0].start):
            yield Change(block[0].start, block[0].start, BREAK)
        if greeted := _GREETED.fullmatch(block[0].body[:60]):  # "Dear" is no part of the name.
            yield Change(block[0].body_start, block[0].body_start + greeted.end(1))
        width = max(len(line.body) for line in block)
        opens = True  # Whether the line before starts a sentence.
        in_list = False
        for before, line in zip([None, *block], block, strict=False):
            item = _ITEM.match(line.body)
            if before is not None:
                ends = _ends_block(draft, before, line, width, opens)
                ends_clause = before.body.endswith((*".:;?!", "; and", "; or", ", and", ", or"))
                may_be_wrapped = not (ends or ends_clause or len(before.body) < 0.7 * width)
                if item and item[0].isascii() and may_be_wrapped and not in_list:
                    item = None  # The wrapping has put a number or a dash first on the line.
                if item or ends:
                    yield Change(line.start, line.start, BREAK)
                opens = bool(item or ends or _SENTENCE_END.search(before.body[-12:]))
            if item:
                in_list = True
                yield Change(line.body_start, line.body_start + item.end())


def _ends_block(draft: Draft, line: Line, following: Line, width: int, opens: bool) -> bool:
    """Whether the writer ended this line, and not the wrapping."""
    body, next_word = line.body, following.body.split(maxsplit=1)[0]
    if opens and len(body) < 50 and _SALUTATION.fullmatch(body):
        return True
    if opens and _FIELD.match(body) and _FIELD.match(following.body) and not _wants_more(line):
        return True  # The fields of a form, such as "Size: small" and "Colour: red".
    if next_word[0].islower() or next_word[0] in "(,;&" or _wants_more(line):
        return False
    needed = len(body) + 1 + len(next_word)
    has_room = needed < 0.75 * width or (next_word in ("The", "This") and needed < min(width, 30))
    if _SENTENCE_END.search(body[-12:]):
        return has_room or len(body) > _UNWRAPPED
    if next_word in ("He", "She", "It", "They", "We", "There", "These") and body[-1].isalnum():
        return True
    # A line that is short only because its markup is hidden was wrapped all the same.
    was_short = draft.ends[line.end - 1] - draft.starts[line.body_start] <= 70
    if not (opens and was_short and (body[-1].isalnum() or body[-1] in ")" + PLACEHOLDER)):
        return False
    item = _ITEM.match(body)
    heading = body[item.end() if item else 0 :].split()
    if all(not word[0].islower() or _JOINING.fullmatch(word) for word in heading):
        return has_room or needed < 25
    return has_room and len(heading) <= 6 and heading[0][0].isupper()


def hide_marks(draft: Draft) -> Iterator[Change]:
    """Footnote marks, and the tags and attributes of site generators, unless they hold a title."""
    for found in _MARKS.finditer(draft.text):
        if not _holds_prose(found[0]):
            yield Change(*found.span())


def _holds_prose(marked: str) -> bool:
    """The words in a tag's attributes, as in `{{< img alt="A boat at sea." >}}`, do not count."""
    return bool(WORDED.search(marked)) and not (marked[0] == "{" and "=" in marked)


def find_literals(draft: Draft, only_urls: bool) -> Iterator[Change]:
    """Addresses, paths, slots and formulas, each as one word."""
    text = draft.text
    spans = [
        found.span()
        for found in (() if only_urls else _SLOT_OR_FORMULA.finditer(text))
        if PLACEHOLDER not in found[0] and not _holds_prose(found[0])
    ]
    for chunk in _CHUNK.finditer(text) if _HINT.search(text) else ():
        if len(chunk[0]) < 500 and _HINT.search(chunk[0]):  # A longer run is one word anyway.
            word = chunk[0].lstrip("([{'‘")
            start, word = chunk.end() - len(word), _without_ending(word)
            if _URL.fullmatch(word) or (not only_urls and _PATH.fullmatch(word)):
                spans.append((start, start + len(word)))
    for start, end in spans:
        yield Change(start, end, Literal(text[start:end], draft.written(start, end), False))


def _without_ending(word: str) -> str:
    """Without the sentence's punctuation. A bracket that the word itself opened is kept."""
    bare = word.rstrip(".,;:!?'’)]}")
    closed = min(bare.count("(") - bare.count(")"), word.count(")", len(bare)))
    return word[: len(bare) + max(closed, 0)].removesuffix("'s").removesuffix("’s")


def join_words(draft: Draft, is_known: Callable[[str], bool]) -> Iterator[Change]:
    """Undo a typesetter's work. At a line's end "well-known" keeps its hyphen, "com-pany" not."""
    text = draft.text
    for found in re.finditer("[ﬀ-ﬆ]|[\xad\u200b\u2060]", text):
        yield Change(*found.span(), unicodedata.normalize("NFKC", found[0]) * found[0].isalpha())
    cuts = list(_WRAPPED_HYPHEN.finditer(text))
    compounds = set(re.findall(r"\b[^\W\d_]++-[^\W\d_]+", text.lower())) if cuts else set()
    for cut in cuts:
        before = _LAST_WORD.search(text, max(cut.start() - 30, 0), cut.start())
        if not before or cut[2] in ("and", "or"):
            continue
        first, second = (unicodedata.normalize("NFKC", part) for part in (before[0], cut[2]))
        are_words = is_known(first) and is_known(second) and not is_known(first + second)
        is_compound = are_words or second.istitle() or f"{first}-{second}".lower() in compounds
        yield Change(cut.start() + (is_compound and cut[1] != "\xad"), cut.start(2))

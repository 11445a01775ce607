"""What is prose in HTML."""

import re
from html import escape, unescape
from html.parser import HTMLParser

from corefkit.english.lexicon import words
from corefkit.reading.draft import BREAK, Change, Literal

BLOCKS = words(
    "address article aside blockquote body button caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main "
    "menu nav ol optgroup option p pre section select summary table tbody td textarea tfoot th "
    "thead title tr ul"
)
CODE = words("code kbd samp tt var")
SKIPPED = words("iframe math noscript pre rp rt script style svg template textarea")
_FOOTNOTE_MARK = re.compile(r"\W*(?:\d[\d\W]*|[a-z]|(?:note|citation) \w+)?\W*")
_REFERENCE = re.compile(r"&#?\w{1,32};")
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]")
_DECLARATION = re.compile(r"<!\[(?!CDATA\[)")


def read_html(text: str, offset: int = 0) -> list[Change]:
    """The changes that leave only the prose of `text`, which starts at `offset` in the draft."""
    # The parser raises an error for a marked section that it does not know.
    events = _Events(_DECLARATION.sub("<!-", text)).found
    ends = [start for start, _, _ in events[1:]] + [len(text)]
    closing = _closing_tags(events)
    # A text with only inline tags, such as a chat message, still means its line breaks.
    reflows = any(kind == "start" and name in BLOCKS for _, kind, name in events)
    changes: list[Change] = []
    quotes = skip_to = 0
    for at, ((start, kind, name), end) in enumerate(zip(events, ends, strict=False)):
        if at < skip_to:
            continue
        if kind == "text":
            changes += _in_text(text, start, end, reflows)
            continue
        if name == "blockquote":
            quotes = max(quotes + (1 if kind == "start" else -1), 0)
        # Quotations get an e-mail's marks, from which their speakers are found.
        gap = BREAK if name in BLOCKS else "\n" if name == "br" else ""
        change = Change(start, end, gap and gap + "> " * quotes)
        if (last := closing.get(at)) is not None:
            inside = "".join(data for _, kind, data in events[at:last] if kind == "text")
            if (whole := element(name, inside)) is not None:
                change, skip_to = Change(start, ends[last], whole or change.text), last + 1
        elif kind == "start" and name in ("pre", "script", "style"):
            change, skip_to = Change(start, len(text)), len(events)
        changes.append(change)
    return [Change(start + offset, end + offset, new) for start, end, new in changes]


def element(name: str, inside: str) -> str | Literal | None:
    """What a whole element is taken for, given its text. None if its text is prose."""
    shown = " ".join(inside.split())
    if name in CODE and shown:
        return Literal(shown, f"<{name}>{escape(shown, quote=False)}</{name}>")
    return "" if name in SKIPPED or (name == "sup" and _FOOTNOTE_MARK.fullmatch(shown)) else None


def read_references(text: str, start: int, end: int) -> list[Change]:
    """The character that each reference such as `&amp;` stands for."""
    references = _REFERENCE.finditer(text, start, end)
    return [Change(*one.span(), new) for one in references if (new := unescape(one[0])) != one[0]]


def _in_text(text: str, start: int, end: int, reflows: bool) -> list[Change]:
    changes = read_references(text, start, end)
    if reflows:
        changes += [Change(*one.span(), " ") for one in _ODD_SPACE.finditer(text, start, end)]
    return changes


def _closing_tags(events: list[tuple[int, str, str]]) -> dict[int, int]:
    """For each element that may not be prose, the event that ends it."""
    opened: dict[str, list[int]] = {name: [] for name in (*CODE, *SKIPPED, "sup")}
    closing = {}
    for at, (_, kind, name) in enumerate(events):
        if kind == "start" and name in opened:
            opened[name].append(at)
        elif kind == "end" and opened.get(name):
            closing[opened[name].pop()] = at
    return closing


class _Events(HTMLParser):
    """Each piece of the page as (start, kind, tag name or text). It ends where the next starts."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self.found: list[tuple[int, str, str]] = []
        self.feed(text)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add("start", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._add("empty", tag)

    def handle_data(self, data: str) -> None:
        self._add("text", data)

    def handle_comment(self, data: str) -> None:
        self._add("other", "")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _add(self, kind: str, content: str) -> None:
        line, column = self.getpos()
        self.found.append((self._line_starts[line - 1] + column, kind, content))

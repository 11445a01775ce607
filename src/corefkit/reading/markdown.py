"""What is prose in Markdown.

markdown-it-py gives the lines of blocks, but no positions inside them. So its inline rules are
wrapped, to note the characters that each one consumes.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html import unescape
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline

from corefkit.reading.draft import BREAK, NEWLINE, Change, Draft, Literal, blocks
from corefkit.reading.html import BLOCKS, CODE, SKIPPED, element, read_html

_Rule = Callable[[StateInline, bool], bool]

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)\r?\n[\w-]+ ?[:=].*?\n\1(?=\s|\Z)", re.DOTALL)
_LINE_PREFIX = re.compile(r"(?:^|(?<=[\r\n]))[ \t>]+|\r")
_HAS_MARKS = re.compile(r"[\\`*_~\[<&]")
_TAG_NAME = re.compile(r"<(/?)(\w+)")
_TAG = re.compile(r"<[^<>]*>")
_ROLE = re.compile(r"(?::[\w.+-]+)+:$")
_REFERENCE_LINK = re.compile(r"(?<![\w\]\\])\[(?!\d+\])([^\[\]]+)\]\[([^\[\]]*)\]")
_REST_LINK = re.compile(r"`([^`<]+?)(\s*<[^`>]*>)?`__?(?!\w)")


def read_markdown(draft: Draft) -> list[Change]:
    """Everything between the inline contents of blocks is markup or code, and ends a block."""
    text = draft.text.replace("\0", " ")
    if front := _FRONT_MATTER.match(text):
        text = re.sub(r"[^\r\n]", " ", front[0]) + text[front.end() :]
    line_starts = [0, *(found.end() for found in NEWLINE.finditer(text)), len(text)]
    environment: dict[str, Any] = {}
    changes, position, quotes = [], 0, 0
    for token in _parser().parse(text, environment):
        quotes += token.nesting * (token.tag == "blockquote")
        if token.type not in ("inline", "html_block") or not token.map:
            continue
        first, last = (line_starts[line] for line in token.map)
        start, end = _extent(text, token.content, max(first, position), last)
        changes.append(Change(position, start, BREAK + "> " * quotes))
        if token.type == "inline":
            changes += _inline(draft, start, end, environment)
        else:
            changes += read_html(text[start:end], start)
        position = end
    return [*changes, Change(position, len(text))]


def read_inline_marks(draft: Draft) -> list[Change]:
    """Only code spans, emphasis and the like, for a text whose blocks are laid out by eye."""
    found = blocks(draft.lines())
    return [
        one for lines in found for one in _inline(draft, lines[0].body_start, lines[-1].end, {})
    ]


def _extent(text: str, content: str, start: int, limit: int) -> tuple[int, int]:
    """Where a block's content lies. The parser has dropped line prefixes and escapes of `|`."""
    found, position = [], start
    for piece in filter(None, map(str.strip, re.split(r"\n|(?=\|)", content))):
        if (at := text.find(piece, position, limit)) >= 0:
            found.append(at)
            position = at + len(piece)
    return found[0] if found else start, position


def _inline(draft: Draft, start: int, end: int, environment: dict[str, Any]) -> Iterator[Change]:
    source = draft.text[start:end]
    if not _HAS_MARKS.search(source):
        return
    source = _LINE_PREFIX.sub(lambda prefix: " " * len(prefix[0]), source)
    notes = _Notes(source)
    _parser().inline.parse(source, _parser(), environment | {"notes": notes}, [])
    # Whether a `*` or `_` is emphasis is only known once the whole block has been parsed.
    marks = [Change(at, at + 1) for at, token in notes.delimiters if not token.content]
    # In a passage that was cut from a page, a link may have lost its definition.
    for link in _REFERENCE_LINK.finditer(source):
        marks += [Change(link.start(), link.start(1)), Change(link.end(1), link.end())]
        notes.locked += [] if link[2] else [link.span()]
    draft.locked += [
        draft.starts[[start + first, start + last]].tolist() for first, last in notes.locked
    ]
    for first, last, text in (*notes.changes, *marks):
        yield Change(start + first, start + last, text)


class _Notes:
    """A method for each inline rule, called when the rule has consumed `start:state.pos`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.changes: list[Change] = []
        self.delimiters: list[tuple[int, Any]] = []
        self.locked: list[tuple[int, int]] = []

    def escape(self, state: StateInline, start: int) -> None:
        if not self.source[start + 1 : start + 2].isalnum():
            self.changes.append(Change(start, start + 2, self.source[start + 1 : start + 2]))

    def backticks(self, state: StateInline, start: int) -> None:
        written = self.source[start : state.pos]
        if not (shown := " ".join(written.strip("`").split())):
            return
        if written.count("'") and written.rstrip("`")[-1].isspace() and written[1] != " ":
            state.pos = start + len(written) - len(written.lstrip("`"))  # `Old-style' quotes.
        elif link := _REST_LINK.match(self.source, start):
            self.changes += [Change(start, start + 1), Change(link.end(1), link.end())]
            self.locked.append(link.span())
        else:
            role = _ROLE.search(self.source, max(start - 40, 0), start)
            start = role.start() if role else start
            written = " ".join(self.source[start : state.pos].split())
            self.changes.append(
                Change(start, state.pos, Literal(shown.lstrip("~") or shown, written))
            )

    def emphasis(self, state: StateInline, start: int) -> None:
        marks = range(start, state.pos)
        self.delimiters += zip(marks, state.tokens[-len(marks) :], strict=True)

    def strikethrough(self, state: StateInline, start: int) -> None:
        self.changes.append(Change(start, state.pos))

    def link(self, state: StateInline, start: int) -> None:
        end = state.pos
        label_end = state.md.helpers.parseLinkLabel(state, start, False)
        self.changes += [Change(start, start + 1), Change(label_end, end)]
        if self.source[label_end:end] in ("]", "][]"):
            self.locked.append((start, end))

    def image(self, state: StateInline, start: int) -> None:
        self.changes.append(Change(start, state.pos))

    def autolink(self, state: StateInline, start: int) -> None:
        written = self.source[start : state.pos]
        self.changes.append(Change(start, state.pos, Literal(written[1:-1], written, False)))

    def entity(self, state: StateInline, start: int) -> None:
        self.changes.append(Change(start, state.pos, unescape(self.source[start : state.pos])))

    def html_inline(self, state: StateInline, start: int) -> None:
        tag = _TAG_NAME.match(self.source, start)
        name = tag[2].lower() if tag else ""
        gap = BREAK if name in BLOCKS else "\n" if name == "br" else ""
        self.changes.append(Change(start, state.pos, gap))
        if tag and not tag[1] and name in (*CODE, *SKIPPED, "sup"):
            closing = re.compile(rf"</{name}\s*>", re.IGNORECASE).search(self.source, state.pos)
            inside = closing and unescape(_TAG.sub("", self.source[state.pos : closing.start()]))
            if closing and (whole := element(name, inside or "")) is not None:
                self.changes.append(Change(start, closing.end(), whole))


def _noting(name: str, rule: _Rule) -> _Rule:
    def noted(state: StateInline, silent: bool) -> bool:
        start, matched = state.pos, rule(state, silent)
        # A silent call only looks ahead, and an image's caption is parsed as a text of its own.
        if matched and not silent and state.src is state.env["notes"].source:
            getattr(state.env["notes"], name)(state, start)
        return matched

    return noted


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.disable(["inline", "text_join", "fragments_join"])
    rules: dict[str, _Rule] = {
        "escape": rules_inline.escape,
        "backticks": rules_inline.backtick,
        "emphasis": rules_inline.emphasis.tokenize,
        "strikethrough": rules_inline.strikethrough.tokenize,
        "link": rules_inline.link,
        "image": rules_inline.image,
        "autolink": rules_inline.autolink,
        "entity": rules_inline.entity,
        "html_inline": rules_inline.html_inline,
    }
    for name, rule in rules.items():
        parser.inline.ruler.at(name, _noting(name, rule))
    # The first parse compiles the rules, which threads must not do at the same time.
    parser.parse("Ready")
    parser.inline.parse("Ready", parser, {}, [])
    return parser

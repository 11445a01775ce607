"""What is prose in Markdown, HTML and reStructuredText.

Markup that the caller, a suffix or a signature has told is read by its standard. Markup that is
only guessed hides no block that reads as sentences, and no tag that a sentence may just mention.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partialmethod
from html import escape, unescape
from html.parser import HTMLParser
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from corefkit.reading.prose import BREAK, Change, Draft, Literal, blocks

WORDED = re.compile(r"\b[^\W\d_]++,? (?:[^\W\d_]++[.?!](?!\S)|(?:[^\W\d_]++,? ){2}[^\W\d_])")
"""Finds what reads as a sentence: two words and a stop, or four words in a row."""

CALLOUT = (
    "abstract|admonition|attention|caution|danger|example|hint|important|info|note|tip|warning"
)

_BLOCK = re.compile(
    "address|article|aside|blockquote|body|button|caption|center|d[dlt]|details|dialog|div|"
    "fieldset|figcaption|figure|footer|form|h[1-6r]|head|header|html|legend|li|main|menu|nav|"
    "[ou]l|optgroup|option|p|pre|section|select|summary|t[dhr]|table|tbody|textarea|tfoot|thead|title"
)
_CODE = ("code", "kbd", "samp", "tt", "var")
_SKIPPED = re.compile("iframe|math|noscript|pre|rp|rt|script|style|svg|template|textarea")
_GAPS = {"br": "\n", "wbr": ""} | dict.fromkeys(("img", "input", "svg", "math", "iframe"), " ")
_TAG = re.compile(
    r"""<(/?)([a-zA-Z][\w:-]*+)([\s/](?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)?>|<[!?][^<>]*+>|<"""
)
_FOOTNOTE_MARK = re.compile(r"\W*+(?:\d[\d\W]*+|[a-z]|(?:note|citation) \w+)?\W*")
_REFERENCE = re.compile(r"&#?\w{1,32};?")
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]")

_DEEPEST = 60
_HAS_MARKS = re.compile(r"[\\`*_~\[<]")
_LINE_PREFIX = re.compile(r"(?:^|(?<=[\r\n]))[ \t>]+|\r")
_ROLE = re.compile(r"(?::[\w.+-]+)+:$")
_REFERENCE_LINK = re.compile(r"(?<![\w\]\\])!?\[(?!\d+\])([^\[\]]++)\]\[([^\[\]]*+)\]")
_RST_LINK = re.compile(r"`([^`<]*[^`<\s])(\s*+<[^`>]*+>)?`__?(?!\w)")
_DIRECTIVE = re.compile(r"\.\. (?:(?:\|[^|]+\| )?([\w:-]+)::|\[[^\]]+\])?")
_CODE_DIRECTIVE = re.compile(r"code|literal|include|doctest|test|math|raw|image|toctree|highlight")


def read_html(draft: Draft, is_told: bool, is_page: bool) -> Iterator[Change]:
    """In a page, line breaks mean nothing from the first block element on."""
    events = _Events(_only_tags(draft, is_told, is_page)).found
    ends = [start for start, _, _ in events[1:]] + [len(draft.text)]
    last_events = _last_events(events)
    quotes, skip_to, reflows = 0, 0, False
    for at, (start, kind, name) in enumerate(events):
        if at < skip_to:
            continue
        if kind == "text":
            yield from read_references(draft.text, start, ends[at], is_told)
            spaces = _ODD_SPACE.finditer(draft.text, start, ends[at]) if reflows else ()
            yield from (Change(*space.span(), " ") for space in spaces)
            continue
        if name == "blockquote":
            quotes = max(quotes + (1 if kind == "start" else -1), 0)
        gap = BREAK if _BLOCK.fullmatch(name) else _GAPS.get(name, "")
        reflows |= is_page and gap == BREAK
        # Quotations get an e-mail's marks, from which their speakers are found.
        text: str | Literal = gap + "> " * min(quotes, _DEEPEST) * ("\n" in gap)
        last = last_events.get(at, at)
        is_closed = events[last][1:] == ("end", name)
        if is_closed and (name in _CODE or (name == "sup" and last - at < 12)):
            source = draft.source[slice(*draft.in_source(start, ends[last]))]
            inside = " ".join(unescape(re.sub(r"<[^<>]*>", "", source)).split())
            if name == "sup":
                last = last if _FOOTNOTE_MARK.fullmatch(inside) else at
            elif inside:
                text = Literal(inside, f"<{name}>{escape(inside, quote=False)}</{name}>")
        elif not _SKIPPED.fullmatch(name):
            last = at
        yield Change(start, ends[last], text)
        skip_to = last + 1


def read_references(text: str, start: int, end: int, is_lax: bool = False) -> Iterator[Change]:
    """The character that each reference stands for. A page may leave out the `;` of `&nbsp;`."""
    for found in _REFERENCE.finditer(text, start, end):
        if (new := unescape(found[0])) != found[0] and (is_lax or found[0][-1] == ";"):
            # In "&nbspleft", the letters after the name are no part of the reference.
            rest = len(new) - 1 if new and found[0].endswith(new[1:]) else 0
            yield Change(found.start(), found.end() - rest, new[: len(new) - rest])


def _only_tags(draft: Draft, is_told: bool, is_page: bool) -> str:
    """The text with a space for each `<` that opens no tag.

    From such a `<`, `html.parser` would swallow the words up to the next `>`, or search the rest
    of the text for one.
    """
    text = draft.text
    last_end = {end[1].lower(): end.start() for end in re.finditer(r"</([\w:-]++)\s*+>", text)}
    last_comment = text.rfind("-->")

    def is_tag(tag: re.Match[str]) -> bool:
        at, name, attributes = tag.start(), (tag[2] or "").lower(), (tag[3] or "").strip()
        if draft.source[draft.starts[at]] == "\\":
            return False
        if text.startswith("<!--", at):
            return at + 3 < last_comment
        if not name or tag[1]:
            return bool(tag[1]) or (is_page and tag[0] != "<")
        is_closed = at < last_end.get(name, 0)
        if name in ("script", "style") and not is_closed:
            return is_page and not WORDED.search(text, at, at + 1000)
        if is_told or re.search("=[\"']|^/$", attributes) or (is_closed and "=" in attributes):
            return True
        starts_block = _BLOCK.fullmatch(name) and text[at - 1 : at] in ("", "\n", ">")
        needs_no_end = starts_block or name in ("br", "hr", "img", "li", "p", "rt", "td")
        return bool(is_closed or needs_no_end) and len(attributes.split()) < 2

    # The parser raises an error for a marked section that it does not know.
    return _TAG.sub(lambda tag: tag[0] if is_tag(tag) else tag[0].replace("<", " "), text).replace(
        "<![", "<! "
    )


def _last_events(events: list[tuple[int, str, str]]) -> dict[int, int]:
    """The last event of each element. One with no end tag ends where its parent does."""
    last: dict[int, int] = {}
    stack: list[tuple[int, str]] = []
    opened: Counter[str] = Counter()
    for at, (_, kind, name) in enumerate(events):
        if kind == "start":
            ends_annotation = name in ("rb", "rp", "rt") or _BLOCK.fullmatch(name)
            if ends_annotation and stack and stack[-1][1] in ("rp", "rt"):
                last.setdefault(stack[-1][0], at - 1)
            stack.append((at, name))
            opened[name] += 1
        while kind == "end" and opened[name]:
            first, inner = stack.pop()
            opened[inner] -= 1
            last.setdefault(first, at if inner == name else at - 1)
            if inner == name:
                break
    return {at: len(events) - 1 for at, name in stack if name in ("script", "style")} | last


class _Events(HTMLParser):
    """Each piece of the page as (start, kind, tag name). It ends where the next one starts."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self.found: list[tuple[int, str, str]] = []
        self.feed(text.replace("&", " "))  # References are read later, with their offsets.
        self.close()

    def _add(self, kind: str, name: str, attributes: object = None) -> None:
        line, column = self.getpos()
        self.found.append((self._line_starts[line - 1] + column, kind, name))

    handle_starttag: Any = partialmethod(_add, "start")
    handle_endtag: Any = partialmethod(_add, "end")
    handle_startendtag: Any = partialmethod(_add, "empty")
    handle_data: Any = partialmethod(_add, "text", "")
    handle_comment: Any = partialmethod(_add, "empty", "")
    handle_decl = handle_pi = handle_comment


def read_markdown(draft: Draft, is_told: bool) -> list[Change]:
    """Whatever lies between the contents of blocks is markup or code. Tags are left for later."""
    if blank := re.match(r"\s++(?=---|\+\+\+)", draft.text):  # Front matter must come first.
        draft.apply([Change(*blank.span())])
    text = draft.text.replace("\0", " ")
    if text.startswith("+++"):  # The plugin knows YAML's fences, but not TOML's.
        text = re.sub(r"(?m)^\+\+\+", "---", text, count=2)
    line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]
    environment: dict[str, Any] = {}
    tokens = _parser().parse(text, environment)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser has dropped the rest.
        return read_inline_marks(draft)
    # A line that starts with "#" may be an accident, and must not make indented lines into code.
    has_code = "`" in text or "](" in text
    changes, position, quotes, in_table, in_callout = [], 0, 0, False, False
    for token in tokens:
        quotes += token.nesting * (token.tag == "blockquote")
        in_table ^= token.tag == "table"
        first, last = (line_starts[line] for line in token.map or (0, 0))
        # A row is taken whole, since the parser drops the cells that the header has no room for.
        content = text[first:last].lstrip(" >") if token.type == "tr_open" else token.content
        is_read = token.type == "tr_open" if in_table else _is_prose(token, is_told, has_code)
        if not (content.strip() and (is_read or (in_callout and token.type == "code_block"))):
            continue
        if token.type == "fence" and not token.info.startswith("{"):
            content = text[first:last]
        lines = content.strip().splitlines()
        start = max(text.find(lines[0].strip(), first, last), position)
        end = text.rfind(lines[-1].strip(), start, last)
        end = last if end < 0 else end + len(lines[-1].strip())
        changes += [Change(position, start, BREAK + "> " * quotes)]
        changes += _inline(draft, start, end, environment)
        walls = re.finditer(r"(?<!\\)\|", text[start:end]) if in_table else ()
        changes += [Change(start + wall.start(), start + wall.end(), BREAK) for wall in walls]
        # MkDocs indents the prose of a callout or a tab, which CommonMark takes for code.
        position, in_callout = end, content.startswith(("!!! ", "???", '=== "'))
    return [*changes, Change(position, len(text))]


def _is_prose(token: Any, is_told: bool, has_code: bool) -> bool:
    if token.type == "front_matter":  # Otherwise it is prose between two rules.
        has_sentence = re.search(r"(?m)^\w++,? [^:=\n]*[.?!]\r?$", token.content)
        return bool(has_sentence) or not re.search(r"(?m)^[\w-]+ ?[:=]", token.content)
    if token.type == "fence" and re.match(rf"\{{(?:{CALLOUT})\}}", token.info):
        return True  # MyST fences its callouts.
    if token.type == "code_block" and not (is_told or has_code):
        return True
    if token.type in ("code_block", "fence") and not is_told:
        is_closed = token.map[1] - token.map[0] > token.content.count("\n") + 1
        is_closed &= token.content.endswith("\n")
        is_marked = is_closed and (token.info or "`" in token.markup)
        starts_sentence = re.match(r"\W*+[^\W\da-z_]\w*+,? \w", token.content)
        return not is_marked and bool(starts_sentence or WORDED.search(token.content))
    return token.type in ("inline", "html_block")


def read_inline_marks(draft: Draft) -> list[Change]:
    """Only links, code spans and emphasis, for a text whose blocks are laid out by eye."""
    spans = ((block[0].body_start, block[-1].end) for block in blocks(draft.lines()))
    return [change for span in spans for change in _inline(draft, *span, {})]


def _inline(draft: Draft, start: int, end: int, environment: dict[str, Any]) -> list[Change]:
    if not _HAS_MARKS.search(draft.text, start, end):
        return []
    source = _LINE_PREFIX.sub(lambda prefix: " " * len(prefix[0]), draft.text[start:end])
    notes = _Notes(source)
    _parser().inline.parse(source, _parser(), environment | {"notes": notes}, [])
    # Whether a `*` or `_` is emphasis is only known once the whole block has been parsed.
    notes.changes += [Change(at, at + 1) for at, token in notes.delimiters if not token.content]
    # In a passage that was cut from a page, a link may have lost its definition.
    for link in _REFERENCE_LINK.finditer(source):
        label_start = link.end(1) if link[0][0] == "!" else link.start(1)  # An image has none.
        notes.changes += [Change(link.start(), label_start), Change(link.end(1), link.end())]
        notes.locked += [] if link[2] else [link.span()]
    draft.locked += [draft.in_source(start + first, start + last) for first, last in notes.locked]
    return [Change(start + first, start + last, text) for first, last, text in notes.changes]


class _Notes:
    """markdown-it-py gives no positions inside a block, so its inline rules are wrapped.

    The method of a rule's name is called when the rule has consumed `start:state.pos`.
    """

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
        is_quote = "'" in written and written.rstrip("`")[-1].isspace() and written[1] != " "
        if is_quote or (self.source[start - 1 : start].isalpha() and " " in shown):
            # These backticks are `old-style' quotation marks, or apostrophes as in "it`s".
            state.pos = start + len(written) - len(written.lstrip("`"))
        elif link := _RST_LINK.match(self.source, start):
            self.changes += [Change(start, start + 1), Change(link.end(1), link.end())]
            self.locked.append(link.span())
        else:
            role = _ROLE.search(self.source, max(start - 40, 0), start)
            start = role.start() if role else start
            written = " ".join(self.source[start : state.pos].split())
            code = Literal(shown.lstrip("~") or shown, written)
            self.changes.append(Change(start, state.pos, code))

    def emphasis(self, state: StateInline, start: int) -> None:
        marks = range(start, state.pos)
        self.delimiters += zip(marks, state.tokens[-len(marks) :], strict=True)

    def link(self, state: StateInline, start: int) -> None:
        end = state.pos
        label_end = state.md.helpers.parseLinkLabel(state, start, False)
        self.changes += [Change(start, start + 1), Change(label_end, end)]
        if self.source[label_end:end] in ("]", "][]"):
            self.locked.append((start, end))

    def image(self, state: StateInline, start: int) -> None:
        self.changes.append(Change(start, state.pos, " "))

    def strikethrough(self, state: StateInline, start: int) -> None:
        self.changes.append(Change(start, state.pos))

    def autolink(self, state: StateInline, start: int) -> None:
        written = self.source[start : state.pos]
        self.changes.append(Change(start, state.pos, Literal(written[1:-1], written, False)))


def _noting(name: str, rule: Callable[[StateInline, bool], bool]) -> Callable[..., bool]:
    def noted(state: StateInline, silent: bool) -> bool:
        start, matched = state.pos, rule(state, silent)
        # A silent call only looks ahead, and an image's caption is parsed as a text of its own.
        if matched and not silent and state.src is state.env["notes"].source:
            getattr(state.env["notes"], name)(state, start)
        # The parser would copy its pending text, which we do not use, for each character it adds.
        state.pending = state.pending[-1:]
        return matched

    return noted


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    parser.disable(["inline", "text_join", "fragments_join", "entity"])
    # Nothing is rendered, so a link to `file:` or `data:` is as harmless as any other.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    for name, rule in {
        "escape": rules_inline.escape,
        "backticks": rules_inline.backtick,
        "emphasis": rules_inline.emphasis.tokenize,
        "strikethrough": rules_inline.strikethrough.tokenize,
        "link": rules_inline.link,
        "image": rules_inline.image,
        "autolink": rules_inline.autolink,
    }.items():
        parser.inline.ruler.at(name, _noting(name, rule))
    # The first parse compiles the rules, which threads must not do at the same time.
    parser.parse("Ready")
    parser.inline.parse("Ready", parser, {}, [])
    return parser


def read_rst(draft: Draft) -> Iterator[Change]:
    """Hide code, sessions, targets and comments. The body of any other directive is prose."""
    code_indent = None  # Lines that are indented further than this go on with the code.
    for block in blocks(draft.lines()):
        for line in block:
            directive = _DIRECTIVE.match(line.body)
            if code_indent is not None and line.indent > code_indent:
                yield Change(line.start, line.end)
                continue
            code_indent = None
            if directive and directive[0] != ".. " and not _CODE_DIRECTIVE.search(directive[0]):
                yield Change(line.body_start, line.body_start + directive.end(), BREAK)
            elif directive:
                code_indent = line.indent
                yield line.hidden(BREAK)
            elif line is block[-1] and line.body.endswith("::"):
                code_indent = line.indent + 2 * line.body.startswith(("- ", "* "))
                yield Change(line.end - 1 - (line.body == "::"), line.end)
    sessions = re.finditer(r"(?m)^[ \t]*+>>> .*+(?:\n[ \t]*+\S.*+)*+", draft.text)
    yield from (Change(*session.span()) for session in sessions)

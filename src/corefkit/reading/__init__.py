"""Finding the prose and the speakers of a text as people have it. `_read` shows the steps.

Prose is the default. Reading a little markup as words costs little, but hiding a sentence gives a
wrong result that nobody sees. So no single line that looks like markup may hide another.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from corefkit.document import Document, Span
from corefkit.formats.messages import Chat
from corefkit.reading import layout
from corefkit.reading.mail import decode_mail, mail_turns
from corefkit.reading.markup import read_html, read_inline_marks, read_markdown, read_rst
from corefkit.reading.prose import BREAK, Change, Draft, Prose, blocks
from corefkit.reading.speakers import CUE_TIMES, labelled_turns, read_subtitles
from corefkit.syntax.text import PLACEHOLDER, tokenise
from corefkit.syntax.vectors import vectors_of

if TYPE_CHECKING:
    from spacy.language import Language

MARKUPS = ("auto", "plain", "markdown", "html", "rst", "subtitles", "mail")
MARKUP_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".vtt", ".srt"), "subtitles"),
    **dict.fromkeys((".eml", ".mbox"), "mail"),
    ".rst": "rst",
}

# Byte order marks, marks of writing direction, and a terminal's codes, as for colours.
_CONTROLS = re.compile(
    r"[\ufeff\u200e\u200f\u202a-\u202e]"
    r"|\x1b(?:\[[0-?]*+[@-~]|\(B|\]\d++;[^\x07\x1b\n]*+(?:\x07|\x1b\\))"
)
_SIGNATURES = {
    "html": re.compile(r"\s*+<(?:!doctype|html|\?xml|head|body)[\s>]", re.IGNORECASE),
    "subtitles": re.compile(rf"\s*+(?:WEBVTT\b|(?:\d++\s++)?{CUE_TIMES.pattern}[ \t]*+[\r\n])"),
}
_MARKDOWN_SIGN = re.compile(
    r"^[ >]*+(?:```[^`\n]*+$|#{1,6} ++\S|\[[^\[\]\n]++\]: ++\S*[/.]\w|\[\^\w++\]: )"
    r"|^\|? ?:?-++:? ?\| ?:?(?:--|\r?$)|\n\r?\n~~~ ?\w*+\r?$|\]\([^\s()\]]*+[\s)]"
    r"|\A\s*+(?:---|\+\+\+)\r?\n[\w-]++ ?[:=]",
    re.MULTILINE,
)
_RST_SIGN = re.compile(r"^ *+\.\. (?:[\w-]++::|_)|\w::\r?\n\r?\n |:[a-z]++:`|>`_", re.MULTILINE)
_HTML_START = re.compile(r"\s*+<(?:[a-z][a-z1-6]*+(?:>|\s++[\w-]++=)|!--)", re.IGNORECASE)
_CODE_ELEMENT = re.compile(r"<(pre|script|style|code)\b(?:[^<]|<(?!/?\1))*+", re.IGNORECASE)

# spaCy tags many identifiers as verbs, adjectives or pronouns, and takes some for people. It reads
# these two words as a name and as a plural noun almost wherever they stand.
_FOR_CODE, _FOR_PLURAL = "Linux", "developers"


def read_prose(
    nlp: "Language",
    document: Document,
    markup: str = "auto",
    protect: Sequence[Span] = (),
    cuts: Sequence[int] = (),
) -> Prose:
    """Tokenise the prose of a document that has only a text. Words also end at `cuts`."""
    vectors = vectors_of(nlp)

    def is_known(word: str) -> bool:
        return vectors.rows([word.lower()])[0] >= 0

    if isinstance(document, Chat):
        draft, markup = _read_chat(document, markup, protect, is_known)
    else:
        draft, markup = _read(document.text or "", markup, protect, is_known)
    inner_cuts = np.unique(np.searchsorted(draft.starts, cuts)).tolist() if cuts else []
    found = tokenise(nlp, draft.text, cuts=inner_cuts)
    return replace(_as_prose(nlp, document, draft, found), markup=markup)


def is_all_prose(text: str, markup: str = "auto") -> bool:
    """Whether reading the text hides nothing, and finds no blocks but its paragraphs."""
    read, given = _read(text, markup, (), lambda word: True)[0], Draft(text)
    same_words = read.text.split() == text.split()
    return same_words and len(list(blocks(read.lines()))) == len(list(blocks(given.lines())))


def _read(
    text: str, markup: str, protect: Sequence[Span], is_known: Callable[[str], bool]
) -> tuple[Draft, str]:
    """The steps from a text to its prose. Each works on what those before it have left."""
    draft, is_plain = Draft(text), markup == "plain"
    draft.apply(Change(*found.span()) for found in _CONTROLS.finditer(text))
    if markup in ("auto", "mail"):
        markup = "html" if decode_mail(draft) else _by_signature(draft.text)
    is_told = markup != "auto"
    markup = markup if is_told else _by_evidence(draft.text)
    escaping = "plain" if is_plain else _read_markup(draft, markup, is_told)
    draft.apply(_protected(draft, protect))
    if markup in ("text", "rst"):
        draft.apply(layout.mend_pages(draft))
    if not draft.turns:
        draft.apply(mail_turns(draft, hides_fields=not is_plain))
    if not draft.turns:
        draft.apply(labelled_turns(draft))
    for step in (layout.hide_frames, layout.end_blocks):
        draft.apply(_only_breaks(step(draft)) if is_plain else step(draft))
    draft.apply(layout.join_words(draft, is_known))
    draft.apply(layout.find_literals(draft, only_urls=is_plain))
    if not is_plain:
        draft.apply(layout.hide_marks(draft))
    return draft, escaping


def _read_chat(
    chat: Chat, markup: str, protect: Sequence[Span], is_known: Callable[[str], bool]
) -> tuple[Draft, str]:
    """Each message is read alone, so that a code block which one leaves open hides no other."""
    text, parts, markups = chat.text or "", [], set()
    for start, end, speaker, _ in chat.utterances:
        inside = [(first - start, last - start) for first, last in protect]
        part, found = _read(text[start:end], markup, inside, is_known)
        part.turns = {0: speaker, **{at: who or speaker for at, who in part.turns.items()}}
        parts.append((start, part))
        markups.add(found)
    escaping = next((one for one in ("markdown", "html") if one in markups), "plain")
    return Draft.joined(text, parts), escaping


def _by_signature(text: str) -> str:
    return next((markup for markup, start in _SIGNATURES.items() if start.match(text)), "auto")


def _by_evidence(text: str) -> str:
    """The markup that a text seems to have, or "text" for one that is laid out by eye."""
    outside = _CODE_ELEMENT.sub("", text)
    if len(_RST_SIGN.findall(outside)) > 1 and not re.search("(?m)^ *+```(?!`)", outside):
        return "rst"
    if _MARKDOWN_SIGN.search(outside):
        return "markdown"
    is_fragment = _HTML_START.match(text) and re.search("</|<p>|<li>", text, re.IGNORECASE)
    has_marks = re.search(r"\*\*\w|`\w", outside) and not text.rstrip().endswith(">")
    return "html" if is_fragment and not has_marks else "text"


def _read_markup(draft: Draft, markup: str, is_told: bool) -> str:
    """Hide the markup, and say how a name must be escaped to stand in this text."""
    if markup == "subtitles":
        draft.apply(read_subtitles(draft))
        return "plain"
    if markup == "rst":
        draft.apply(read_rst(draft))
    marks = []
    if markup != "html":
        marks = read_markdown(draft, is_told) if markup == "markdown" else read_inline_marks(draft)
        draft.apply(marks)
    # Well-formed tags and references are known in any text.
    before = draft.text
    if markup == "html" or "<" in before or "&" in before:
        draft.apply(read_html(draft, is_told and markup == "html", is_page=markup == "html"))
    return "markdown" if marks else "html" if markup == "html" or draft.text != before else "plain"


def _only_breaks(changes: Iterator[Change]) -> Iterator[Change]:
    """End the blocks that these changes end, and hide nothing."""
    for start, end, text in changes:
        if text in (BREAK, "\n"):
            yield from (Change(edge, edge, BREAK) for edge in {start, end})


def _protected(draft: Draft, ranges: Sequence[Span]) -> Iterator[Change]:
    """Hide whatever comes from these ranges of the source. Whole lines leave a break behind."""
    for first, last in ranges:
        start = int(np.searchsorted(draft.ends[:-1], first, side="right"))
        end = int(np.searchsorted(draft.starts[:-1], last))
        if start < end:
            yield Change(start, end, BREAK if "\n" in draft.text[start:end] else " ")


def _as_prose(nlp: "Language", given: Document, draft: Draft, found: Document) -> Prose:
    """Take the words that were found in the draft back to the text that was given."""
    inner = np.array(found.offsets, dtype=np.int64).reshape(-1, 2)
    starts, ends = draft.starts[inner[:, 0]], draft.ends[inner[:, 1] - 1]
    shown, parsed = list(found.words), list(found.words)
    spellings, stand_ins, literal_words = {}, {}, set()
    is_respelled = ends - starts != inner[:, 1] - inner[:, 0]
    if draft.literals:
        is_respelled |= np.isin(starts, list(draft.literals))
    for word in np.flatnonzero(is_respelled).tolist():
        if shown[word] == PLACEHOLDER and (literal := draft.literals.get(starts[word])):
            literal_words.add(word)
            shown[word], spellings[word] = literal.shown, literal.written
            parsed[word] = _as_name(nlp, literal.shown) if literal.is_code else literal.shown
            if literal.is_code:
                stand_ins[word] = _FOR_CODE
                if _is_noun_after_code(found.words[word + 1 : word + 3]):
                    stand_ins[word + 1] = _FOR_PLURAL
        else:
            spellings[word] = draft.written(*inner[word])
    speakers = None
    if draft.turns:
        turns = sorted(draft.turns)
        names = [None, *map(draft.turns.get, turns)]
        speakers = [names[turn] for turn in np.searchsorted(turns, starts, side="right")]
    locked = np.searchsorted(starts, draft.locked).tolist()
    offsets = list(zip(starts.tolist(), ends.tolist(), strict=True))
    document = replace(given, words=shown, offsets=offsets, speakers=speakers)
    return Prose(
        document,
        replace(document, words=parsed, text=draft.text, offsets=found.offsets),
        literals=frozenset(literal_words),
        locked=frozenset(word for first, last in locked for word in range(first, last)),
        spellings=spellings,
        stand_ins=stand_ins,
    )


def _as_name(nlp: "Language", code: str) -> str:
    """The word by which a system knows a piece of code. `it` must not be taken for a pronoun."""
    name = "_".join(re.findall(r"[^\W_]+", code))[:40]
    if not name[:1].isalpha() or name.lower() in nlp.Defaults.stop_words:
        name = f"Code{name}"
    return name[0].upper() + name[1:]


def _is_noun_after_code(following: list[str]) -> bool:
    """In "`Path` objects wrap strings", spaCy would take "objects" for the verb."""
    is_kind = bool(following) and following[0] in ("objects", "instances", "nodes", "types")
    return is_kind and following[1:] != ["to"]

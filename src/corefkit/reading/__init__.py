"""Finding the prose and the speakers of a text as people have it. `_read` shows the steps."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from corefkit.document import Document, Span
from corefkit.reading import layout, literals
from corefkit.reading.draft import BREAK, Change, Draft, blocks
from corefkit.reading.html import read_html
from corefkit.reading.mail import join_soft_breaks, mail_turns
from corefkit.reading.markdown import read_inline_marks, read_markdown
from corefkit.reading.prose import Prose
from corefkit.reading.speakers import Found, Turn, is_subtitles, labelled_turns, subtitle_turns
from corefkit.syntax.text import PLACEHOLDER, tokenise
from corefkit.syntax.vectors import vectors_of

if TYPE_CHECKING:
    from spacy.language import Language

MARKUPS = ("auto", "plain", "markdown", "html", "rst", "subtitles", "mail")
MARKUP_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".vtt", ".srt"), "subtitles"),
    ".rst": "rst",
    ".eml": "mail",
}

_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml|head|body)\b", re.IGNORECASE)
_TAGS = re.compile(
    r"</[a-z][a-z1-6]*>|<(?:br|hr) ?/?>|<[a-z]+ [\w-]+=[\"']|<!--|(?<![^\n])<(?:p|li)>"
    r"|&(?:amp|lt|gt|quot|nbsp|[lr][sd]quo|[mn]dash|#\d+|#x[\da-f]+);",
    re.IGNORECASE,
)
_PREFORMATTED = re.compile(r"<(pre|script|style|code)\b.{0,20000}?</\1>", re.IGNORECASE | re.DOTALL)
_MARKDOWN_BLOCKS = re.compile(
    r"^[ >]*```[^`\n]*$|(?:\A|\n\r?\n)~~~ ?\w*\r?$|^#{1,6} +\S|\]\([^\s()]*[\s()]"
    r"|^\[[^\]\n]+\]: +\S+[/.]\S|^\|? ?:?-+:? ?\| ?:?--|\A---\r?\n[\w-]+:",
    re.MULTILINE,
)
_MARKDOWN_INLINE = re.compile(
    r"`[^`'\s][^`\n]*(?<!\s)`|\*(?<![\w*]\*)\*{0,2}[^\s*][^*]{0,500}(?<!\s)\*|~~\w"
    r"|_(?<!\w_)_?[^\W_][^_]{0,500}(?<!\s)__?(?!\w)"
)
_RESTRUCTURED = re.compile(r"^\.\. [\w-]+::|^\.\. _", re.MULTILINE)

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
    draft, markup, turns = _read(
        document.text or "", markup, protect, lambda word: vectors.rows([word.lower()])[0] >= 0
    )
    inner_cuts = np.unique(np.searchsorted(draft.starts, cuts)).tolist() if cuts else []
    found = tokenise(nlp, draft.text, cuts=inner_cuts)
    return replace(_as_prose(nlp, document, draft, found, turns), markup=markup)


def is_all_prose(text: str, markup: str = "auto") -> bool:
    """Whether reading the text hides nothing, and finds no blocks but its paragraphs."""
    read, given = _read(text, markup, (), lambda word: True)[0], Draft(text)
    same_words = read.text.split() == text.split()
    return same_words and len(list(blocks(read.lines()))) == len(list(blocks(given.lines())))


def _read(
    text: str, markup: str, protect: Sequence[Span], is_known: Callable[[str], bool]
) -> tuple[Draft, str, list[Turn]]:
    """The steps from a text to its prose. Each works on what those before it have left."""
    draft = Draft(text)
    draft.apply([Change(0, 1)] if text.startswith("\ufeff") else [])
    draft.apply(join_soft_breaks(draft))
    markup = _guess_markup(draft.text) if markup not in ("plain", "markdown", "html") else markup
    if markup == "html":
        draft.apply(read_html(draft.text))
    elif markup == "markdown":
        draft.apply(read_markdown(draft))
    elif markup == "inline":
        draft.apply(read_inline_marks(draft))
    draft.apply(_protected(draft, protect))
    turns = _take(draft, subtitle_turns(draft)) if is_subtitles(draft.text) else []
    if markup in ("plain", "inline"):
        draft.apply(layout.hide_code(draft))
        draft.apply(layout.mend_pages(draft))
    turns = turns or _take(draft, mail_turns(draft)) or _take(draft, labelled_turns(draft))
    draft.apply(layout.hide_frames(draft))
    draft.apply(layout.end_blocks(draft))
    draft.apply(literals.join_hyphenated(draft, is_known))
    draft.apply(literals.find_literals(draft))
    draft.apply(literals.hide_marks(draft))
    return draft, "markdown" if markup == "inline" else markup, turns


def _guess_markup(text: str) -> str:
    """A kind of markup, or "inline" for a text with Markdown's marks but not its blocks.

    In a novel with _emphasis_, or in reStructuredText, an indented paragraph need not be code.
    """
    if _PAGE.match(text):
        return "html"
    if is_subtitles(text):
        return "plain"
    has_tags = ("<" in text or "&" in text) and bool(_TAGS.search(text))
    outside = _PREFORMATTED.sub("", text) if has_tags else text
    if _RESTRUCTURED.search(text) and "```" not in text:
        return "inline"
    if _MARKDOWN_BLOCKS.search(outside):
        return "markdown"
    is_fragment = has_tags and text.lstrip()[0] == "<" and text.rstrip()[-1] == ">"
    if not is_fragment and _MARKDOWN_INLINE.search(outside):
        return "markdown" if has_tags else "inline"
    return "html" if has_tags else "plain"


def _protected(draft: Draft, ranges: Sequence[Span]) -> Iterator[Change]:
    """Hide whatever comes from these ranges of the source. Whole lines leave a break behind."""
    for first, last in ranges:
        start = int(np.searchsorted(draft.ends[:-1], first, side="right"))
        end = int(np.searchsorted(draft.starts[:-1], last))
        if start < end:
            yield Change(start, end, BREAK if "\n" in draft.text[start:end] else " ")


def _take(draft: Draft, found: Found) -> list[Turn]:
    """Apply the changes, and give the turns with their places in the source."""
    turns = [Turn(int(draft.starts[start]), speaker) for start, speaker in found[0]]
    draft.apply(found[1])
    return sorted(turns, key=lambda turn: turn.start)


def _as_prose(
    nlp: "Language", given: Document, draft: Draft, found: Document, turns: list[Turn]
) -> Prose:
    """Take the words that were found in the draft back to the text that was given."""
    inner = np.array(found.offsets, dtype=np.int64).reshape(-1, 2)
    starts, ends = draft.starts[inner[:, 0]], draft.ends[inner[:, 1] - 1]
    shown, parsed = list(found.words), list(found.words)
    spellings, stand_ins, literal_words = {}, {}, set()
    for word in np.flatnonzero(ends - starts != inner[:, 1] - inner[:, 0]).tolist():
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
    locked = [range(*np.searchsorted(starts, span)) for span in draft.locked]
    speakers = None
    if turns:
        names = [None, *(turn.speaker for turn in turns)]
        numbers = np.searchsorted([turn.start for turn in turns], starts, side="right")
        speakers = [names[number] for number in numbers]
    offsets = list(zip(starts.tolist(), ends.tolist(), strict=True))
    document = replace(given, words=shown, offsets=offsets, speakers=speakers)
    return Prose(
        document,
        replace(document, words=parsed, text=draft.text, offsets=found.offsets),
        literals=frozenset(literal_words),
        locked=frozenset(word for words in locked for word in words),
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

"""What is not prose inside a line: addresses, paths, footnote marks and a typesetter's traces."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from corefkit.reading.draft import Change, Draft, Literal
from corefkit.syntax.text import PLACEHOLDER

_CHUNK = re.compile(rf"[^\s<>\"“”{PLACEHOLDER}—]+")
_HINT = re.compile(r"[/\\@=_]|\w\.[a-z]|\w\(\)|(?<!\S)--?[a-z]|\w::\w")
_ADDRESS = re.compile(
    r"\w+://.+|www\..+|mailto:.+|[\w.+-]+@\w[\w-]*\.[\w.-]+"  # URLs and e-mail addresses.
    r"|(?:~|\.\.?)?/[\w.].*|[A-Z]:\\.+|[\w.-]+\\[\w.\\-]+"  # Paths with a root or backslashes.
    r"|[\w.-]+/.*[\w*]\.[a-z]\w{0,4}|[\w.-]+/[\w./-]*/|\w[\w-]*\.[a-z]{2,4}/.*"  # Other paths.
    r"|[\w.-]+\.(?:com|org|net|io|html?|md|txt|py|js|json|ya?ml|toml|csv|pdf|xml|cfg)"
    r"|--?[a-z][\w-]*=.+|[\w.]+=[^=]+|[\w.]+\(\)|\w+(?:::\w+)+"  # Options, calls and names in code.
)
_WORDS_WITH_SLASHES = re.compile(r"[a-z][\w.-]*(?:/[\w.-]+){2,}")
_PRONOUN_LIST = re.compile(r"(?:(?:s?he|hi[ms]|hers?|the(?:y|m|irs?)|its?|(?:\w+)sel(?:f|ves))/?)+")
_SLOT_OR_FORMULA = re.compile(
    r"\{\{[^{}]{1,200}\}\}|\$\{[^{}]{1,200}\}|\$\$[^$]{1,2000}\$\$"
    r"|\$[a-zA-Z\\][^$\n]{0,100}(?<!\s)\$(?!\w)"
)
_HIDDEN = re.compile(
    r"\[(?:\^[\w-]+|\d{1,3}(?:[,–-] ?\d{1,3})*|note \d+|citation needed|edit|!\w+)\]_?"
    r"|\[(?<=[.,]\[)[a-z]\]|\{%[^{}]{1,200}%\}|\{#[\w-]+\}|[\xad\u200b\u2060¶](?<!\s¶)"
    r"|[¹²³⁰⁴-⁹†‡](?:(?<=[.,;:”\")].)|(?<=\w{4}.))[¹²³⁰⁴-⁹]*"
    r"|\d(?<=[a-z]{3}[.,]\d)\d?(?=\s+[A-Z])"  # A PDF's raised number: "in winter.4 He".
)
_LIGATURE = re.compile("[ﬀ-ﬆ]")
_WRAPPED_HYPHEN = re.compile(r"([-\xad‐])[ \t]*(?:\r\n|[\r\n])[ \t]*([^\W\d_]+)")
_LAST_WORD = re.compile(r"[^\W\d_]+$")
_COMPOUND = re.compile(r"\b[^\W\d_]+-[^\W\d_]+")


def hide_marks(draft: Draft) -> Iterator[Change]:
    text = draft.text
    yield from (Change(*found.span()) for found in _HIDDEN.finditer(text))
    for found in _LIGATURE.finditer(text):
        yield Change(*found.span(), unicodedata.normalize("NFKC", found[0]))


def find_literals(draft: Draft) -> Iterator[Change]:
    text = draft.text
    spans = [
        found.span() for found in _SLOT_OR_FORMULA.finditer(text) if PLACEHOLDER not in found[0]
    ]
    for chunk in _CHUNK.finditer(text) if _HINT.search(text) else ():
        if not (len(chunk[0]) < 2000 and _HINT.search(chunk[0])):
            continue
        word = chunk[0].lstrip("([{'‘")
        start, word = chunk.end() - len(word), _without_ending(word)
        is_path = _WORDS_WITH_SLASHES.fullmatch(word) and not _PRONOUN_LIST.fullmatch(word)
        if is_path or _ADDRESS.fullmatch(word):
            spans.append((start, start + len(word)))
    for start, end in spans:
        yield Change(start, end, Literal(text[start:end], draft.written(start, end), False))


def _without_ending(word: str) -> str:
    """Without the sentence's punctuation. A bracket that the word itself opened is kept."""
    while word.endswith(tuple(".,;:!?'’)]}")):
        if word[-1] == ")" and word.count("(") >= word.count(")"):
            break
        word = word[:-1]
    return word.removesuffix("'s").removesuffix("’s")


def join_hyphenated(draft: Draft, is_known: Callable[[str], bool]) -> Iterator[Change]:
    """Join a word that a line's end has cut. "well-known" keeps its hyphen, and "com-pany" not."""
    text = draft.text
    cuts = list(_WRAPPED_HYPHEN.finditer(text))
    compounds = set(_COMPOUND.findall(text.lower())) if cuts else set()
    for cut in cuts:
        before = _LAST_WORD.search(text, max(cut.start() - 30, 0), cut.start())
        if not before or cut[2] in ("and", "or"):
            continue
        first, second = (unicodedata.normalize("NFKC", part) for part in (before[0], cut[2]))
        are_words = is_known(first) and is_known(second) and not is_known(first + second)
        is_compound = are_words or second.istitle() or f"{first}-{second}".lower() in compounds
        yield Change(cut.start() + (is_compound and cut[1] != "\xad"), cut.start(2))

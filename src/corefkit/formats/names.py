"""Conventions for names and words that several formats share."""

import re
import unicodedata
from pathlib import Path

UNKNOWN = frozenset({"-", "_", ""})
PADDING = " \t\r\n"

_UNESCAPED = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "/.": ".",
    "/?": "?",
    "/-": "-",
}
_PART = re.compile(r"(.+)_(0|[1-9][0-9]{0,2})")
_GENRE = re.compile(r"([A-Za-z]+)/|(?:GUM|GENTLE|AMALGUM)_([a-z]+)_")


def is_number(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < 16


def is_inside_word(text: str, edge: int) -> bool:
    """Letters count only if they have case, since other scripts may put no space between words."""
    kinds = [unicodedata.category(one) for one in text[max(edge - 1, 0) : edge + 1]]
    return len(kinds) == 2 and {"Lu", "Ll", "Nd", "Mn"}.issuperset(kinds)


def unescape(word: str) -> str:
    """A Penn Treebank or OntoNotes token as a person would read it."""
    return _UNESCAPED.get(word, word)


def with_part(name: str, part: str) -> str:
    """e2e-coref's name for one part of a document: `bc/cctv/00/cctv_0001_2`."""
    if part.startswith("-"):  # OntoNotes 5.0 gives part -1 to a document that was never divided.
        return name
    return f"{name}_{part.lstrip('0') or '0'}"


def split_part(name: str) -> tuple[str, int | None]:
    found = _PART.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, None)


def numbered(stem: str, number: int) -> str:
    """The name of a document that has none of its own: `stem`, then `stem_1` and on."""
    return f"{stem}_{number}" if number else stem


def genre_of(name: str) -> str | None:
    found = _GENRE.match(name)
    return (found[1] or found[2]) if found else None


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def file_stem(name: str) -> str:
    """A document's name as a file's. `^` stands for `/`, and is read back as that."""
    stem = re.sub(r'^[.~]|^$|[\\:*?"<>|\x00-\x1f\ud800-\udfff]', "_", name.replace("/", "^"))
    return stem.encode()[:200].decode(errors="ignore")


def known_speakers(speakers: list[str]) -> list[str | None] | None:
    """None for each unknown speaker, or None in all where nobody is named."""
    known = [None if speaker in UNKNOWN else speaker for speaker in speakers]
    return known if any(known) else None

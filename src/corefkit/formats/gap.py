"""GAP's tables of a snippet, one of its pronouns and two names, and a system's answers to them."""

import csv
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from corefkit.document import Source, Span
from corefkit.errors import InputError
from corefkit.formats.text import read_lines

_COLUMNS = "ID Text Pronoun Pronoun-offset A A-offset A-coref B B-offset B-coref".split()  # noqa: SIM905
_PRONOUNS = {"feminine": ("she", "her", "hers"), "masculine": ("he", "him", "his")}
_GENDERS = {pronoun: gender for gender, pronouns in _PRONOUNS.items() for pronoun in pronouns}
_ROW = re.compile(
    r'"?(.*?[^\s,;])"?[\s,;]++"?(true|false)"?[\s,;]++"?(true|false)"?', re.IGNORECASE
)
_HEADER = re.compile(r"\W*id\W+a.coref\W+b.coref\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Snippet:
    """Its spans are character offsets."""

    name: str
    text: str
    pronoun: Span
    gender: str
    names: tuple[Span, Span]
    corefer: tuple[bool, bool]
    source: Source


def read_gap(path: str | PathLike[str]) -> list[Snippet]:
    lines = [line for line in read_lines(Path(path)) if line.text.strip()]
    if len(lines) < 2:
        raise InputError(path, None, "this GAP table has no rows. Download it again.")
    delimiter = next((mark for mark in "\t,;" if mark in lines[0].text), "\t")
    header = [name.strip().strip('"').lower() for name in lines[0].text.split(delimiter)]
    for name in _COLUMNS:
        if name.lower() not in header:
            problem = f"the column {name} is missing. A GAP table has {', '.join(_COLUMNS)}."
            raise InputError(path, lines[0].number, problem)
    snippets = []
    for line in lines[1:]:
        source = Source(str(path), line.number, "gap")
        try:
            snippets.append(_snippet(header, line.text.rstrip("\r\n").split(delimiter), source))
        except ValueError as problem:
            # GAP is published with no quoting, but a spreadsheet adds it.
            try:
                quoted = next(csv.reader([line.text], delimiter=delimiter))
                snippets.append(_snippet(header, quoted, source))
            except (ValueError, csv.Error):
                raise InputError(path, line.number, str(problem)) from None
    return snippets


def _snippet(header: list[str], cells: list[str], source: Source) -> Snippet:
    row = dict(zip(header, cells, strict=False))
    if missing := [name for name in _COLUMNS if name.lower() not in row]:
        raise ValueError(f"the row has no {missing[0].lower()}. Check its tabs.")
    text = row["text"]

    def span(column: str) -> Span:
        phrase, offset = row[column].strip(), row[f"{column}-offset"].strip()
        if not (offset.isdecimal() and phrase and text.startswith(phrase, int(offset[:12]))):
            raise ValueError(f"the text has no {phrase!r} at offset {offset}. Correct the offset.")
        return int(offset), int(offset) + len(phrase)

    def truth(column: str) -> bool:
        if (value := row[column].strip().lower()) not in ("true", "false"):
            raise ValueError(f"{column} is {row[column]!r}. Write TRUE or FALSE.")
        return value == "true"

    pronoun, names = span("pronoun"), (span("a"), span("b"))
    if (gender := _GENDERS.get(row["pronoun"].strip().lower())) is None:
        raise ValueError(f"the pronoun is {row['pronoun']!r}. Use one of {', '.join(_GENDERS)}.")
    corefer = truth("a-coref"), truth("b-coref")
    return Snippet(row["id"].strip(), text, pronoun, gender, names, corefer, source)


def read_gap_answers(path: Path) -> dict[str, tuple[bool, bool]] | None:
    """The answers by ID, or None if the file is of another kind."""
    lines = [line for line in read_lines(path) if line.text.strip()]
    if lines and _HEADER.fullmatch(lines[0].text):
        del lines[0]
    elif not (lines and _ROW.fullmatch(lines[0].text.strip()[:200])):
        return None
    answers = {}
    for line in lines:
        row = _ROW.fullmatch(line.text.strip()[:200])
        if not row:
            problem = "this is not an answer to GAP. Give an ID, then TRUE or FALSE for each name."
            raise InputError(path, line.number, problem)
        if row[1] in answers:
            raise InputError(path, line.number, f"{row[1]!r} is answered twice. Remove one row.")
        answers[row[1]] = row[2].lower() == "true", row[3].lower() == "true"
    return answers

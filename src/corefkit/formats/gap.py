"""GAP's tables of a snippet, one of its pronouns and two names, and a system's answers to them."""

import csv
import re
from collections.abc import Iterator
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
    return [
        _read_row(header, _splittings(line.text, delimiter), Source(str(path), line.number, "gap"))
        for line in lines[1:]
    ]


def _splittings(line: str, delimiter: str) -> Iterator[list[str]]:
    """A line's cells as published, with no quoting, and then as a spreadsheet would save them."""
    line = line.rstrip("\r\n")
    yield line.split(delimiter)
    try:
        yield from csv.reader([line], delimiter=delimiter)
    except csv.Error:
        return


def _read_row(header: list[str], splittings: Iterator[list[str]], source: Source) -> Snippet:
    problems = []
    for cells in splittings:
        try:
            return _snippet(dict(zip(header, cells, strict=False)), source)
        except KeyError as missing:
            problems.append(f"the row has no {missing.args[0]}. Check its tabs.")
        except ValueError as problem:
            problems.append(str(problem))
    raise InputError(source.path, source.line, problems[0])


def _snippet(row: dict[str, str], source: Source) -> Snippet:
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

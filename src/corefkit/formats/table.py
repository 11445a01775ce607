"""The table of formats. A new format is a module and a row here."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corefkit.document import Document
from corefkit.formats import bracketed, brat, conll, conllu, conllua, jsonl, raw, webanno
from corefkit.formats.names import UNKNOWN, is_number, without_gz
from corefkit.formats.reading import Findings, Reading
from corefkit.formats.text import Line

Writer = Callable[[Iterable[Document], Findings], Iterator[str]]


class Format(NamedTuple):
    read: Callable[[Iterable[Line], Reading], Iterator[Document]]
    write: Writer | None = None
    suffixes: str = ""
    """A pattern for the suffixes that mean this format when the content does not tell."""
    annotated: bool = True
    """False for raw text, which only `predict` reads."""
    files: Callable[[Document, Findings], dict[str, str]] | None = None
    """A document's own files, by suffix, where the format's tools want one document a file."""


def _one_by_one(lines_of: Callable[[Document, Findings], Iterator[str]]) -> Writer:
    return lambda documents, findings: ("".join(lines_of(one, findings)) for one in documents)


FORMATS = {
    "conll": Format(conll.read, _one_by_one(conll.lines_of), r"\w*conll|\w+_skel"),
    "conllu": Format(conllu.read, conllu.lines_of, "conllu"),
    "jsonl": Format(jsonl.read, _one_by_one(jsonl.lines_of), "jsonlines"),
    "conllua": Format(conllua.read, None, "conllua"),
    "brat": Format(brat.read, None, "ann", files=brat.files_of),
    "webanno": Format(webanno.read, _one_by_one(webanno.lines_of), files=webanno.files_of),
    "brackets": Format(bracketed.read, _one_by_one(bracketed.lines_of), files=bracketed.files_of),
    "text": Format(raw.read_prose, annotated=False),
    "csv": Format(partial(raw.read_table, delimiter=","), annotated=False),
    "tsv": Format(partial(raw.read_table, delimiter="\t"), annotated=False),
    "json": Format(raw.read_json, annotated=False),
}
ANNOTATED = [name for name, format in FORMATS.items() if format.annotated]
WRITTEN = [name for name, format in FORMATS.items() if format.write or format.files]


HEAD_LINES, _HEAD_CHARACTERS, _ROWS, _ROW_CHARACTERS = 5_000, 500_000, 100, 5_000
_GAP_HEADER = re.compile(r"\W*ID\W+Text\W+Pronoun\W+Pronoun-offset", re.IGNORECASE)
_JSON_KEY = re.compile(
    r'"(sentences|\w*clusters\w*|subtoken_map|cased_words|from_name)"\s*:', re.IGNORECASE
)
_JSON_START = re.compile(r'[\[\s]*\{\s*"')
_CONLLU_COMMENT = re.compile(r"#\s*(sent_id\s*=|newdoc\b|global\.(entity|columns)\s*=)", re.I)


def take_head(lines: Iterator[Line]) -> list[Line]:
    head = []
    characters = 0
    for line in lines:
        head.append(line)
        characters += len(line.text)
        if len(head) == HEAD_LINES or characters > _HEAD_CHARACTERS:
            break
    return head


def format_of(head: list[Line], path: Path) -> str | None:
    """Go by what most lines look like, so that a damaged file is refused and not taken as prose."""
    texts = [text for line in head if (text := line.text.strip())]
    if texts and _JSON_START.match("".join(text[:100] for text in texts[:3])):
        return "jsonl" if _is_annotated_json(texts) else None
    if texts and _GAP_HEADER.match(texts[0][:100]):
        return "gap"
    # The name counts only where the content does not tell, as in an empty or damaged file.
    suffix = without_gz(path).suffix.lower()[1:] or "."
    by_name = (name for name, format in FORMATS.items() if re.fullmatch(format.suffixes, suffix))
    return _by_content([text[:_ROW_CHARACTERS] for text in texts]) or next(by_name, None)


def last_resort(head: list[Line], path: Path, response: bool) -> str | None:
    """Bracketed text is prose to `predict`, and a format only where chains are asked for."""
    text = "".join(line.text for line in head)
    if _JSON_START.match(text):
        return "jsonl" if bracketed.CLOSING.search(text) or "\\u208" in text else None
    closing = bracketed.CLOSING if response else bracketed.OWN_CLOSING
    is_answer = response and without_gz(path).suffix.lower() == ".txt"  # It may mark nothing.
    return "brackets" if is_answer or closing.search(text) else None


def _is_annotated_json(texts: list[str]) -> bool:
    try:
        keys = {key.lower() for key in json.loads(texts[0])}
    except (ValueError, RecursionError, AttributeError):
        return any(map(_JSON_KEY.search, texts)) or not any('"text"' in text for text in texts)
    return "text" not in keys or any(_JSON_KEY.match(f'"{key}":') for key in keys)


def _by_content(texts: list[str]) -> str | None:
    comments = [text for text in texts if text.startswith("#")]
    rows = [text for text in texts if not text.startswith("#")][:_ROWS]

    def most(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(row)) for row in rows) > len(rows)

    if any(map(webanno.FORMAT.match, comments)) or most(_is_webanno_row):
        return "webanno"
    if any(map(brat.MENTION.match, rows)) and most(brat.ANY_LINE.match):
        return "brat"
    if any(map(conllua.SIGN.match, comments + rows)):
        return "conllua"
    last_cells = [row.split()[-1] for row in rows]
    has_markers = any(cell in UNKNOWN or "*" in cell for cell in last_cells)
    titles = [found[1].strip() for found in map(conll.BEGIN.match, comments) if found]
    if titles and (has_markers or titles[0][:1] in "(" or any(map(conll.END.match, comments))):
        return "conll"
    if most(_is_conllu_row):
        return "conllu"
    # A list in prose may have numbered lines, or a year in brackets at the end of each.
    if most(_is_conll_row) and (has_markers or ("\t" in rows[0] and not most(_is_sentence))):
        return "conll"
    if any(map(_CONLLU_COMMENT.match, comments)):
        return "conllu"
    tagged = [cell for cell in last_cells if cell == "O" or conll.ENTITY_TAG.fullmatch(cell)]
    if rows and (
        rows[0].startswith("-DOCSTART-") or (len(tagged) == len(rows) > 2 and set(tagged) != {"O"})
    ):
        return "conll"
    return None


def _is_sentence(row: str) -> bool:
    return row.rpartition("\t")[2].count(" ") > 1


def _is_webanno_row(row: str) -> bool:
    return bool(webanno.ROW.match(row)) and ("\t" in row or row.endswith("_"))


def _is_conllu_row(row: str) -> bool:
    cells = conllu.split_cells(row)
    return (
        len(cells) == conllu.MISC + 1
        and bool(conllu.NODE_ID.fullmatch(cells[conllu.ID]))
        and (cells[conllu.HEAD] == "_" or is_number(cells[conllu.HEAD]))
        and (cells[conllu.MISC] == "_" or "=" in cells[conllu.MISC])
        and not (is_number(cells[1]) and is_number(cells[2]) and len(row.split()) > 11)
    )


def _is_conll_row(row: str) -> bool:
    cells = conll.split_cells(row)
    numbered = any(map(is_number, cells[:2]))
    return bool(cells) and (
        (conll.is_coreference(cells[-1]) and (numbered or len(cells) == 2))
        or (numbered and any(cell == "*" or cell.startswith("(TOP") for cell in cells))
    )

"""The table of formats, and how a file's is told. A new format is a module and a row here."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corefkit.document import Document
from corefkit.formats import bracketed, brat, conll, conllu, conllua, corenlp, jsonl, raw, webanno
from corefkit.formats.names import UNKNOWN, is_number, without_gz
from corefkit.formats.reading import Findings, Reading
from corefkit.formats.text import Line

Writer = Callable[[Iterable[Document], Findings], Iterator[str]]


class Format(NamedTuple):
    read: Callable[[Iterable[Line], Reading], Iterator[Document]]
    write: Writer | None = None
    suffixes: str = ""
    """A pattern for its files' suffixes."""
    annotated: bool = True
    """False for raw text, which only `predict` reads."""
    files: Callable[[Document, Findings], dict[str, str]] | None = None
    """A document's own files, by suffix, where the format's tools want one document a file."""


def _one_by_one(lines_of: Callable[[Document, Findings], Iterator[str]]) -> Writer:
    return lambda documents, findings: ("".join(lines_of(one, findings)) for one in documents)


FORMATS = {
    "conll": Format(conll.read, _one_by_one(conll.lines_of), r"\w*conll|\w+_skel"),
    "conllu": Format(conllu.read, conllu.lines_of, "conllu"),
    "jsonl": Format(jsonl.read, _one_by_one(jsonl.lines_of), "jsonl(ines)?|ndjson"),
    "conllua": Format(conllua.read, None, "conllua"),
    "corenlp": Format(corenlp.read),
    "brat": Format(brat.read, None, "ann", files=brat.files_of),
    "webanno": Format(webanno.read, _one_by_one(webanno.lines_of), "tsv", files=webanno.files_of),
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
_ANNOTATION_KEY = re.compile(
    r"sentences|sents|ents|coref_chains|\w*clusters\w*|subtoken_map|cased_words"
)
_JSON_MARK = re.compile(r'"((?:[^"\\]++|\\.)*+)"?(\s*:)?|[{}]')
_NESTED_LIST = re.compile(r'"\s*:\s*\[\s*[\[{]')
_ALSO_RAW_TEXT = (".jsonl", ".ndjson", ".tsv")
_JSON_START = re.compile(r'[\[\s]*\{\s*"')
_CONLLU_COMMENT = re.compile(r"#\s*(sent_id\s*=|newdoc\b|global\.(entity|columns)\s*=)", re.I)


def suffix_of(path: Path) -> str:
    return without_gz(path).suffix.lower()


def format_named(path: Path) -> str | None:
    """The annotated format that a file's suffix stands for."""
    suffix = suffix_of(path)[1:] or "."
    return next((name for name in ANNOTATED if re.fullmatch(FORMATS[name].suffixes, suffix)), None)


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
        keys = _first_keys("\n".join(texts))
        return "jsonl" if "text" not in keys or any(map(_ANNOTATION_KEY.fullmatch, keys)) else None
    if corenlp.SIGN.match("".join(text[:_ROW_CHARACTERS] for text in texts[:_ROWS])):
        return "corenlp"
    if texts and _GAP_HEADER.match(texts[0][:100]):
        return "gap"
    # The name counts only where the content does not tell, as in an empty or damaged file.
    by_name = None if suffix_of(path) in _ALSO_RAW_TEXT else format_named(path)
    return _by_content([text[:_ROW_CHARACTERS] for text in texts]) or by_name


def last_resort(head: list[Line], path: Path, response: bool) -> str | None:
    """Bracketed text is prose to `predict`, and a format only where chains are asked for."""
    text = "".join(line.text for line in head)
    if _JSON_START.match(text):
        # Lists of objects beside a text may be annotation. The reader knows them or names them.
        is_marked = bracketed.CLOSING.search(text) or "\\u208" in text or _NESTED_LIST.search(text)
        return "jsonl" if is_marked else None
    closing = bracketed.CLOSING if response else bracketed.OWN_CLOSING
    is_answer = response and suffix_of(path) == ".txt"  # It may mark nothing.
    return "brackets" if is_answer or closing.search(text) else None


def _first_keys(text: str) -> set[str]:
    """The keys of the first JSON object, as far as this text holds it."""
    keys, depth = set(), 0
    for mark in _JSON_MARK.finditer(text):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0:
            break
        if depth == 1 and mark[2]:
            keys.add(mark[1].strip().lower())
    return keys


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

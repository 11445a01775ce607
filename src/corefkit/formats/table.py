"""The table of formats, and how a file's is told. A new format is a module and a row here."""

import json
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

_ROWS, _ROW_CHARACTERS = 100, 5_000
_GAP_HEADER = re.compile(r"\W*ID\W+Text\W+Pronoun\W+Pronoun-offset", re.IGNORECASE)
_ANNOTATION_KEY = re.compile(
    r"sentences|sents|ents|coref_chains|\w*clusters\w*|subtoken_map|cased_words"
)
_NESTED_LIST = re.compile(r'"\s*:\s*\[\s*[\[{]')
_JSON_OBJECTS = re.compile(r'[\[\s]*\{\s*"')
_JSON_STRINGS = re.compile(r'\s*\[\s*"(?:[^"\\]|\\.)*+"\s*(,\s*"|\]\s*$)')
_RAW_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
_CONLLU_COMMENT = re.compile(r"#\s*(sent_id\s*=|newdoc\b|global\.(entity|columns)\s*=)", re.I)
_PANDOC = "Extract its text first, for instance with `pandoc FILE -o text.md`"
_SAVE_AS = "Extract its text first, for instance by saving it as plain text"
# What a file is, its suffixes, how it starts, and what to do instead.
_NOT_PLAIN_TEXT = [
    ("a PDF", "pdf", r"%PDF-\d", "Extract its text first, for instance with `pdftotext FILE`"),
    ("an RTF file", "rtf", r"\{\\rtf", _PANDOC),
    ("a spreadsheet", "xls xlsx ods", r"PK\x03\x04.*xl/workbook", "Save it as CSV first"),
    ("a Word file", "docx", r"PK\x03\x04.*word/document", _PANDOC),
    ("a Word file", "doc", r"\udcd0\udccf\x11", _SAVE_AS),
    ("an OpenDocument or EPUB file", "odt epub", r"PK\x03\x04.*mimetypeapplication/", _PANDOC),
]


def suffix_of(path: Path) -> str:
    return without_gz(path).suffix.lower()


def format_named(path: Path) -> str | None:
    """The annotated format that a file's suffix stands for."""
    suffix = suffix_of(path)[1:] or "."
    return next((name for name in ANNOTATED if re.fullmatch(FORMATS[name].suffixes, suffix)), None)


def refuse_other_kinds(head: list[Line], reading: Reading, binary: bool = False) -> None:
    """Name what stands in the place of a text: a pointer, or with `binary` an office's file."""
    start = "".join(line.text for line in head)[:100_000].lstrip()
    if start.startswith("version https://git-lfs"):
        problem = "this is a Git LFS pointer, not the data. Run `git lfs pull` in its repository."
        raise reading.error(1, problem)
    for what, suffixes, sign, remedy in _NOT_PLAIN_TEXT if binary else []:
        if suffix_of(reading.path)[1:] in suffixes.split() or re.match(sign, start, re.DOTALL):
            raise reading.error(None, f"this is {what}, which corefkit does not read. {remedy}.")


def format_of(head: list[Line], path: Path, text_field: str | None = None) -> str:
    """The format of a file that starts with these lines: a key of `FORMATS`, or "gap"."""
    text, suffix = "".join(line.text for line in head), suffix_of(path)
    texts = [line.text.strip()[:_ROW_CHARACTERS] for line in head if line.text.strip()]
    if _JSON_OBJECTS.match(text):
        return "json" if _is_raw_record(text) else "jsonl"
    if _JSON_STRINGS.match(text):
        return "json"
    if corenlp.SIGN.match("".join(texts[:_ROWS])):
        return "corenlp"
    if texts and _GAP_HEADER.match(texts[0][:100]):
        return "gap"
    if _is_table(head, text_field or "text", suffix):
        return "tsv" if suffix == ".tsv" else "csv"
    # The name counts only where the content does not tell, as in an empty or damaged file.
    by_name = _RAW_SUFFIXES.get(suffix) or format_named(path)
    return _by_content(texts) or by_name or ("csv" if text_field and not suffix else "text")


def last_resort(head: list[Line], reading: Reading) -> str | None:
    """Bracketed text is prose to `predict`, and a format only where chains are asked for."""
    text = "".join(line.text for line in head)
    if _JSON_OBJECTS.match(text):
        # Lists of objects beside a text may be annotation. The reader knows them or names them.
        is_marked = bracketed.CLOSING.search(text) or "\\u208" in text or _NESTED_LIST.search(text)
        return "jsonl" if is_marked else None
    closing = bracketed.CLOSING if reading.response else bracketed.OWN_CLOSING
    is_answer = reading.response and suffix_of(reading.path) == ".txt"  # It may mark nothing.
    return "brackets" if is_answer or closing.search(text) else None


def _is_raw_record(text: str) -> bool:
    """Whether the first JSON object has a text and no annotation. A damaged one has not."""
    try:
        first, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return False
    keys = {key.strip().lower() for key in first}
    return bool(keys & {"text", "messages"}) and not any(map(_ANNOTATION_KEY.fullmatch, keys))


def _is_table(head: list[Line], text_field: str, suffix: str) -> bool:
    """Whether it starts with a header that names the text column, and rows of the same width."""
    first, *rows = [line for line in head[:20] if line.text.strip()] or [Line(1, "")]
    header = raw.as_header(first, text_field)
    if header is None or _is_conll_row(first.text) or _is_conllu_row(first.text):
        return False
    if suffix in (".csv", ".tsv"):
        return True
    # Prose can begin "Pictures, text, and sound", so a header must have no space after its commas.
    width, delimiter = len(header.cells), header.delimiter
    if width < 2 or not header.cells[-1] or f"{delimiter} " in first.text or not rows:
        return False
    return len(raw.cells_of(rows[0], delimiter)) == width or rows[0].text.count('"') % 2 == 1


def _by_content(texts: list[str]) -> str | None:
    """Go by what most lines look like, so that a damaged file is refused and not taken as prose."""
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
    is_tagged = len(rows) > 2 and conll.is_named_entity_file(rows[0], {*last_cells})
    return "conll" if is_tagged else None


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

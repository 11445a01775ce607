"""Reading Universal Anaphora's CoNLL-U Plus, which has the chains in an IDENTITY column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from corefkit.document import Document, FileSyntax, Source, Span
from corefkit.formats import conllu
from corefkit.formats.brackets import Bracket, BracketMatcher
from corefkit.formats.names import PADDING, UNKNOWN, is_number, known_speakers
from corefkit.formats.reading import DISCONTINUOUS, Reading, quoted
from corefkit.formats.text import Line

SIGN = re.compile(r"#\s*global\.columns\s*=.*\bIDENTITY\b|.*\s\)*\(EntityID=", re.IGNORECASE)
_USUAL_COLUMNS = f"{conllu.COLUMNS} identity"
_BRACKET = re.compile(r"\(([^()]*)|\)")
_CELL = re.compile(r"(?:\([^()]*|\))+")

_Row = tuple[int, dict[str, str]]
"""A line's number, and its cells by the names of their columns."""


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    columns = _USUAL_COLUMNS
    for block in conllu.blocks(lines, reading):
        comments = conllu.comments_of(block)
        columns = comments.get("global.columns", columns).lower()
        with reading.findings.carrying_on():
            yield _document(block, comments, columns.split(), reading)


def _document(
    block: list[Line], comments: dict[str, str], columns: list[str], reading: Reading
) -> Document:
    source = Source(str(reading.path), block[0].number, "conllua")
    document = Document(conllu.name_in(comments) or reading.next_name(), [], source=source)
    rows: list[_Row] = []
    speakers, speaker, after_break = [], "", False
    for line in block:
        if conllu.is_comment(line.text):
            key, value = conllu.comment(line.text)
            after_break = after_break or key == "sent_id"
            # A speaker is named once for a turn, which may have several sentences.
            speaker = value if key in ("speaker", "speaker_id") else speaker
        elif not line.text.strip():
            after_break = after_break or "sent_id" not in comments
        elif is_number((cells := _cells(line, columns, reading))["id"]):
            if after_break or not rows:
                document.sentence_starts.append(len(rows))
            rows.append((line.number, cells))
            speakers.append(speaker)
            after_break = False
        elif cells["identity"] not in UNKNOWN:
            reading.refuse(line.number, "a mention stands on a row that is no word. Move it.")
    if len(document.sentence_starts) in (1, len(rows)) and "sent_id" not in comments:
        document.sentence_starts = []
    document.words = [cells["form"] for _, cells in rows]
    document.speakers = known_speakers(speakers)
    tags = [cells.get("xpos", "_") for _, cells in rows]
    document.syntax = None if UNKNOWN.issuperset(tags) else FileSyntax(tags=tags)
    chains, document.heads = _chains(rows, reading)
    return reading.finish(document, chains, [number for number, _ in rows])


def _cells(line: Line, columns: list[str], reading: Reading) -> dict[str, str]:
    cells = re.split(r"(?<! ) *+\t[ \t]*", line.text.strip(PADDING))
    if len(cells) < len(columns):
        cells = re.split(r"[ \t]+", line.text.strip(PADDING))
    row = dict(zip(columns, cells, strict=False))
    if not row.keys() >= {"id", "form", "identity"} or not conllu.NODE_ID.fullmatch(row["id"]):
        raise reading.error(
            line.number,
            f"{quoted(line.text.strip())} is not a Universal Anaphora row. Expected the columns "
            "that # global.columns names, with ID, FORM and IDENTITY among them.",
        )
    return row


def _chains(rows: list[_Row], reading: Reading) -> tuple[list[list[Span]], dict[Span, int] | None]:
    chains: dict[str, dict[object, Span]] = defaultdict(dict)
    heads: dict[Span, int] = {}
    for (start, end), features in _markables(rows, reading):
        line, entity = rows[start][0], features["entityid"]
        if entity.lower().endswith("pseudo"):
            reading.note(line, "a markable that does not refer (`-Pseudo`) is left out")
            continue
        markable = features.get("markableid", (start, end))
        if earlier := chains[entity].get(markable):
            reading.note(line, DISCONTINUOUS)
            start, end = min(start, earlier[0]), max(end, earlier[1])
        chains[entity][markable] = start, end
        first_of_min = re.split("[-,]", features.get("min", ""))[0]
        ids = [cells["id"] for _, cells in rows[start:end]]
        if first_of_min in ids:
            heads[start, end] = start + ids.index(first_of_min)
    return [list(chain.values()) for chain in chains.values()], heads or None


def _markables(rows: list[_Row], reading: Reading) -> Iterator[tuple[Span, dict[str, str]]]:
    """A closing bracket has no label, and ends the latest open markable."""
    matcher = BracketMatcher(reading)
    for at, (line, cells) in enumerate(rows):
        cell = cells["identity"]
        if cell not in UNKNOWN and not _CELL.fullmatch(cell):
            raise reading.error(
                line, f"IDENTITY holds {quoted(cell)}. Expected `_`, `(EntityID=3|…` or `)`."
            )
        for mark in _BRACKET.finditer(cell):
            bracket = Bracket(mark[0] != ")", mark[1] or "", mark[0] == ")")
            if bracket.opens and not re.search(r"(^|\|)entityid=", bracket.label, re.IGNORECASE):
                raise reading.error(line, "a markable has no EntityID. Add one.")
            if found := matcher.add("", bracket, at, line):
                pairs = (item.partition("=") for item in found[1].rstrip("@").split("|"))
                yield found[0], {key.lower(): value for key, _, value in pairs}
    matcher.finish()

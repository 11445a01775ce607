"""Reading Universal Anaphora's CoNLL-U Plus, which has the chains in an IDENTITY column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from corefkit.document import Document, Span
from corefkit.formats import conllu
from corefkit.formats.brackets import Bracket, pair_brackets
from corefkit.formats.names import PADDING, UNKNOWN, is_number
from corefkit.formats.reading import DISCONTINUOUS, Reading, quoted
from corefkit.formats.text import Line

SIGN = re.compile(r"#\s*global\.columns\s*=.*\bIDENTITY\b|.*\s\)*\(EntityID=", re.IGNORECASE)
_USUAL_COLUMNS = f"{conllu.COLUMNS} identity"
_BRACKET = re.compile(r"\(([^()]*)|\)")
_CELL = re.compile(r"(?:\([^()]*|\))+")

_Row = tuple[int, dict[str, str]]
"""A line's number, and its cells by the names of their columns."""


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    for block, comments in conllu.blocks(lines, reading):
        with reading.findings.carrying_on():
            yield _document(block, comments, reading)


def _document(block: list[Line], comments: dict[str, str], reading: Reading) -> Document:
    columns = comments.get("global.columns", _USUAL_COLUMNS).lower().split()
    rows: list[_Row] = []
    breaks, speakers, speaker = {0}, [], ""
    for line in block:
        key, value = conllu.comment(line.text)
        # A speaker is named once for a turn, which may have several sentences.
        speaker = value if key in conllu.SPEAKER else speaker
        if key == "sent_id" or not (line.text.strip() or "sent_id" in comments):
            breaks.add(len(rows))
        elif conllu.is_row(line.text):
            cells = _cells(line, columns, reading)
            if is_number(cells["id"]):
                rows.append((line.number, cells))
                speakers.append(speaker)
            elif cells["identity"] not in UNKNOWN:
                reading.refuse(line.number, "a mention stands on a row that is no word. Move it.")
    starts = sorted(breaks - {len(rows)})
    chains, heads = _chains(rows, reading)
    return reading.document(
        conllu.name_in(comments),
        reading.source(block[0].number, "conllua"),
        [cells["form"] for _, cells in rows],
        chains,
        lines=[number for number, _ in rows],
        speakers=speakers,
        tags=[cells.get("xpos", "_") for _, cells in rows],
        sentence_starts=starts if "sent_id" in comments or 1 < len(starts) < len(rows) else [],
        heads=heads or None,
    )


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


def _chains(rows: list[_Row], reading: Reading) -> tuple[list[list[Span]], dict[Span, int]]:
    chains: dict[str, dict[object, Span]] = defaultdict(dict)
    heads: dict[Span, int] = {}
    for opening, closing in pair_brackets(_brackets(rows, reading), reading):
        items = (item.partition("=") for item in opening.label.rstrip("@").split("|"))
        features = {key.lower(): value for key, _, value in items}
        start, end, line = opening.at, closing.at + 1, opening.line
        if (entity := features.get("entityid")) is None:
            raise reading.error(line, "a markable has no EntityID. Add one.")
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
    return [list(chain.values()) for chain in chains.values()], heads


def _brackets(rows: list[_Row], reading: Reading) -> Iterator[Bracket]:
    """A closing bracket has no label, and ends the latest open markable."""
    for at, (line, cells) in enumerate(rows):
        if (cell := cells["identity"]) not in UNKNOWN and not _CELL.fullmatch(cell):
            problem = f"IDENTITY holds {quoted(cell)}. Expected `_`, `(EntityID=3|…` or `)`."
            raise reading.error(line, problem)
        for mark in _BRACKET.finditer(cell):
            yield Bracket(mark[0] != ")", mark[1] or "", mark[0] == ")", "", at, line)

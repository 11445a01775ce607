"""WebAnno TSV 3, as WebAnno, INCEpTION and GUM write it: a chain layer, or linked spans.

It is written as version 3.3, with the chain layer that WebAnno and INCEpTION have built in.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from corefkit.document import Chains, Document, Span
from corefkit.formats.brackets import as_cell, sentences_to_write
from corefkit.formats.names import PADDING
from corefkit.formats.reading import LOOKS_LIKE_CHAINS, Findings, Reading, quoted, starts_of
from corefkit.formats.standoff import is_identity, linked_chains, stray_link, text_of
from corefkit.formats.text import Line

FORMAT = re.compile(r"\s*#\s*FORMAT\s*=\s*WebAnno", re.IGNORECASE)
ROW = re.compile(r"\s*([0-9]+)-[0-9]+(\.[0-9]+)?[ \t]+([0-9]+)-([0-9]+)[ \t]")
_NAME = re.compile(r"#Sentence\.id=(.+)#1")
_LAYER = re.compile(r"#\s*T_(SP|CH|RL)\s*=(.*)", re.IGNORECASE)
_VALUE = re.compile(r"(?:\\.|[^|\\])+")
_SPAN_ID = re.compile(r"(?<!\\)\[([0-9]+)\]$")
_CHAIN_LINK = re.compile(r"->([0-9]+)-([0-9]+)$")
_RELATION = re.compile(r"([0-9]+-[0-9.]+)(?:\[([0-9]+)_([0-9]+)\])?")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnr])")
_ABOUT_COREFERENCE = re.compile(r"coref|anaph|referent|mention|markable", re.IGNORECASE)
_BUILT_IN = re.compile(r"dkpro\.core\.api\.(?!coref)", re.IGNORECASE)
_FIRST_LAYER_COLUMN = 3
_HEADER = (
    "#FORMAT=WebAnno TSV 3.3\n#T_CH=de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink"
    "|referenceRelation|referenceType\n\n"
)
# The importer undoes only these in a #Text line, and then cuts the words from it by their offsets.
_TEXT_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\r": r"\r", "\f": r"\f", "\b": r"\b"})
_RESERVED = re.compile(r"->|[\\\[\]|_;*]")


class _Layer(NamedTuple):
    kind: str
    name: str
    features: list[str]
    column: int

    @property
    def end(self) -> int:
        return self.column + max(1, len(self.features))


class _Row(NamedTuple):
    line: int
    span: Span
    """The row's word, or no word at all for a span of zero width."""
    cells: list[str]

    def values(self, column: int) -> list[str]:
        """The annotations stacked in one cell."""
        return [] if self.cells[column] == "_" else _VALUE.findall(self.cells[column])


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    block: list[Line] = []
    for line in lines:
        if FORMAT.match(line.text) and block:
            yield _document(block, reading)
            block = []
        if line.text.strip():
            reading.keep(block, Line(line.number, line.text.strip(PADDING)))
    if block:
        yield _document(block, reading)


def _document(block: list[Line], reading: Reading) -> Document:
    layers = _layers(block)
    width = layers[-1].end if layers else _FIRST_LAYER_COLUMN
    rows: list[_Row] = []
    words: list[_Row] = []
    for number, text in (line for line in block if not line.text.startswith("#")):
        found = ROW.match(text)
        zero_width = bool(found and found[2] and found[3] == found[4])
        cells = _cells(text, width, zero_width)
        if not found or len(cells) != width or not all(cells) or (found[2] and not rows):
            problem = f"{quoted(text)} is no row of the {width} columns that the #T_ lines declare"
            if found and not layers:
                missing = "#T_" if FORMAT.match(block[0].text) else "#FORMAT and #T_"
                problem = f"the {missing} lines that name the columns of these rows are missing"
            raise reading.error(number, f"{problem}. Export the document again as WebAnno TSV 3.")
        # `1-2.1` is a part of the word above, and stands for that word.
        end = len(words) + (not found[2])
        rows.append(_Row(number, (end if zero_width else end - 1, end), cells))
        if not found[2]:
            words.append(rows[-1])
        elif not zero_width:
            reading.note(number, "an annotation on part of a word is taken for the whole word")
    return reading.document(
        # The format has no place for a document's name, so ours is kept in the sentences' ids.
        next((found[1] for line in block if (found := _NAME.fullmatch(line.text))), None),
        reading.source(block[0].number, "webanno"),
        [_ESCAPE.sub(_unescape, row.cells[2]) for row in words],
        _chains(rows, layers, reading),
        lines=[row.line for row in words],
        sentence_starts=starts_of([row.cells[0].partition("-")[0] for row in words]),
    )


def _cells(text: str, width: int, zero_width: bool) -> list[str]:
    cells = [cell.strip(" ") for cell in text.split("\t")]
    if zero_width:  # The row has no word, and an editor may have dropped the empty cell.
        rest = [cell for cell in cells[2:] if cell] if "\t" in text else text.split()[2:]
        return [*text.split()[:2], "_", *rest[len(rest) == width - 2 :]]
    return cells if len(cells) == width else re.split(r"[ \t]+", text)


def _unescape(escape: re.Match[str]) -> str:
    return {"t": "\t", "n": "\n", "r": "\r"}.get(escape[1], escape[1])


def _layers(block: list[Line]) -> list[_Layer]:
    layers: list[_Layer] = []
    for found in filter(None, (_LAYER.match(line.text) for line in block)):
        name, *features = (field.strip() for field in found[2].split("|"))
        column = layers[-1].end if layers else _FIRST_LAYER_COLUMN
        layers.append(_Layer(found[1].upper(), name, list(filter(None, features)), column))
    return layers


def _chains(rows: list[_Row], layers: list[_Layer], reading: Reading) -> Chains:
    """Read the one layer that holds coreference, among those of syntax, entities and so on."""
    used = [
        layer
        for layer in layers
        if not _BUILT_IN.search(layer.name) and any(row.values(layer.end - 1) for row in rows)
    ]
    linking = [layer for layer in used if layer.kind != "SP"]
    linking = [layer for layer in linking if _ABOUT_COREFERENCE.search(layer.name)] or linking
    if len(linking) > 1:
        names = " and ".join(layer.name for layer in linking)
        raise reading.error(None, f"{names} could each be coreference. Export only one of them.")
    for layer in used:
        line = next(row.line for row in rows if row.values(layer.end - 1))
        if layer.kind == "CH" and layer not in linking:
            reading.note(line, f"the chain layer {layer.name} is not read")
        elif layer.kind == "SP":
            for feature in filter(LOOKS_LIKE_CHAINS.search, layer.features):
                reading.suspect(line, f"the feature {quoted(feature)} of {layer.name}")
            if LOOKS_LIKE_CHAINS.search(layer.name) and layer.features and not linking:
                reading.suspect(line, f"the layer {layer.name}")
    if linking and linking[0].kind == "CH":
        return _from_chain_layer(rows, linking[0], reading)
    if linking:
        return _from_relations(rows, linking[0], layers, reading)
    for layer in layers:
        if layer.kind == "SP" and _ABOUT_COREFERENCE.search(layer.name):
            return [[span] for span in _spans(rows, layer).values()]
    return []


def _extend(spans: dict[str, Span], key: str, row: _Row) -> None:
    spans[key] = spans.get(key, row.span)[0], row.span[1]


def _from_chain_layer(rows: list[_Row], layer: _Layer, reading: Reading) -> Chains:
    chains: dict[str, dict[str, Span]] = defaultdict(dict)
    labels = {}
    for row in rows:
        for value in (v for column in range(layer.column, layer.end) for v in row.values(column)):
            if link := _CHAIN_LINK.search(value):
                _extend(chains[link[1]], link[2], row)
                labels[link[1], link[2]] = value[: link.start()]
            elif not _SPAN_ID.search(value):
                remedy = "Expected `*[1]` and `*->1-2`, for the second mention of chain 1."
                reading.refuse(row.line, f"{quoted(value)} is not part of a chain. {remedy}")
    # A mention's label describes its link to the next one. After a bridging link, a chain ends.
    identical: Chains = []
    for chain, spans in chains.items():
        identical.append([])
        for place in sorted(spans, key=lambda place: (len(place), place)):
            identical[-1].append(spans[place])
            if not is_identity(labels[chain, place], rows[0].line, reading, by_default=True):
                identical.append([])
    return identical


def _spans(rows: list[_Row], layer: _Layer) -> dict[str, Span]:
    """Spans by their number or, if they have none, by their word's id.

    Only the first column counts: OntoGUM leaves the numbers of removed mentions in later ones.
    """
    spans: dict[str, Span] = {}
    for row in rows:
        for value in row.values(layer.column):
            number = _SPAN_ID.search(value)
            _extend(spans, number[1] if number else row.cells[0], row)
    return spans


def _from_relations(
    rows: list[_Row], layer: _Layer, layers: list[_Layer], reading: Reading
) -> Chains:
    base_name = "".join(layer.features[-1:]).lower().removeprefix("bt_")
    base = next((other for other in layers if other.name.lower() == base_name), None)
    if base is None:
        raise reading.error(None, f"no #T_SP line declares the spans that {layer.name} links.")
    spans = _spans(rows, base)
    # In a layer that is named for coreference, a link is one unless its label says otherwise.
    by_default = bool(_ABOUT_COREFERENCE.search(layer.name + base.name))
    links = []
    for row in rows:
        sources = row.values(layer.end - 1)
        labels = row.values(layer.column) if len(layer.features) > 1 else ["*"] * len(sources)
        if len(labels) != len(sources):
            reading.refuse(row.line, "the row's links and labels differ in number. Mend it.")
        for source, label in zip(sources, labels, strict=False):
            if not is_identity(label, row.line, reading, by_default):
                continue
            # `2-6[5_1]` joins span 5, at word 2-6, to span 1 here. 0 is a span with no number.
            found = _RELATION.fullmatch(source)
            word, there, here = found.groups("0") if found else ("", "", "")
            ends = word if there == "0" else there, row.cells[0] if here == "0" else here
            if all(end in spans for end in ends):
                links.append(ends)
            else:
                reading.refuse(row.line, stray_link(source))
    return linked_chains(spans, links)


def lines_of(document: Document, findings: Findings) -> Iterator[str]:
    links = defaultdict(list)
    for chain, spans in enumerate(document.chains, 1):
        for place, (start, end) in enumerate(spans, 1):
            for word in range(start, end):
                links[word].append((chain, place))
    text, offsets = text_of(document)
    # WebAnno is written in Java, which counts a character such as an emoji as two.
    units = list(accumulate((1 + (character > "\uffff") for character in text), initial=0))
    yield _HEADER
    for number, (start, end) in enumerate(sentences_to_write(document, findings), 1):
        yield f"\n#Sentence.id={' '.join(document.name.split())}#{number}\n"
        for line in text[offsets[start][0] : offsets[end - 1][1]].split("\n"):
            yield f"#Text={line.translate(_TEXT_ESCAPES)}\n"
        for word in range(start, end):
            cells = [
                f"{number}-{word - start + 1}",
                "-".join(str(units[edge]) for edge in offsets[word]),
                _RESERVED.sub(r"\\\g<0>", as_cell(document.words[word], document, findings)),
                "|".join(f"*->{chain}-{place}" for chain, place in links[word]) or "_",
                "|".join(f"*[{chain}]" for chain, _ in links[word]) or "_",
            ]
            yield "\t".join(cells) + "\t\n"


def files_of(document: Document, findings: Findings) -> dict[str, str]:
    return {".tsv": "".join(lines_of(document, findings))}

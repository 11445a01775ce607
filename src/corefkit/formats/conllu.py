"""CoNLL-U with `Entity=` brackets, as CorefUD and GUM write it, or with Stanza's chains.

It is written so that the CorefUD scorer accepts it, in the file's own rows where there are some.
"""

import re
import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from sys import intern
from typing import NamedTuple

from corefkit.document import (
    AnyMention,
    Document,
    EmptyNode,
    Grammar,
    Node,
    NodeChains,
    NodeMention,
    Span,
)
from corefkit.formats.brackets import (
    Bracket,
    FileRows,
    as_cell,
    brackets_by_word,
    line_end,
    nesting_spans,
    own_rows,
    pair_brackets,
    parse_brackets,
    sentences_to_write,
    whole_lines,
)
from corefkit.formats.names import PADDING, UNKNOWN, is_number
from corefkit.formats.reading import DISCONTINUOUS, LOOKS_LIKE_CHAINS, Findings, Reading, quoted
from corefkit.formats.text import Line

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
NODE_ID = re.compile(r"[0-9]{1,9}(?:[-.][0-9]{1,9})?")
SPEAKER = ("speaker", "speaker_id")
NEWDOC = ("newdoc", "newdoc id", "newdoc_id")
COLUMNS = "id form lemma upos xpos feats head deprel deps misc"
_BEFORE_FIRST_WORD = -(10**9)  # Added to k, it keeps the empty node 0.k below zero.
_IN_FULL = "; scores and CoNLL-U output have it in full"
_ZERO = "a mention on an empty node is in no chain of words" + _IN_FULL
NAME_COMMENT = "corefkit::document"
"""Carries the name of a document whose file has no `# newdoc id`, and so must not get one."""
WHOLE_LENGTH = "WholeLength:"
"""In a bracket, the words of a mention that was cut at its sentence's end to be written."""
_LENGTH = re.compile(rf"\b{WHOLE_LENGTH}([0-9]{{1,7}})")
_PIECE = re.compile(r"(.+)\[([0-9]{1,6})/([0-9]{1,6})\]")
_DEPENDENCY = re.compile(r"(?:^|\|)([0-9]{1,9}(?:\.[0-9]{1,9})?):([^|]*)")
_STANZA = re.compile(r"(unit|start|middle|end)-(?:repr-)?id([0-9]+)")
_DECLARATION = "eid-etype-head-other"
_CROSSES = (
    "a mention crosses sentences, which CorefUD cannot hold, so other tools see it end with its "
    "first sentence; corefkit reads it back whole"
)
_LOST_LINK = "a Bridge or SplitAnte link is left out, since its chains are rewritten"
_LINK_KEYS = ("bridge", "splitante", "split")
_OPENED_ID = re.compile(r"\(([^-()\[|\s]+)")
# With no tree and no parser, these English words help to guess the head that CorefUD requires.
_STARTS_A_MODIFIER = frozenset(
    "of in on at for with from to by about between under over near without as like than and or "  # noqa: SIM905
    "who whom whose which that where when , ( : ; -- \u2013 \u2014".split()
)
_POSSESSIVE = frozenset({"'s", "\u2019s"})


@dataclass
class ConlluRows(FileRows):
    declaration: str
    """The value of `# global.Entity` that holds for the document, or an empty string."""
    chains: list[list[AnyMention]]
    """The document's own list, whose identity shows whether the chains have been replaced."""
    heads: dict[Span, int] | None


class Row(NamedTuple):
    at: int
    """Which of the document's lines this is."""
    cells: list[str]
    node: Node | None
    """None for a multiword range."""
    sentence: int
    """The first word of its sentence."""


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    for block, comments in blocks(lines, reading):
        with reading.findings.carrying_on():
            yield _document(block, comments, reading)


def name_in(comments: dict[str, str]) -> str | None:
    return comments.get("newdoc id") or comments.get("newdoc_id") or comments.get(NAME_COMMENT)


def is_row(text: str) -> bool:
    return text.lstrip()[:1] not in ("", "#")


def comment(text: str) -> tuple[str, str]:
    """`# newdoc id = x` as ("newdoc id", "x"). Both are empty for a line that is no comment."""
    if is_row(text):
        return "", ""
    key, _, value = text.strip().lstrip("#").partition("=")
    return " ".join(key.lower().split()), value.strip()


def split_cells(text: str) -> list[str]:
    """Tabs separate the cells. Where an editor has made spaces of them, spaces do."""
    text = text.strip(PADDING)
    cells = [cell.strip(" ") for cell in text.split("\t")]
    if len(cells) == MISC + 1 or (len(cells) > MISC + 1 and all(cells)):
        return cells
    return re.split(r"[ \t]+", text, maxsplit=MISC)


def blocks(lines: Iterable[Line], reading: Reading) -> Iterator[tuple[list[Line], dict[str, str]]]:
    """The lines of each document, and its comments. A `global` one holds until the next."""
    comments: dict[str, str] = {}
    for block in _cut_at_newdoc(lines, reading):
        comments = {key: value for key, value in comments.items() if key.startswith("global.")}
        comments.update(comment(line.text) for line in block)
        yield block, comments


def _cut_at_newdoc(lines: Iterable[Line], reading: Reading) -> Iterator[list[Line]]:
    block: list[Line] = []
    started = False
    end = 0  # Of the block's rows, with the blank lines after them.
    for line in lines:
        key, _ = comment(line.text)
        if (key in NEWDOC and started) or (key == NAME_COMMENT and end):
            # A sentence's comments come in any order, so those since the last row go with it.
            yield block[: end or None]
            block, end = block[end:] if end else [], 0
        reading.keep(block, line)
        if is_row(line.text) or (0 < end == len(block) - 1 and not line.text.strip()):
            end = len(block)
        started = started or key in NEWDOC or end > 0
    if started:
        yield block


def _node(node_id: str, sentence_start: int) -> Node:
    """The node that an ID such as `7` or `7.1` names. `0` stands for the sentence's root."""
    number, _, decimal = node_id.partition(".")
    step = max(int(decimal), 1) if decimal else 0
    if int(number) == 0:
        return sentence_start, _BEFORE_FIRST_WORD + step
    return sentence_start + int(number) - 1, step


def _rows(cells_by_line: dict[int, list[str]]) -> Iterator[Row]:
    words = 0
    for at, cells in cells_by_line.items():
        number = int(cells[ID].partition("-")[0].partition(".")[0])
        start = words - number + ("." not in cells[ID]) if number else words
        yield Row(at, cells, None if "-" in cells[ID] else _node(cells[ID], start), start)
        words += cells[ID].isdigit()


def _document(block: list[Line], comments: dict[str, str], reading: Reading) -> Document:
    columns = comments.get("global.columns", COLUMNS)
    if columns.lower().split()[:2] != COLUMNS.split()[:2]:
        problem = f"the columns {quoted(columns)} are in no layout that is read."
        raise reading.error(block[0].number, f"{problem} Expected {COLUMNS.upper()}.")
    cells_by_line, starts, speakers = _sentences(block, reading)
    rows = list(_rows(cells_by_line))
    words = [row for row in rows if row.cells[ID].isdigit()]
    governors, grammar = tree_of([row.cells for row in words])
    declaration = comments.get("global.entity", "")
    mentions = _Mentions(reading, declaration.lower().split("-"), governors, len(words))
    whole = mentions.chains(rows, block)
    spans = [[one.span if isinstance(one, NodeMention) else one for one in c] for c in whole]
    name, heads = name_in(comments) or reading.next_name(), mentions.heads or None
    texts, word_rows = [line.text for line in block], [row.at for row in words]
    own = ConlluRows(name, texts, word_rows, declaration, whole, heads)
    document = reading.document(
        name,
        reading.source(block[0].number, "conllu", own),
        [row.cells[FORM] for row in words],
        [[(start, end) for start, end in chain if start < end] for chain in spans],
        lines=[block[at].number for at in word_rows],
        speakers=speakers,
        tags=[row.cells[XPOS] for row in words],
        sentence_starts=starts,
        genre=comments.get("meta::genre"),
        governors=governors,
        grammar=grammar,
        heads=heads,
        zero_mentions=sum(start == end for chain in spans for start, end in chain),
    )
    document.node_chains = NodeChains(whole, [list(chain) for chain in document.chains])
    for _, cells, node, start in rows:
        if node and node[1]:
            arcs = [(_node(to, start), label) for to, label in _DEPENDENCY.findall(cells[DEPS])]
            document.empty_nodes.append(EmptyNode(node, frozenset(arcs), _grammar(cells)))
    return document


def _sentences(
    block: list[Line], reading: Reading
) -> tuple[dict[int, list[str]], list[int], list[str]]:
    """The cells of each row by its line, where the sentences start, and each word's speaker."""
    cells_by_line, starts = {}, []
    speakers: list[str] = []
    speaker, next_speaker, last_number = "", "", 0
    for at, line in enumerate(block):
        if not is_row(line.text):
            key, value = comment(line.text)
            next_speaker = value if key in SPEAKER else next_speaker
            if value and LOOKS_LIKE_CHAINS.search(key) and key != NAME_COMMENT:
                reading.suspect(line.number, f"the comment {quoted(key)}")
            continue
        cells_by_line[at] = cells = _checked_cells(line, reading)
        if cells[ID].isdigit():
            number = int(cells[ID])
            if number == 1 or not speakers:
                starts.append(len(speakers))
                speaker, next_speaker = next_speaker, ""
            if number not in (1, last_number + 1):
                reading.refuse(
                    line.number,
                    f"word {number} stands where word {last_number + 1} or word 1 of a new "
                    "sentence should. Look for a lost or repeated line, or number the words again.",
                )
            last_number = number
            speakers.append(speaker)
    return cells_by_line, starts, speakers


def tree_of(word_cells: list[list[str]]) -> tuple[list[int] | None, list[Grammar] | None]:
    """None where HEAD is empty, or holds Stanza's stand-in for a tree, which has no relations."""
    if all(cells[DEPREL] in UNKNOWN or cells[HEAD] in UNKNOWN for cells in word_cells):
        return None, None
    governors = []
    for word, cells in enumerate(word_cells):
        head = int(cells[HEAD]) if is_number(cells[HEAD]) else 0
        governor = word + head - int(cells[ID])
        governors.append(governor if head and 0 <= governor < len(word_cells) else -1)
    return governors, list(map(_grammar, word_cells))


def _grammar(cells: list[str]) -> Grammar:
    values = (cells[column] for column in (LEMMA, UPOS, FEATS, DEPREL))
    return Grammar(*("" if value in UNKNOWN else intern(value) for value in values))


def _checked_cells(line: Line, reading: Reading) -> list[str]:
    cells = split_cells(line.text)
    if not (
        len(cells) == MISC + 1
        and NODE_ID.fullmatch(cells[ID])
        and cells[FORM]
        and (cells[HEAD] in UNKNOWN or is_number(cells[HEAD]))
    ):
        raise reading.error(
            line.number,
            f"{quoted(line.text.strip())} is not a CoNLL-U row. Expected ten columns between "
            "tabs, with the word's number first, its head seventh, and `_` for an empty one.",
        )
    return cells


def _brackets_in(misc: str, line: int, reading: Reading) -> Iterator[Bracket]:
    for item in misc.split("|") if "=" in misc else []:
        name, _, value = (part.strip() for part in item.partition("="))
        key = name.lower()
        if key.startswith("clusterid"):
            problem = "ClusterId is the notation of CorefUD 0.x. Use release 1.0 or later."
            raise reading.error(line, problem)
        if key in ("entity", "coref_chains"):
            brackets = parse_brackets(value) if key == "entity" else _stanza_brackets(value)
            if brackets is None:
                examples = "`Entity=(e3-person-1`, `Entity=e3)` or `coref_chains=unit-id3`"
                reading.refuse(line, f"{quoted(item)} marks no mention. Expected {examples}.")
            yield from brackets or []
        elif key.endswith((" entity", "\tentity")) or " Entity=" in value:
            reading.refuse(line, "Entity follows a space. Separate MISC's items with `|`.")
        elif LOOKS_LIKE_CHAINS.search(key):
            reading.suspect(line, f"{quoted(name)} in MISC")


def _stanza_brackets(value: str) -> list[Bracket] | None:
    marks = [_STANZA.fullmatch(piece) for piece in value.split(",")]
    edges = [mark for mark in marks if mark and mark[1] != "middle"]
    brackets = [Bracket(mark[1] != "end", mark[2], mark[1] != "start") for mark in edges]
    return sorted(brackets, key=lambda bracket: bracket.opens) if all(marks) else None


@dataclass
class _Mentions:
    """Gathers a document's mentions, and their heads."""

    reading: Reading
    fields: list[str]
    """What the parts of a bracket's label stand for."""
    governors: list[int] | None
    words: int
    heads: dict[Span, int] = field(default_factory=dict)

    def chains(self, rows: list[Row], block: list[Line]) -> list[list[AnyMention]]:
        chains: dict[str, list[AnyMention]] = {}
        # Discontinuous mentions wait here, under the label of the piece that each needs next.
        waiting: dict[str, list[tuple[list[Node], Bracket]]] = defaultdict(list)
        strays = []
        for opening, closing in pair_brackets(self._brackets(rows, block), self.reading):
            nodes = [row.node for row in rows[opening.at : closing.at + 1] if row.node]
            piece = _PIECE.fullmatch(opening.chain)
            mentions = chains.setdefault(piece[1] if piece else opening.chain, [])
            if piece:
                number, count = int(piece[2]), int(piece[3])
                if number > 1 and not waiting[opening.chain]:
                    strays.append(opening)
                elif number > 1:
                    nodes = sorted({*waiting[opening.chain].pop()[0], *nodes})
                if number < count:
                    waiting[f"{piece[1]}[{number + 1}/{count}]"].append((nodes, opening))
                    continue
                self.reading.note(closing.line, DISCONTINUOUS + _IN_FULL)
            mentions.append(self._mention(nodes, opening.label, bool(piece), closing.line))
        for stray in [*strays, *(opening for stack in waiting.values() for _, opening in stack)]:
            problem = f"the discontinuous mention {stray.chain} lacks one of its pieces."
            self.reading.refuse(stray.line, f"{problem} Add it, or remove the square brackets.")
        return list(chains.values())

    def _brackets(self, rows: list[Row], block: list[Line]) -> Iterator[Bracket]:
        for at, row in enumerate(rows):
            line = block[row.at].number
            for one in _brackets_in(row.cells[MISC], line, self.reading):
                if not row.node:
                    problem = "a mention stands on a multiword range. Move it to one of its words."
                    raise self.reading.error(line, problem)
                yield one._replace(chain=self._chain_id(one.label), at=at, line=line)

    def _chain_id(self, label: str) -> str:
        values = label.split("-")
        # Early GUM has no declaration, and writes the type first, as in `person-4`.
        undeclared = int(len(values) > 1 and values[0].isalpha() and is_number(values[1]))
        at = next((at for at, name in enumerate(self.fields) if name in ("eid", "grp")), undeclared)
        return values[at if at < len(values) else 0]

    def _mention(self, nodes: list[Node], label: str, has_gaps: bool, line: int) -> AnyMention:
        """The head is the one that the label counts to, from 1, or else that of the tree."""
        words, tree = [word for word, step in nodes if not step], self.governors
        number = dict(zip(self.fields, label.split("-"), strict=False)).get("head", "")
        is_named = is_number(number) and 0 < int(number) <= len(nodes)
        head = nodes[int(number) - 1] if is_named else None
        if not words:
            self.reading.note(line, _ZERO)
            return NodeMention(tuple(nodes), head or nodes[0])
        span = words[0], words[-1] + 1
        if length := _LENGTH.search(label):
            span = span[0], min(max(span[1], span[0] + int(length[1])), self.words)
        head_word = head[0] if head and not head[1] else head_of(words, tree) if tree else None
        if head_word is not None:
            self.heads.setdefault(span, head_word)
            head = head or (head_word, 0)
        is_span = not (has_gaps or nodes[0][1] or nodes[-1][1] or (head and head[1]))
        return span if is_span else NodeMention(tuple(nodes), head)


def lines_of(documents: Iterable[Document], findings: Findings) -> Iterator[str]:
    writer = _Writer(findings)
    for document in documents:
        if not document.words:
            findings.note(document.name, "CoNLL-U cannot hold an empty document, so it is left out")
            continue
        rows = own_rows(document, ConlluRows)
        lines = writer.rewritten(document, rows) if rows else writer.fresh(document)
        yield "".join(writer.with_own_sentence_ids(lines))


def lacks_heads(document: Document) -> bool:
    """Whether some mention's head would have to be guessed from its words."""
    known = document.heads or {}
    unknown = (
        end - start > 1 and (start, end) not in known for start, end in document.mention_spans
    )
    return not document.governors and any(unknown)


@dataclass
class _Writer:
    """A CorefUD file has one declaration of the fields, and no entity id in two documents."""

    findings: Findings
    declaration: str = ""
    file_of_id: dict[str, str] = field(default_factory=dict)
    prefixes: set[int] = field(default_factory=set)
    names: Counter[str] = field(default_factory=Counter)
    last_sentence_id: str = ""

    def rewritten(self, document: Document, rows: ConlluRows) -> list[str]:
        lines, end = whole_lines(rows), line_end(rows.lines[0])
        unchanged = document.whole_chains is rows.chains and document.heads == rows.heads
        is_first = not self.declaration
        if rows.declaration or document.whole_chains or not unchanged:
            usable = unchanged and re.search(r"\b(eid|GRP)\b", rows.declaration)
            self.declaration = self.declaration or (rows.declaration if usable else _DECLARATION)
            # Chains that nobody replaced keep their types, zero mentions and bridging links.
            if unchanged and rows.declaration == self.declaration:
                lines = self._with_own_ids(document, lines)
            else:
                lines = list(self._with_new_chains(document, lines))
            if is_first or rows.declaration != self.declaration:
                _set_comment(lines, ["global.Entity"], self.declaration)
        # The CorefUD scorer refuses a `# newdoc id` that the key lacks, so none is ever added.
        _set_comment(lines, ["newdoc id", "newdoc_id", NAME_COMMENT], document.name)
        return lines + [end] * bool(lines[-1].strip())

    def fresh(self, document: Document) -> list[str]:
        self.declaration = self.declaration or _DECLARATION
        stem = "_".join(document.name.replace("/", " ").split())
        self.names[stem] += 1
        stem += f"~{self.names[stem]}" * (self.names[stem] > 1)
        head = [f"# newdoc id = {' '.join(document.name.split())}\n"]
        head += [f"# global.Entity = {self.declaration}\n"]
        lines = [*head, *_bare_lines(document, stem, self.findings)]
        return list(self._with_new_chains(document, lines))

    def with_own_sentence_ids(self, lines: list[str]) -> list[str]:
        """udapi takes two sentences in a row with one id for two trees of one sentence."""
        for at, line in enumerate(lines):
            if (found := comment(line))[0] == "sent_id":
                is_repeat = found[1] == self.last_sentence_id
                self.last_sentence_id = found[1] + "~2" * is_repeat
                if is_repeat:
                    lines[at] = f"# sent_id = {self.last_sentence_id}{line_end(line)}"
        return lines

    def _prefix(self, document: Document) -> str:
        """A checksum of the document, so that what different processes write can be joined."""
        content = " ".join([document.name, *document.words]).encode(errors="replace")
        number = zlib.crc32(content)
        while number in self.prefixes:
            number += 1
        self.prefixes.add(number)
        return f"d{number:08x}"

    def _with_own_ids(self, document: Document, lines: list[str]) -> list[str]:
        """Add a prefix to the ids if an earlier file had any of them. GRP ids are local anyway."""
        if not self.declaration.startswith("eid"):
            return lines
        path = document.source.path if document.source else ""
        miscs = (_misc(line) for line in lines if "Entity=" in line)
        ids = {found for misc in miscs for found in _OPENED_ID.findall(misc)}
        owners = {self.file_of_id.setdefault(found, path) for found in ids}
        if owners <= {path}:
            return lines
        prefix = self._prefix(document)
        return [
            _with_misc(line, "|".join(_prefixed(item, prefix) for item in _misc(line).split("|")))
            for line in lines
        ]

    def _with_new_chains(self, document: Document, lines: list[str]) -> Iterator[str]:
        cells_by_line = {at: split_cells(line) for at, line in enumerate(lines) if is_row(line)}
        rows = {row.node: row for row in _rows(cells_by_line) if row.node}
        values = self._entity_values(document, [*rows], [row.sentence for row in rows.values()])
        value_of_row = {row.at: values[n] for n, row in enumerate(rows.values()) if n in values}
        for at, line in enumerate(lines):
            items = []
            for item in _misc(line).split("|"):
                key = item.partition("=")[0].strip().lower()
                if key in _LINK_KEYS:
                    self.findings.note(document.name, _LOST_LINK)
                elif key not in ("entity", "coref_chains", "_"):
                    items.append(item)
            if at in value_of_row:
                # MISC's items conventionally stand in alphabetical order.
                later = (place for place, item in enumerate(items) if item.lower() > "entity=")
                items.insert(next(later, len(items)), f"Entity={value_of_row[at]}")
            yield _with_misc(line, "|".join(items) or "_")

    def _entity_values(
        self, document: Document, nodes: list[Node], sentences: list[int]
    ) -> dict[int, str]:
        """The value of `Entity=` by place among the nodes. `sentences` numbers their sentences."""
        if lacks_heads(document):
            message = "no parse gives the mentions' heads, so they are guessed from the words"
            self.findings.note(document.name, message)
        prefix, place_of = self._prefix(document), {node: at for at, node in enumerate(nodes)}
        openings: dict[str, dict[Span, str]] = defaultdict(dict)
        cut = {}
        for number, chain in enumerate(document.whole_chains, 1):
            for mention in chain:
                places = [place_of[node] for node in document.nodes_of(mention) if node in place_of]
                if not places:
                    self.findings.note(document.name, "a zero mention has no row, and is left out")
                    continue
                runs = groupby(enumerate(places), lambda item: item[1] - item[0])
                pieces = [(run[0][1], run[-1][1] + 1) for run in (list(one) for _, one in runs)]
                for start, end in pieces:
                    cut[start, end] = min(end, bisect_right(sentences, sentences[start]))
                kept = [nodes[at] for piece in pieces for at in range(piece[0], cut[piece])]
                head, other = kept.index(_head(document, mention, kept)) + 1, ""
                if len(kept) < len(places):
                    self.findings.note(document.name, _CROSSES)
                    other = f"{WHOLE_LENGTH}{nodes[places[-1]][0] + 1 - kept[0][0]}"
                for count, piece in enumerate(pieces, 1):
                    label = f"{prefix}e{number}" + f"[{count}/{len(pieces)}]" * (len(pieces) > 1)
                    openings[label][piece] = self._opening(label, head, other)
        mentions = (
            (span, label, spans[span])
            for label, spans in openings.items()
            for span in nesting_spans(spans, document, self.findings)
        )
        by_place = brackets_by_word(mentions, cut)
        for brackets in by_place.values():
            if not all(bracket.closes for bracket in brackets):
                # With no `|` between brackets, `(e2` before `e1)` would read as one.
                brackets.sort(key=lambda bracket: bracket.opens)
        return {place: "".join(map(str, brackets)) for place, brackets in by_place.items()}

    def _opening(self, chain: str, head: int, other: str) -> str:
        fields = {"eid": chain, "grp": chain, "head": str(head), "other": other}
        names = self.declaration.lower().split("-")
        return "-".join(fields.get(name, "") for name in names).rstrip("-")


def _bare_lines(document: Document, stem: str, findings: Findings) -> Iterator[str]:
    """The words with their tags and speakers, and no mentions yet."""
    tags = (document.syntax and document.syntax.tags) or ["_"] * len(document.words)
    offsets = document.offsets or []
    joined = {at for at in range(len(offsets) - 1) if offsets[at][1] == offsets[at + 1][0]}
    if document.genre:
        yield f"# meta::genre = {as_cell(document.genre, document, findings)}\n"
    for number, (start, end) in enumerate(sentences_to_write(document, findings), 1):
        words = [as_cell(word, document, findings) for word in document.words[start:end]]
        yield f"# sent_id = {stem}-{number}\n"
        speakers = (document.speakers or [])[start:end]
        if len(set(speakers)) > 1:
            message = "CoNLL-U holds one speaker a sentence, so the first one is written"
            findings.note(document.name, message)
        if speakers and speakers[0]:
            yield f"# speaker = {as_cell(speakers[0], document, findings)}\n"
        text = "".join(word + " " * (at not in joined) for at, word in enumerate(words, start))
        yield f"# text = {text.rstrip()}\n"
        for at, word in enumerate(words, start):
            misc = "SpaceAfter=No" if at in joined else "_"
            yield f"{at - start + 1}\t{word}\t_\t_\t{tags[at]}\t_\t_\t_\t_\t{misc}\n"
        yield "\n"


def _head(document: Document, mention: AnyMention, nodes: list[Node]) -> Node:
    """The head of a mention, among those of its nodes that are written."""
    words = [word for word, step in nodes if not step]
    if isinstance(mention, NodeMention):
        known = mention.head
    else:
        # A file's tree goes before a parser's heads, but not before those that its brackets name.
        trusted = document.node_chains or not document.governors
        known = ((document.heads or {}).get(mention, -1), 0) if trusted else None
    if known and known in nodes:
        return known
    if words and document.governors:
        return head_of(words, document.governors), 0
    return (guess_head(words, document.words), 0) if words else nodes[0]


def _misc(line: str) -> str:
    """A row's last cell. A comment or a blank line has none."""
    return split_cells(line)[MISC] if is_row(line) else ""


def _with_misc(line: str, misc: str) -> str:
    body, old = line.rstrip(PADDING), _misc(line)
    return body[: len(body) - len(old)] + misc + line[len(body) :] if old else line


def _prefixed(item: str, prefix: str) -> str:
    key, _, value = item.partition("=")
    if key.lower() == "entity":
        brackets = parse_brackets(value) or []
        return f"{key}=" + "".join(str(one._replace(label=prefix + one.label)) for one in brackets)
    return re.sub("(?<=[=<,])", prefix, item) if key.lower() in _LINK_KEYS else item


def _set_comment(lines: list[str], keys: list[str], value: str) -> None:
    """Change the first of these comments that has a value, or else add the last at the top."""
    comments = [comment(line) for line in lines]
    value, end = " ".join(value.split()), line_end(lines[0])
    for key in keys:
        for at, (found, old) in enumerate(comments):
            if found == key.lower() and old:
                lines[at] = lines[at] if old.split() == value.split() else f"# {key} = {value}{end}"
                return
    # These comments must stay above it.
    above = [at for at, (key, _) in enumerate(comments) if key in (*NEWDOC, NAME_COMMENT)]
    above = above or [at for at, (key, _) in enumerate(comments) if key == "global.columns"]
    lines.insert(above[0] + 1 if above else 0, f"# {keys[-1]} = {value}{end}")


def head_of(words: Sequence[int], governors: Sequence[int]) -> int:
    """The one of these words that stands highest in the tree, and the first of several."""

    def depth(word: int) -> int:
        ancestors = set()
        while word >= 0 and word not in ancestors:  # A damaged tree may have a cycle.
            ancestors.add(word)
            word = governors[word]
        return len(ancestors)

    inside = set(words)
    roots = [word for word in words if governors[word] not in inside]
    return roots[0] if len(roots) == 1 else min(roots, key=depth, default=words[0])


def guess_head(places: Sequence[int], words: Sequence[str]) -> int:
    """The last word before a preposition, a conjunction or a relative clause."""
    head = places[0]
    for at in places[1:]:
        word = words[at].lower()
        if word in _STARTS_A_MODIFIER:
            break
        if word not in _POSSESSIVE and any(map(str.isalnum, word)):
            head = at
    return head

"""Reading CoNLL-U with `Entity=` brackets, as CorefUD and GUM write it, or with Stanza's chains."""

import re
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from corefkit.document import Chains, Document, FileSyntax, Source, Span
from corefkit.formats.brackets import (
    Bracket,
    BracketMatcher,
    as_cell,
    line_end,
    marks_by_word,
    nesting_chains,
    own_rows,
    parse_brackets,
    sentences_to_write,
    whole_lines,
)
from corefkit.formats.names import PADDING, UNKNOWN, is_number, known_speakers
from corefkit.formats.reading import (
    DISCONTINUOUS,
    LOOKS_LIKE_CHAINS,
    FileRows,
    Findings,
    Reading,
    quoted,
)
from corefkit.formats.text import Line

ID, FORM, XPOS, HEAD, DEPREL, MISC = 0, 1, 4, 6, 7, 9
NODE_ID = re.compile(r"[0-9]{1,9}(?:[-.][0-9]{1,9})?")
NEWDOC = ("newdoc", "newdoc id", "newdoc_id")
NAME_COMMENT = "corefkit::document"
"""Carries the name of a document whose file has no `# newdoc id`, and so must not get one."""


@dataclass
class ConlluRows(FileRows):
    empty_nodes: int
    declaration: str
    """The value of `# global.Entity` that holds for the document, or an empty string."""
    chains: Chains
    """The document's own list, whose identity shows whether the chains have been replaced."""
    chains_as_read: Chains


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    declaration = ""
    for block in blocks(lines, reading):
        comments = comments_of(block)
        declaration = comments.get("global.entity", declaration)  # It holds until the next one.
        with reading.findings.carrying_on():
            yield _document(block, comments, declaration, reading)


def comments_of(block: list[Line]) -> dict[str, str]:
    return dict(comment(line.text) for line in block if is_comment(line.text))


def name_in(comments: dict[str, str]) -> str | None:
    return comments.get("newdoc id") or comments.get("newdoc_id") or comments.get(NAME_COMMENT)


def is_comment(text: str) -> bool:
    return text.lstrip().startswith("#")


def comment(text: str) -> tuple[str, str]:
    """`# newdoc id = x` as ("newdoc id", "x")."""
    key, _, value = text.strip().lstrip("#").partition("=")
    return " ".join(key.lower().split()), value.strip()


def starts_document(text: str) -> bool:
    return is_comment(text) and comment(text)[0] in NEWDOC


def split_cells(text: str) -> list[str]:
    """Tabs separate the cells. Where an editor has made spaces of them, spaces do."""
    text = text.strip(PADDING)
    cells = [cell.strip(" ") for cell in text.split("\t")]
    if len(cells) == MISC + 1 or (len(cells) > MISC + 1 and all(cells)):
        return cells
    return re.split(r"[ \t]+", text, maxsplit=MISC)


def blocks(lines: Iterable[Line], reading: Reading) -> Iterator[list[Line]]:
    """The lines of each document."""
    block: list[Line] = []
    started = has_rows = False
    for line in lines:
        begins = starts_document(line.text)
        named = is_comment(line.text) and comment(line.text)[0] == NAME_COMMENT
        if (begins and started) or (named and has_rows):
            yield block
            block, has_rows = [], False
        reading.keep(block, line)
        has_rows = has_rows or bool(line.text.strip() and not is_comment(line.text))
        started = started or begins or has_rows
    if started:
        yield block


def _document(
    block: list[Line], comments: dict[str, str], declaration: str, reading: Reading
) -> Document:
    name = name_in(comments) or reading.next_name()
    document = Document(name, [], genre=comments.get("meta::genre") or None)
    mentions = Mentions(declaration, reading)
    word_rows, word_cells, speakers = [], [], []
    speaker = next_speaker = ""
    last_number = empty_nodes = 0
    for at, line in enumerate(block):
        if is_comment(line.text):
            key, value = comment(line.text)
            next_speaker = value if key in ("speaker", "speaker_id") else next_speaker
            if value and LOOKS_LIKE_CHAINS.search(key) and key != NAME_COMMENT:
                reading.suspect(line.number, f"the comment {quoted(key)}")
            continue
        if not line.text.strip():
            continue
        cells = _checked_cells(line, reading)
        start = len(document.words)
        if is_number(cells[ID]):
            number = int(cells[ID])
            if number == 1 or not document.words:
                document.sentence_starts.append(start)
                speaker, next_speaker = next_speaker, ""
            if number not in (1, last_number + 1):
                reading.refuse(
                    line.number,
                    f"word {number} stands where word {last_number + 1} or word 1 of a new "
                    "sentence should. Look for a lost or repeated line, or number the words again.",
                )
            last_number = number
            document.words.append(cells[FORM])
            word_rows.append(at)
            word_cells.append(cells)
            speakers.append(speaker)
        empty_nodes += "." in cells[ID]
        brackets = list(brackets_in(cells[MISC], line.number, reading))
        if "-" not in cells[ID]:
            mentions.add_node(brackets, start, len(document.words), line.number)
        elif brackets:
            problem = "a mention stands on a multiword range. Move it to one of its words."
            reading.refuse(line.number, problem)

    word_lines = [block[at].number for at in word_rows]
    tags = [cells[XPOS] for cells in word_cells]
    document.speakers = known_speakers(speakers)
    document.syntax = None if UNKNOWN.issuperset(tags) else FileSyntax(tags=tags)
    document.governors = _governors(word_cells)
    chains = mentions.chains(word_lines, block[0].number)
    document = reading.finish(document, chains, word_lines)
    document.heads = mentions.heads(document) or None
    as_read = [list(chain) for chain in document.chains]
    texts = [line.text for line in block]
    rows = ConlluRows(name, texts, word_rows, empty_nodes, declaration, document.chains, as_read)
    document.source = Source(str(reading.path), block[0].number, "conllu", rows)
    return document


def _governors(word_cells: list[list[str]]) -> list[int] | None:
    """None where HEAD is empty, or holds Stanza's stand-in for a tree, which has no relations."""
    if all(cells[DEPREL] in UNKNOWN or cells[HEAD] in UNKNOWN for cells in word_cells):
        return None
    governors = []
    for word, cells in enumerate(word_cells):
        head = int(cells[HEAD]) if is_number(cells[HEAD]) else 0
        governor = word + head - int(cells[ID])
        governors.append(governor if head and 0 <= governor < len(word_cells) else -1)
    return governors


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


WHOLE_LENGTH = "WholeLength:"
"""In a bracket, the words of a mention that was cut at its sentence's end to be written."""
_LENGTH = re.compile(rf"\b{WHOLE_LENGTH}([0-9]{{1,7}})")
_PIECE = re.compile(r"(.+)\[([0-9]{1,6})/([0-9]{1,6})\]")
_STANZA = re.compile(r"(unit|start|middle|end)-(?:repr-)?id([0-9]+)")


def brackets_in(misc: str, line: int, reading: Reading) -> Iterator[Bracket]:
    for item in misc.split("|") if "=" in misc else []:
        name, _, value = (part.strip() for part in item.partition("="))
        key = name.lower()
        if key.startswith("clusterid"):
            raise reading.error(
                line,
                "ClusterId is the notation of CorefUD 0.x. Use release 1.0 or later, which has "
                "Entity= brackets.",
            )
        if key == "entity" and (brackets := parse_brackets(value)):
            yield from brackets
        elif key == "entity":
            reading.refuse(
                line,
                f"{quoted(value)} is not a value for Entity. Expected brackets such as "
                "`(e3-person-1`, `e3)` or `(e3-person-1)`.",
            )
        elif key == "coref_chains":
            yield from _stanza_brackets(value, line, reading)
        elif key.endswith((" entity", "\tentity")) or " Entity=" in value:
            reading.refuse(line, "Entity follows a space. Separate MISC's items with `|`.")
        elif LOOKS_LIKE_CHAINS.search(key):
            reading.suspect(line, f"{quoted(name)} in MISC")


def _stanza_brackets(value: str, line: int, reading: Reading) -> list[Bracket]:
    brackets = []
    for piece in value.split(","):
        if not (found := _STANZA.fullmatch(piece)):
            reading.refuse(
                line,
                f"{quoted(piece)} is not a value for coref_chains. Expected `unit-id3`, "
                "`start-id3`, `middle-id3` or `end-id3`.",
            )
        elif found[1] != "middle":
            brackets.append(Bracket(found[1] != "end", found[2], found[1] != "start"))
    return sorted(brackets, key=lambda bracket: bracket.opens)


class Mentions:
    """Gathers a document's mentions and their heads, a node at a time."""

    def __init__(self, declaration: str, reading: Reading) -> None:
        self._fields = declaration.lower().split("-")
        self._reading, self._matcher = reading, BracketMatcher(reading)
        self._node_words: list[int | None] = []
        self._opened: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._chains: dict[str, list[Span]] = {}
        self._heads: dict[Span, int] = {}

    def add_node(self, brackets: list[Bracket], start: int, end: int, line: int) -> None:
        """Take a word, or an empty node if `start` equals `end`."""
        self._node_words.append(start if start < end else None)
        for bracket in brackets:
            chain = self._chain_id(bracket.label)
            spans = self._chains.setdefault(chain, [])
            if bracket.opens:
                self._opened[chain].append((len(self._node_words) - 1, bracket.label))
            if span := self._matcher.add(bracket._replace(label=chain), start, end, line):
                first_node, label = self._opened[chain].pop()
                if length := _LENGTH.search(label):
                    span = span[0], max(span[1], span[0] + int(length[1]))
                spans.append(span)
                if not _PIECE.fullmatch(chain):
                    self._add_head(span, first_node, label)

    def _chain_id(self, label: str) -> str:
        values = label.split("-")
        # Early GUM has no declaration, and writes the type first, as in `person-4`.
        undeclared = int(len(values) > 1 and values[0].isalpha() and is_number(values[1]))
        at = next(
            (at for at, name in enumerate(self._fields) if name in ("eid", "grp")), undeclared
        )
        return values[at if at < len(values) else 0]

    def _add_head(self, span: Span, first_node: int, label: str) -> None:
        """The head field counts the mention's nodes from 1, the empty ones included."""
        head = dict(zip(self._fields, label.split("-"), strict=False)).get("head", "")
        if is_number(head) and 0 < int(head) <= len(self._node_words) - first_node:
            word = self._node_words[first_node + int(head) - 1]
            if word is not None:
                self._heads.setdefault(span, word)

    def heads(self, document: Document) -> dict[Span, int]:
        """The heads that the brackets give, or else those of the document's tree."""
        tree = document.governors
        return {
            span: self._heads[span] if span in self._heads else head_of(span, tree or [])
            for span in document.mention_spans
            if tree or span in self._heads
        }

    def chains(self, word_lines: list[int], first_line: int) -> Chains:
        self._matcher.finish()
        count = len(word_lines)
        spans_of = {key: [(a, min(b, count)) for a, b in c] for key, c in self._chains.items()}
        return _join_pieces(spans_of, word_lines or [first_line], self._reading)


def _join_pieces(spans_of: dict[str, list[Span]], lines: list[int], reading: Reading) -> Chains:
    """Join the pieces of discontinuous mentions."""

    def line_of(span: Span) -> int:
        return lines[min(span[0], len(lines) - 1)]

    chains: dict[str, list[Span]] = defaultdict(list)
    for label, spans in spans_of.items():
        piece = _PIECE.fullmatch(label)
        if not piece:
            chains[label] += spans
            continue
        firsts = sorted(spans_of.get(f"{piece[1]}[1/{piece[3]}]", []))
        lasts = sorted(spans_of.get(f"{piece[1]}[{piece[3]}/{piece[3]}]", []))
        if spans and not len(firsts) == len(spans) == len(lasts):
            reading.refuse(
                line_of(spans[0]),
                f"the discontinuous mention {label} lacks one of its pieces. Add it, or remove "
                "the numbers in square brackets.",
            )
        elif piece[2] == "1":
            for first, last in zip(firsts, lasts, strict=False):
                chains[piece[1]].append((min(first[0], last[0]), max(first[1], last[1])))
                reading.note(line_of(first), DISCONTINUOUS)
    return list(chains.values())


_DECLARATION = "eid-etype-head-other"
_LINK_KEYS = ("bridge", "splitante", "split")
_OPENED_ID = re.compile(r"\(([^-()\[|\s]+)")


def lines_of(documents: Iterable[Document], findings: Findings) -> Iterator[str]:
    writer = _Writer(findings)
    for document in documents:
        rows = own_rows(document, ConlluRows)
        yield "".join(writer.rewritten(document, rows) if rows else writer.fresh(document))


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

    def rewritten(self, document: Document, rows: ConlluRows) -> list[str]:
        lines, end = whole_lines(rows), line_end(rows.lines[0])
        unchanged = document.chains is rows.chains and document.chains == rows.chains_as_read
        is_first = not self.declaration
        if rows.declaration or document.chains or not unchanged:
            usable = unchanged and re.search(r"\b(eid|GRP)\b", rows.declaration)
            self.declaration = self.declaration or (rows.declaration if usable else _DECLARATION)
            # Chains that nobody replaced keep their types, zero mentions and bridging links.
            if unchanged and rows.declaration == self.declaration:
                lines = self._with_own_ids(document, lines)
            else:
                lines = list(self._with_new_chains(document, lines, rows))
            if is_first or rows.declaration != self.declaration:
                _declare(lines, self.declaration, end)
        _name(lines, document, rows, end)
        return lines + [end] * bool(lines[-1].strip())

    def fresh(self, document: Document) -> Iterator[str]:
        findings = self.findings
        self.declaration = self.declaration or _DECLARATION
        sentences = sentences_to_write(document, findings)
        values = self._entity_values(document, sentences, range(len(document.words)))
        tags = (document.syntax and document.syntax.tags) or ["_"] * len(document.words)
        offsets = document.offsets or []
        joined = {at for at in range(len(offsets) - 1) if offsets[at][1] == offsets[at + 1][0]}
        yield f"# newdoc id = {_one_line(document.name)}\n# global.Entity = {self.declaration}\n"
        if document.genre:
            yield f"# meta::genre = {as_cell(document.genre, document, findings)}\n"
        for number, (start, end) in enumerate(sentences, 1):
            words = [as_cell(word, document, findings) for word in document.words[start:end]]
            yield f"# sent_id = {'_'.join(document.name.replace('/', ' ').split())}-{number}\n"
            speakers = (document.speakers or [])[start:end]
            if len(set(speakers)) > 1:
                message = "CoNLL-U holds one speaker a sentence, so the first one is written"
                findings.note(document.name, message)
            if speakers and speakers[0]:
                yield f"# speaker = {as_cell(speakers[0], document, findings)}\n"
            text = "".join(word + " " * (at not in joined) for at, word in enumerate(words, start))
            yield f"# text = {text.rstrip()}\n"
            for at, word in enumerate(words, start):
                misc = [f"Entity={values[at]}"] if at in values else []
                misc += ["SpaceAfter=No"] * (at in joined)
                cells = [str(at - start + 1), word, "_", "_", tags[at], "_", "_", "_", "_"]
                yield "\t".join([*cells, "|".join(misc) or "_"]) + "\n"
            yield "\n"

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

    def _with_new_chains(
        self, document: Document, lines: list[str], rows: ConlluRows
    ) -> Iterator[str]:
        # The head field counts empty nodes too, so each word's place among the nodes is needed.
        ids = {at: split_cells(line)[ID] for at, line in enumerate(lines) if _misc(line)}
        nodes = [at for at, node in ids.items() if "-" not in node]
        places = [place for place, at in enumerate(nodes) if "." not in ids[at]]
        values = self._entity_values(document, document.sentence_spans, places)
        value_of_row = {rows.word_rows[word]: value for word, value in values.items()}
        for at, line in enumerate(lines):
            items = []
            for item in _misc(line).split("|"):
                key = item.partition("=")[0].strip().lower()
                if key in _LINK_KEYS:
                    message = (
                        "a Bridge or SplitAnte link is left out, since its chains are rewritten"
                    )
                    self.findings.note(document.name, message)
                elif key not in ("entity", "coref_chains", "_"):
                    items.append(item)
            if at in value_of_row:
                # MISC's items conventionally stand in alphabetical order.
                later = (place for place, item in enumerate(items) if item.lower() > "entity=")
                items.insert(next(later, len(items)), f"Entity={value_of_row[at]}")
            yield _with_misc(line, "|".join(items) or "_")

    def _entity_values(
        self, document: Document, sentences: list[Span], places: Sequence[int]
    ) -> dict[int, str]:
        """The value of `Entity=` on each word that has one."""
        if lacks_heads(document):
            message = "no parse gives the mentions' heads, so they are guessed from the words"
            self.findings.note(document.name, message)
        chains = nesting_chains(document, self.findings)
        ends = [end for _, end in sentences]
        cut = {span: ends[bisect_right(ends, span[0])] for chain in chains for span in chain}
        self.findings.note(
            document.name,
            "a mention crosses sentences, which CorefUD cannot hold, so other tools see it end "
            "with its first sentence; corefkit reads it back whole",
            sum(span[1] > end for span, end in cut.items()),
        )
        prefix, values = self._prefix(document), {}
        for word, marks in marks_by_word(chains, cut).items():
            if not all(mark.closes for mark in marks):
                # With no `|` between brackets, `(e2` before `e1)` would read as one.
                marks.sort(key=lambda mark: mark.opens)
            brackets = []
            for mark in marks:
                label = f"{prefix}e{mark.chain + 1}"
                if mark.opens:
                    start, end = mark.span
                    head = _head(document, mark.span, min(end, cut[mark.span]))
                    other = f"{WHOLE_LENGTH}{end - start}" if end > cut[mark.span] else ""
                    label = self._opening(label, places[head] - places[start] + 1, other)
                brackets.append(Bracket(mark.opens, label, mark.closes))
            values[word] = "".join(map(str, brackets))
        return values

    def _opening(self, chain: str, head: int, other: str) -> str:
        fields = {"eid": chain, "grp": chain, "head": str(head), "other": other}
        names = self.declaration.lower().split("-")
        return "-".join(fields.get(name, "") for name in names).rstrip("-")


def _head(document: Document, span: Span, end: int) -> int:
    """The head of a mention that is written as far as `end`."""
    if document.governors:
        return head_of((span[0], end), document.governors)
    head = (document.heads or {}).get(span, -1)
    return head if span[0] <= head < end else guess_head((span[0], end), document.words)


def _misc(line: str) -> str:
    """A row's last cell. A comment or a blank line has none."""
    is_row = line.strip() and not is_comment(line)
    return split_cells(line)[MISC] if is_row else ""


def _with_misc(line: str, misc: str) -> str:
    body, old = line.rstrip(PADDING), _misc(line)
    return body[: len(body) - len(old)] + misc + line[len(body) :] if old else line


def _prefixed(item: str, prefix: str) -> str:
    key, _, value = item.partition("=")
    if key.lower() == "entity":
        brackets = parse_brackets(value) or []
        return f"{key}=" + "".join(str(one._replace(label=prefix + one.label)) for one in brackets)
    return re.sub("(?<=[=<,])", prefix, item) if key.lower() in _LINK_KEYS else item


def _comment_row(lines: list[str], *keys: str) -> int | None:
    comments = (at for at, line in enumerate(lines) if is_comment(line))
    return next((at for at in comments if comment(lines[at])[0] in keys), None)


def _below_newdoc(lines: list[str]) -> int:
    above = _comment_row(lines, *NEWDOC, NAME_COMMENT)
    above = _comment_row(lines, "global.columns") if above is None else above
    return 0 if above is None else above + 1


def _declare(lines: list[str], declaration: str, end: str) -> None:
    line = f"# global.Entity = {declaration}{end}"
    if (at := _comment_row(lines, "global.entity")) is None:
        lines.insert(_below_newdoc(lines), line)
    elif comment(lines[at])[1] != declaration:
        lines[at] = line


def _name(lines: list[str], document: Document, rows: ConlluRows, end: str) -> None:
    """The CorefUD scorer refuses a `# newdoc id` that the key lacks, so none is ever added."""
    at = _comment_row(lines, "newdoc id", "newdoc_id", NAME_COMMENT)
    if at is None or not comment(lines[at])[1]:
        line = f"# {NAME_COMMENT} = {_one_line(document.name)}{end}"
        if _comment_row(lines, NAME_COMMENT) is None:
            lines.insert(_below_newdoc(lines), line)
    elif document.name != rows.name:
        lines[at] = f"# {comment(lines[at])[0]} = {_one_line(document.name)}{end}"


def _one_line(name: str) -> str:
    return " ".join(name.split())


_STARTS_A_MODIFIER = frozenset(
    "of in on at for with from to by about between under over near without as like than and or "  # noqa: SIM905
    "who whom whose which that where when , ( : ; -- \u2013 \u2014".split()
)
_POSSESSIVE = frozenset({"'s", "\u2019s"})


def head_of(span: Span, governors: Sequence[int]) -> int:
    """The span's word that stands highest in the tree, and the first of several."""
    start, end = span

    def depth(word: int) -> int:
        ancestors = set()
        while word >= 0 and word not in ancestors:  # A damaged tree may have a cycle.
            ancestors.add(word)
            word = governors[word]
        return len(ancestors)

    roots = [word for word in range(start, end) if not start <= governors[word] < end]
    return roots[0] if len(roots) == 1 else min(roots, key=depth, default=start)


def guess_head(span: Span, words: Sequence[str]) -> int:
    """The last word before a preposition, a conjunction or a relative clause."""
    start, end = span
    head = start
    for at in range(start + 1, end):
        word = words[at].lower()
        if word in _STARTS_A_MODIFIER:
            break
        if word not in _POSSESSIVE and any(map(str.isalnum, word)):
            head = at
    return head

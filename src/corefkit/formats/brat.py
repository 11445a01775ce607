"""brat standoff: a `.ann` file of character offsets into the `.txt` file beside it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from corefkit.document import Document
from corefkit.formats import standoff
from corefkit.formats.names import without_gz
from corefkit.formats.reading import LOOKS_LIKE_CHAINS, Findings, Reading, quoted
from corefkit.formats.text import Line, read_text

MENTION = re.compile(
    r"(T\w+)\s+(\S+)\s+([0-9]{1,9} +[0-9]{1,9}(?:; *[0-9]{1,9} +[0-9]{1,9})*)(?:\s+(.*))?", re.I
)
ANY_LINE = re.compile(r"([TRAMEN#][0-9]+|\*)\s", re.IGNORECASE)
_ONE_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
CONFIGURATION = """[entities]
Mention

[relations]
Coreference\tArg1:Mention, Arg2:Mention
<OVERLAP>\tArg1:Mention, Arg2:Mention, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""
"""The `annotation.conf` that lets brat edit what `files_of` writes."""


def text_file_for(annotations: Path) -> Path:
    base = without_gz(annotations)
    names = [base.with_suffix(suffix) for suffix in (".txt", ".TXT", ".txt.gz")]
    return next((name for name in names if name.exists()), names[0])


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    block: list[Line] = []
    for line in lines:
        reading.keep(block, Line(line.number, line.text.strip()))
    text_file = text_file_for(reading.path)
    if not text_file.is_file():
        problem = f"brat annotations need their text, but {text_file.name} is not beside them."
        raise reading.error(None, f"{problem} Put it there.")
    mentions = _mentions(block, reading)
    links = list(_links(block, mentions, reading))
    text, source = read_text(text_file), reading.source(1, "brat")
    yield standoff.annotated_document(None, text, mentions, links, source, reading)


def _mentions(block: list[Line], reading: Reading) -> dict[str, standoff.Marked]:
    mentions: dict[str, standoff.Marked] = {}
    for number, text in block:
        found = MENTION.fullmatch(text)
        if found and found[1].upper() in mentions:
            reading.refuse(number, f"{found[1]} is defined twice. Give each mention its own id.")
        elif found:
            ends = [int(end) for end in re.findall("[0-9]+", found[3])]
            pieces = list(zip(ends[::2], ends[1::2], strict=True))
            mentions[found[1].upper()] = standoff.Marked(number, pieces, found[4] or "", found[2])
        elif text and (text[0] in "Tt" or not (ANY_LINE.match(text) or text[0] == "#")):
            reading.refuse(
                number,
                f"{quoted(text)} is not a brat annotation. Expected a mention such as "
                "`T1 Person 0 3 Ada`, or a link such as `R1 Coreference Arg1:T2 Arg2:T1`.",
            )
    return mentions


def _links(
    block: list[Line], mentions: dict[str, standoff.Marked], reading: Reading
) -> Iterator[tuple[str, str]]:
    # An event stands for the words that trigger it: `E1 Sale:T4 Seller:T1`.
    rows = [(number, text.split()) for number, text in block if ANY_LINE.match(text)]
    triggers = {cells[0].upper(): _target(cells[1]) for _, cells in rows if cells[0][0] in "Ee"}
    has_chain_labels = bool(standoff.chain_labelled(mentions))
    for number, (key, label, *arguments) in rows:
        if key[0] in "AaMmNn" and (key[0] in "Nn" or LOOKS_LIKE_CHAINS.search(label)):
            reading.suspect(number, f"the {quoted(label)} line")
        # LitBank's labels name the chains, and its appositions and copulas join different ones.
        if key[0] not in "Rr*" or (has_chain_labels and label.lower() in ("cop", "appos")):
            continue
        if not standoff.is_identity(label, number, reading, by_default=key == "*"):
            continue
        keys = [triggers.get(target, target) for target in map(_target, arguments)]
        if len(keys) > 1 and all(key in mentions for key in keys):
            yield from pairwise(keys)
        else:
            reading.refuse(number, standoff.stray_link(" ".join(keys)))


def _target(argument: str) -> str:
    return argument.rpartition(":")[2].upper()


def files_of(document: Document, findings: Findings) -> dict[str, str]:
    """Each mention is linked to the one before it in its chain."""
    text, offsets = standoff.text_of(document)
    mentions: list[str] = []
    links: list[str] = []
    for chain in document.chains:
        earlier = len(mentions)
        for first, end in chain:
            # brat cannot hold a line break in a mention, but it can hold one piece for each line.
            pieces = list(_ONE_LINE.finditer(text, offsets[first][0], offsets[end - 1][1]))
            if not pieces:
                findings.note(document.name, "a mention of white space alone is left out")
                continue
            edges = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
            number = len(mentions) + 1
            mentions.append(f"T{number}\tMention {edges}\t{' '.join(p[0] for p in pieces)}\n")
            if number > earlier + 1:
                links.append(f"R{len(links) + 1}\tCoreference Arg1:T{number} Arg2:T{number - 1}\n")
    return {".ann": "".join(mentions + links), ".txt": text}

"""Text with its mentions in brackets, `[Ada]₁ sold [her]₁ boat`, as language models write it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from corefkit.document import Document, Source
from corefkit.formats import standoff
from corefkit.formats.brackets import Bracket, brackets_by_word, nesting_spans, pair_brackets
from corefkit.formats.reading import Findings, Reading
from corefkit.formats.text import Line

_DIGITS, _SUBSCRIPTS = "0123456789", "₀₁₂₃₄₅₆₇₈₉"
_ID = r"\#?(?:[ec]|(?:cluster|chain|entity)[-_ ]?)?[0-9]{1,9}"
_LABEL = rf"""(?:
    [ ]?_?[{_SUBSCRIPTS}]{{1,9}} | [_^]?\({_ID}\) | \$?[_^]?\{{{_ID}\}}\$? | <sub>{_ID}</sub>
    | [_^]{_ID} | \#?[0-9]{{1,9}}
)"""
CLOSING = re.compile(rf"\]{_LABEL}", re.VERBOSE | re.IGNORECASE)
OWN_CLOSING = re.compile(rf"\][{_SUBSCRIPTS}]")
_MARK = re.compile(rf"(\\[\[\]\\] | \[ | \]{_LABEL}?)", re.VERBOSE | re.IGNORECASE)
_BOLD = re.compile(rf"\*\*(?=\[) | (?<=\[)\*\* | (\]{_LABEL})\*\* | \*\*(?=\]{_LABEL})", re.VERBOSE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FENCED = re.compile(r"^ *(```++|~~~++)\w*+ *+\r?\n(.*?)(?:\1 *\r?$|\Z)", re.MULTILINE | re.DOTALL)
_PREAMBLE = re.compile(
    r"\A\s*+(?=[^\n]*(?:annotat|coref|bracket|here is|here's))[^\[\n]*:\**+[ \r]*+\n", re.IGNORECASE
)
# `predict` puts the text right under a document's name. Markdown leaves a line under a title.
_HEADING = re.compile(r"(?:\A\s*+|\n[ \t\r]*\n)# ++([^\[\r\n]++)\r?\n(?![ \t\r]*\n)")


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    whole = _COLOUR.sub("", "".join(line.text for line in lines))
    text = without_chatter(whole)
    headings = list(_HEADING.finditer(text)) if _HEADING.match(text) else []
    line = whole.count("\n", 0, max(whole.find(text), 0)) + 1
    if not headings:
        yield document_of(None, text, reading.source(line, "brackets"), reading)
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    for heading, end in zip(headings, ends, strict=False):
        source = reading.source(line + heading[0].count("\n"), "brackets")
        line += text.count("\n", heading.start(), end)
        with reading.findings.carrying_on():
            yield document_of(heading[1].strip(), text[heading.end() : end], source, reading)


def without_chatter(answer: str) -> str:
    """The annotated text of an answer, without a model's reasoning, code fences and remarks."""
    answer = answer.rpartition("</think>")[2]
    blocks = [found[2] for found in _FENCED.finditer(answer) if CLOSING.search(found[2])]
    if blocks and all(map(_HEADING.match, blocks)):
        return "\n\n".join(blocks)
    best = max(reversed(blocks), key=lambda block: len(CLOSING.findall(block)), default="")
    # A text may quote code of its own. Then most of its mentions stand outside the fences.
    if best and len(CLOSING.findall(best)) >= len(CLOSING.findall(_FENCED.sub("", answer))):
        return str(best)
    return _PREAMBLE.sub("", answer)


def document_of(name: str | None, marked: str, source: Source, reading: Reading) -> Document:
    """Take the brackets out of a text. A pair with no label, such as `[sic]`, is text."""
    # Text stands at the even places of this list, and marks at the odd ones.
    pieces = _MARK.split(_BOLD.sub(lambda found: found[1] or "", marked))
    lines = accumulate((piece.count("\n") for piece in pieces), initial=source.line or 1)
    brackets = []
    for at, (piece, line) in enumerate(zip(pieces, lines, strict=False)):
        if at % 2 and piece[0] == "\\":
            pieces[at] = piece[1]
        elif at % 2:
            brackets.append(Bracket(piece == "[", piece[1:], piece != "[", "", at, line))

    def leave_out(lone: Bracket) -> None:
        if lone.opens or lone.label:
            pieces[lone.at] = ""
            problem = "opened and never closed" if lone.opens else "closed that was never opened"
            reading.note(lone.line, f"a bracket is {problem}, so it is left out")

    mentions = [pair for pair in pair_brackets(brackets, reading, leave_out) if pair[1].label]
    for opening, closing in mentions:
        pieces[opening.at] = pieces[closing.at] = ""
    places, chains = [0, *accumulate(map(len, pieces))], defaultdict(list)
    for opening, closing in sorted(mentions, key=lambda pair: pair[1].at):
        digits = re.sub("[^0-9]", "", closing.label.translate(str.maketrans(_SUBSCRIPTS, _DIGITS)))
        chains[int(digits)].append((places[opening.at], places[closing.at]))
    if not chains:
        reading.note(source.line or 1, "a text has no mention in brackets, such as [Ada]₁")
    return standoff.document_of(name, "".join(pieces), list(chains.values()), source, reading)


def lines_of(document: Document, findings: Findings) -> Iterator[str]:
    yield f"# {' '.join(document.name.split())}\n{_marked(document, findings)}\n"


def files_of(document: Document, findings: Findings) -> dict[str, str]:
    return {".txt": _marked(document, findings)}


def _marked(document: Document, findings: Findings) -> str:
    chain_of = {span: str(at) for at, chain in enumerate(document.chains, 1) for span in chain}
    nested = nesting_spans(chain_of, document, findings)
    marks = brackets_by_word((span, chain_of[span], chain_of[span]) for span in nested)
    text, offsets = standoff.text_of(document)
    pieces, position = [], 0
    for word, (start, end) in enumerate(offsets):
        here = marks.get(word, [])
        closing = "".join(f"]{mark.label}" for mark in here if mark.closes)
        pieces += [
            text[position:start] + "[" * sum(mark.opens for mark in here),
            re.sub(r"[\[\]\\]", r"\\\g<0>", text[start:end]),
            closing.translate(str.maketrans(_DIGITS, _SUBSCRIPTS)),
        ]
        position = end
    return "".join(pieces).strip() + "\n"

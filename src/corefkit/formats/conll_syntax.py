"""The tag, parse and entity columns of CoNLL-2012."""

import re
from collections.abc import Iterator
from itertools import accumulate

from corefkit.document import FileSyntax
from corefkit.formats.names import UNKNOWN
from corefkit.formats.reading import Reading

_ENTITY_BIT = re.compile(r"\(([^()*]+)")


def file_syntax(
    tags: list[str], bits: list[str], entities: list[str], word_lines: list[int], reading: Reading
) -> FileSyntax | None:
    """What the three columns hold, leaving out any that is only placeholders."""
    has_trees = all("*" in bit for bit in bits) and any("(" in bit for bit in bits)
    if has_trees:
        before = accumulate((bit.count("(") - bit.count(")") for bit in bits), initial=0)
        depths = (depth + bit.count("(") for depth, bit in zip(before, bits, strict=False))
        reading.check_nesting(depths, word_lines, "the phrases of the parse column")
    syntax = FileSyntax(
        None if UNKNOWN.issuperset(tags) else tags,
        bits if has_trees else None,
        list(_entities(entities)) or None,
    )
    return None if syntax == FileSyntax() else syntax


def _entities(bits: list[str]) -> Iterator[tuple[int, int, str]]:
    opened: list[tuple[int, str]] = []
    for at, bit in enumerate(bits):
        if bit != "*":
            opened += [(at, label) for label in _ENTITY_BIT.findall(bit)]
            for _ in range(min(bit.count(")"), len(opened))):
                start, label = opened.pop()
                yield start, at + 1, label

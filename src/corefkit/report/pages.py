"""Self-contained HTML pages, and a text cut at the edges of its mentions for display."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from corefkit.document import Mention
from corefkit.rewriting.edits import Quotation

_GLUED = re.compile(
    "(?:[\u0300-\u036f\u200d\u20e3\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|(?<=\u200d)."
    "|(?<=[\U0001f1e6-\U0001f1ff])[\U0001f1e6-\U0001f1ff])+"
)
"""Characters that are drawn as one with the character before: accents, and the parts of emoji."""


def render(template_name: str, **context: Any) -> str:
    """Fill a template from `templates/`. Every value is escaped, so users' text stays text."""
    return _environment().get_template(template_name).render(context)


@cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # A terminal needs none of it.

    environment = Environment(
        loader=PackageLoader("corefkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


class Marked(NamedTuple):
    mention: Mention | Quotation
    chain: int
    """A mention's chain, or a quotation's own number."""


class Edge(NamedTuple):
    opens: bool
    number: int
    """Which of the marked mentions it belongs to."""


def in_text_order(clusters: Sequence[Sequence[Mention]]) -> list[Marked]:
    """Every mention with its chain's number, outer ones first."""
    marked = (Marked(mention, chain) for chain, found in enumerate(clusters) for mention in found)
    return sorted(marked, key=lambda one: (one.mention.start, -one.mention.end))


def pieces(text: str, marked: Sequence[Marked]) -> Iterator[str | Edge]:
    """Edges always nest. A mention that crosses another's end is closed there and opened again."""
    opened: list[int] = []
    position = following = 0
    edges = {edge for mention, _ in marked for edge in (mention.start_char, mention.end_char)}
    for edge in sorted(edges):
        cut = glued.end() if (glued := _GLUED.match(text, edge)) else edge
        yield text[position:cut]
        position = cut
        ending = {number for number in opened if marked[number].mention.end_char <= edge}
        starting: list[int] = []
        while ending:
            number = opened.pop()
            yield Edge(False, number)
            if number in ending:
                ending.remove(number)
            else:
                starting.insert(0, number)
        while following < len(marked) and marked[following].mention.start_char <= edge:
            starting.append(following)
            following += 1
        opened += starting
        yield from (Edge(True, number) for number in starting)
    yield text[position:]

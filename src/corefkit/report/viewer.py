"""The viewer: a text with its chains, a list of its entities, and the reason for each link."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from markupsafe import Markup

from corefkit.document import Document, Span
from corefkit.report import reasons
from corefkit.report.pages import Edge, Marked, in_text_order, pieces, render
from corefkit.rewriting.edits import Entity, Quotation
from corefkit.syntax.text import paragraph_starts
from corefkit.systems.explanation import Explanation

_COLOURS = 8
_ALIASES_SHOWN = 6
_BLOCK_WORDS = 400
_SECTIONS = "<!-- documents -->"


class _Block(NamedTuple):
    speaker: str | None
    content: Markup


class _Tables:
    """Every link has a row for every feature, so names and values are sent once, and numbered."""

    def __init__(self) -> None:
        self.features: dict[tuple[str, ...], int] = {}
        self._values: dict[tuple[type, Any], int] = {}

    def encode(self, why: Explanation) -> list[Any]:
        """The number of its list of features, then its values, and contributions in hundredths."""
        rows = sorted(why.evidence, key=itemgetter(0))
        names, known = tuple(row[0] for row in rows), self._values
        return [
            self.features.setdefault(names, len(self.features)),
            [known.setdefault((type(v), v if v == v else None), len(known)) for _, v, _ in rows],
            [None if share is None else round(100 * share) for _, _, share in rows],
        ]

    def values(self) -> list[str]:
        return [_value(value) for _, value in self._values]


def frame(page: str, words: int) -> str:
    """The page for a notebook, in a frame that keeps its styles and scripts to itself."""
    return Markup(
        '<iframe sandbox="allow-scripts" title="Coreference chains" '
        'style="width: 100%; height: {}px; border: 0" srcdoc="{}"></iframe>'
    ).format(420 if words < 200 else 640, page)


def shell() -> tuple[str, str]:
    """What stands before and after the sections, so that any number of them can be streamed."""
    html = render("viewer.html", sections=Markup(_SECTIONS), descriptions=reasons.descriptions())
    before, _, after = html.partition(_SECTIONS)
    return before, after


def section(
    document: Document,
    entities: Sequence[Entity],
    explanations: Sequence[Explanation],
    probabilities: Sequence[float],
    quotations: Sequence[Quotation] = (),
) -> str:
    """One document's part of a page. Each link has an explanation and a probability."""
    marked = in_text_order([entity.mentions for entity in entities])
    number_of = {(one.mention.start, one.mention.end): at for at, one in enumerate(marked)}
    listed: list[dict[str, Any]] = [
        {
            "number": number,
            "colour": number % _COLOURS,
            "name": entity.name or entity.mentions[0].text[:80],
            "aliases": entity.aliases[:_ALIASES_SHOWN]
            + ["…"] * (len(entity.aliases) > _ALIASES_SHOWN),
            "pronouns": ["I" if one == "i" else one for one in entity.pronouns],
            "size": len(entity.mentions),
        }
        for number, entity in enumerate(entities)
    ]
    tables = _Tables()
    links = [
        _account(_as_written(why, document), probability, number_of, tables)
        for why, probability in zip(explanations, probabilities, strict=True)
    ]
    speakers = [_speaker(one, number_of) for one in quotations]
    data = {"links": links, "features": list(tables.features), "values": tables.values()}
    html = render(
        "viewer_section.html",
        name=document.name,
        words=len(document.words),
        mentions=len(marked),
        quotations=len(quotations),
        blocks=_blocks(document, marked, quotations),
        entities=sorted(listed, key=lambda entity: -entity["size"]),
        data=data | {"speakers": speakers},
    )
    return html.encode(errors="replace").decode()


def _speaker(quotation: Quotation, number_of: dict[Span, int]) -> tuple[str, int | None] | None:
    """The speaker's name, and the number of their nearest mention if they have a chain."""
    if (speaker := quotation.speaker) is None:
        return None
    after = bisect_left(speaker.mentions, quotation.start, key=attrgetter("start"))
    near = speaker.mentions[min(after, len(speaker.mentions) - 1)]
    return speaker.name or near.text[:80], number_of.get((near.start, near.end))


def _as_written(why: Explanation, document: Document) -> Explanation:
    """With the phrases as the text has them. The system saw spaced words, and nouns for code."""
    text, offsets = document.text or "", document.offsets or []
    antecedent, anaphor = (
        " ".join(text[offsets[start][0] : offsets[end - 1][1]].split())
        for start, end in (why.antecedent, why.anaphor)
    )
    rival = why.runner_up and _as_written(why.runner_up, document)
    return replace(why, antecedent_text=antecedent, anaphor_text=anaphor, runner_up=rival)


def _account(
    why: Explanation, probability: float, number_of: dict[Span, int], tables: _Tables
) -> dict[str, Any]:
    by_rule = reasons.of_a_rule(why)
    account = {
        "anaphor": number_of[why.anaphor],
        "antecedent": number_of[why.antecedent],
        "probability": _rounded(why.score and probability),
        "sentences": by_rule or reasons.sentences(why),
        "reason": "" if by_rule else why.reason,
        "steps": why.path,
        "baseline": _rounded(why.baseline),
        "table": tables.encode(why),
    }
    if (rival := why.runner_up) and not by_rule:
        lost = reasons.why_it_lost(why, rival)
        account["runnerUp"] = [number_of.get(rival.antecedent), rival.antecedent_text[:80], lost]
    return account


def _rounded(number: float | None) -> float | None:
    return round(float(number), 2) if number is not None and math.isfinite(number) else None


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return {"True": "yes", "False": "no", "None": "none"}.get(str(value), str(value))


def _blocks(
    document: Document, mentions: list[Marked], quotations: Sequence[Quotation]
) -> Iterator[_Block]:
    """The text in blocks, of which a browser lays out only those in view."""
    quoted = [Marked(one, number) for number, one in enumerate(quotations)]
    tagged = [(one, _tag(one, at)) for kind in (quoted, mentions) for at, one in enumerate(kind)]
    tagged.sort(key=lambda pair: (pair[0].mention.start, -pair[0].mention.end))
    marked = [one for one, _ in tagged]
    offsets, speakers = document.offsets or [], document.speakers
    starts = _block_starts(document, marked)
    cuts = [offsets[word][0] for word in reversed(starts[1:])]
    names = iter(speakers[word] if speakers else None for word in starts)
    content: list[str] = []
    position = 0
    for piece in pieces(document.text or "", marked):
        if isinstance(piece, Edge):
            content.append(tagged[piece.number][1] if piece.opens else "</span>")
            continue
        while cuts and cuts[-1] <= position + len(piece):
            size = cuts.pop() - position
            yield _Block(next(names), Markup("".join(content)) + piece[:size])
            content, piece, position = [], piece[size:], position + size
        content.append(Markup.escape(piece))
        position += len(piece)
    yield _Block(next(names), Markup("".join(content)))


def _block_starts(document: Document, marked: list[Marked]) -> list[int]:
    """Paragraphs and speakers' turns, and sentences where those are long. Never in a mention."""
    inside = {word for one, _ in marked for word in range(one.start + 1, one.end)}
    breaks = set(paragraph_starts(document))
    speakers = document.speakers or []
    breaks |= {at for at in range(1, len(speakers)) if speakers[at] != speakers[at - 1]}
    starts = [0]
    for word in sorted({*breaks, *document.sentence_starts} - inside - {0}):
        if word in breaks or word - starts[-1] > _BLOCK_WORDS:
            starts.append(word)
    return starts


def _tag(marked: Marked, number: int) -> str:
    if isinstance(marked.mention, Quotation):
        return f'<span class="quotation" data-quotation="{number}" tabindex="0">'
    chain = marked.chain
    return (
        f'<span class="mention c{chain % _COLOURS}" data-mention="{number}" '
        f'data-chain="{chain + 1}" role="button" tabindex="0">'
    )

"""The viewer: a text with its chains, a list of its entities, and the reason for each link."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any
from unicodedata import east_asian_width

from markupsafe import Markup

from corefkit.document import Document, Span
from corefkit.report.evidence import Tables, descriptions
from corefkit.report.pages import Edge, Marked, in_text_order, pieces, render
from corefkit.rewriting.edits import Entity, Quotation
from corefkit.rewriting.rewriter import mention_at
from corefkit.systems.explanation import Explanation

_BLOCK_WORDS = 400
_SECTIONS = "<!-- documents -->"


def frame(page: str) -> str:
    """The page for a notebook, in a frame that keeps its styles and scripts to itself."""
    return Markup(
        '<iframe sandbox="allow-scripts" title="Coreference chains" '
        'style="width: 100%; height: 560px; border: 0" srcdoc="{}"></iframe>'
    ).format(page)


def shell(title: str) -> tuple[str, str]:
    """What stands before and after the sections, so that any number of them can be streamed."""
    html = render("viewer.html", title=title, sections=Markup(_SECTIONS), columns=descriptions())
    before, _, after = html.encode(errors="replace").decode().partition(_SECTIONS)
    return before, after


def section(
    document: Document,
    paragraphs: Sequence[int],
    entities: Sequence[Entity],
    explanations: Sequence[Explanation],
    quotations: Sequence[Quotation],
) -> str:
    """One document's part of a page. `paragraphs` are the words that start one, for a reader."""
    chained = {(one.start, one.end) for entity in entities for one in entity.mentions}
    rivals = {why.runner_up.antecedent for why in explanations if why.runner_up} - chained
    # A rival that is in no chain has no box, but needs a place. They come after the last chain.
    places = [mention_at(document, span, span[0]) for span in rivals]
    marked = in_text_order([*(entity.mentions for entity in entities), places])
    number_of = {(one.mention.start, one.mention.end): at for at, one in enumerate(marked)}
    tags = [(one, _tag(at, one.chain, len(entities))) for at, one in enumerate(marked)]
    quoted = '<span class="quotation" data-quotation="{}">'
    tags = [(Marked(one, at), quoted.format(at)) for at, one in enumerate(quotations)] + tags
    tags.sort(key=lambda pair: (pair[0].mention.start, -pair[0].mention.end))
    tables = Tables()
    data = {
        "entities": [[one.name, one.kind, one.aliases, one.pronouns] for one in entities],
        "links": [_link(why, number_of) | tables.encode(why) for why in explanations],
        "speakers": [_speaker(one, number_of) for one in quotations],
    }
    html = render(
        "viewer_section.html",
        name=document.name,
        words=sum(any(map(str.isalnum, word)) for word in document.words),
        mentions=len(chained),
        blocks=_blocks(document, paragraphs, tags),
        data=data | tables.shared(),
    )
    return html.replace("\0", "").encode(errors="replace").decode()


def _tag(number: int, chain: int, chains: int) -> str:
    if chain == chains:
        return f'<span data-mention="{number}">'
    return f'<span class="mention c{chain % 8}" data-mention="{number}" data-chain="{chain + 1}">'


def _link(why: Explanation, number_of: dict[Span, int]) -> dict[str, Any]:
    """A result that was pickled before it was explained has no plain reasons."""
    mention, *plain = why.plain or (why.anaphor, why.reason, [], "")
    return {
        "mention": number_of[mention],
        "other": number_of[why.antecedent if mention == why.anaphor else why.anaphor],
        "rival": why.runner_up and number_of[why.runner_up.antecedent],
        "plain": plain,
    }


def _speaker(quotation: Quotation, number_of: dict[Span, int]) -> tuple[str, int | None] | None:
    """The speaker's name, and the number of their nearest mention if they have a chain."""
    if (speaker := quotation.speaker) is None:
        return None
    after = bisect_left(speaker.mentions, quotation.start, key=attrgetter("start"))
    near = speaker.mentions[min(after, len(speaker.mentions) - 1)]
    return speaker.name or near.text[:80], number_of.get((near.start, near.end))


def _blocks(
    document: Document, paragraphs: Sequence[int], tags: list[tuple[Marked, str]]
) -> Iterator[tuple[str | None, Markup]]:
    """The text in blocks, of which a browser lays out only those in view, with their speakers."""
    speakers, marked = document.speakers or [], [one for one, _ in tags]
    turns = {at: one for at, one in enumerate(speakers) if not at or one != speakers[at - 1]}
    text = _reflowed(document, {*paragraphs, *turns})
    cuts = list(_cuts(document, {*paragraphs}, turns, marked))[::-1]
    content: list[str] = []
    position, speaker = 0, None
    for piece in pieces(text, marked):
        if isinstance(piece, Edge):
            content.append(tags[piece.number][1] if piece.opens else "</span>")
            continue
        while cuts and (size := cuts[-1][0] - position) <= len(piece):
            if content or size:
                yield speaker, Markup("".join(content)) + piece[:size]
            content, piece, (position, speaker) = [], piece[size:], cuts.pop()
        content.append(Markup.escape(piece))
        position += len(piece)
    yield speaker, Markup("".join(content))


def _reflowed(document: Document, breaks: set[int]) -> str:
    """A line end within a paragraph becomes a space, padded with NULs to keep the offsets.

    East Asian text is seldom wrapped, and there a space would be a mistake, so its lines stay.
    """
    letters = list(document.text or "")
    for word, ((_, start), (end, _)) in enumerate(pairwise(document.offsets or []), 1):
        is_wrap = word not in breaks and re.fullmatch(r" *\r?\n[ \t]*", "".join(letters[start:end]))
        if is_wrap and east_asian_width(letters[start - 1]) not in ("W", "F"):
            letters[start:end] = " ".ljust(end - start, "\0")
    return "".join(letters)


def _cuts(
    document: Document, paragraphs: set[int], turns: dict[int, str | None], marked: list[Marked]
) -> Iterator[tuple[int, str | None]]:
    """Where each block starts, and who takes over there unless the text has a label for them.

    Blocks are paragraphs and turns, and sentences where those are long. None cuts a mention.
    """
    text, offsets, last = document.text or "", document.offsets or [], 0
    inside = {word for one, _ in marked for word in range(one.start + 1, one.end)}
    for word in sorted({*paragraphs, *turns, *document.sentence_starts} - inside):
        start, before = offsets[word][0], offsets[word - 1][1] if word else 0
        line = text.rfind("\n", before, start) + 1
        if word in turns or (word in paragraphs and line) or word - last > _BLOCK_WORDS:
            cut, name, last = (line or start) * bool(word), turns.get(word), word
            label = re.compile(rf"(?i).{{0,40}}{re.escape(name or '')}[^\w\n]{{0,3}}[:>\n]")
            yield cut, None if label.match(text, cut) else name

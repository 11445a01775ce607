"""Annotation tools' work: mentions as character offsets into a text, and links between them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from corefkit.document import Chains, Document, Source, Span
from corefkit.formats.reading import DISCONTINUOUS, Reading, quoted
from corefkit.formats.text import MAX_DOCUMENT_LINES, MAX_ROW_CHARACTERS, MAX_SENTENCE_WORDS

_OTHER_RELATION = re.compile(
    r"bridg|part|member|subset|split|meronym|near|element|instance|expletive|associat|^no[nt]",
    re.IGNORECASE,
)
_IDENTITY = re.compile(
    r"co.?ref|anaph|cataph|anteced|ident|equiv|same|alias|appos|refer|^(ana|cata|pred|disc)$",
    re.IGNORECASE,
)
# spaCy's tokeniser takes quadratic time over a run with no space in it.
_LONGEST_RUN_TO_SPLIT = 200
_NUMBERED_LABEL = re.compile(r".*-[0-9]+")
_CHAIN_LABEL = re.compile(r"(co.?ref\w*|chain|cluster|entity|referent)[-_ ]?[0-9]+", re.IGNORECASE)


def is_identity(label: str, line: int, reading: Reading, by_default: bool = False) -> bool:
    """Whether a link joins mentions of one thing. `by_default` decides where its label is new."""
    if _OTHER_RELATION.search(label):
        return False
    if not (is_known := by_default or bool(_IDENTITY.search(label))):
        remedy = "if it is, rename it Coref"
        reading.note(line, f"a {quoted(label)} link is not taken as coreference; {remedy}")
    return is_known


def stray_link(ends: str) -> str:
    return f"the link joins {quoted(ends)}, which are not two marked spans. Mend or remove it."


def linked_chains(spans: Mapping[str, Span], links: Iterable[tuple[str, str]]) -> Chains:
    """Mentions that links connect, then singletons: a span marked twice stays with its links."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(spans)
    for first, second in links:
        linked.merge(first, second)
    chains = defaultdict(list)
    for key, span in spans.items():
        chains[linked[key]].append(span)
    return sorted(chains.values(), key=lambda chain: len(chain) == 1)


class Marked(NamedTuple):
    """A span as an annotation tool stores it, with the words that it quotes."""

    line: int
    pieces: list[Span]
    text: str
    label: str


def document_of(
    name: str | None,
    text: str,
    chains: Chains,
    source: Source,
    reading: Reading,
    lines: Mapping[Span, int] | None = None,
) -> Document:
    """Tokenise a text so that its chains of character spans become chains of whole words."""
    cuts = sorted({edge for chain in chains for span in chain for edge in span})
    spaced = _is_tokenised(text)
    offsets = _words(text, cuts, spaced, source, reading)
    starts = [start for start, _ in offsets]
    words = [text[start:end] for start, end in offsets]
    line_starts = re.finditer(r"(?:^|[\r\n])(?=[ \t]*\S)", text) if spaced else []
    breaks = [bisect_left(starts, found.start()) for found in line_starts]
    breaks = breaks if len(breaks) > 1 else []  # A single line says nothing of sentences.
    fields: dict[str, Any] = {"text": text, "offsets": offsets, "sentence_starts": breaks}
    word_lines = [source.line or 1] * len(words)
    for (start, _), line in (lines or {}).items():
        word_lines[bisect_left(starts, start)] = line
    in_words = [[(bisect_left(starts, a), bisect_left(starts, b)) for a, b in c] for c in chains]
    return reading.document(name, source, words, in_words, lines=word_lines, **fields)


def annotated_document(
    name: str | None,
    text: str,
    mentions: dict[str, Marked],
    links: Iterable[tuple[str, str]],
    source: Source,
    reading: Reading,
) -> Document:
    """A document of marked spans, which are joined by links or by a label that names the chain."""
    text, spans = _locate(text, mentions, reading)
    links = [link for link in links if all(key in spans for key in link)]
    for key, (start, end) in spans.items():
        if text[start:end].split() != mentions[key].text.split():
            reading.note(mentions[key].line, DISCONTINUOUS)
    first_with: dict[object, str] = {}
    labelled = [key for key in chain_labelled(mentions) if key in spans]
    for key in labelled:
        links.append((first_with.setdefault(mentions[key].label, key), key))
        first_with.setdefault(spans[key], key)
    # A second span on the same words gives the mention's type, and is the same mention.
    twins = {key for key in spans.keys() - set(labelled) if spans[key] in first_with}
    links += [(first_with[spans[key]], key) for key in twins]
    chains = linked_chains(spans, links)
    if twins:
        chains = [list(dict.fromkeys(chain)) for chain in chains]
    numbered = [mention for mention in mentions.values() if mention.label[-1:].isdigit()]
    if len({mention.label for mention in numbered}) > 1 and not labelled:
        reading.suspect(numbered[0].line, f"a numbered label such as {quoted(numbered[0].label)}")
    lines = {span: mentions[key].line for key, span in spans.items()}
    return document_of(name, text, chains, source, reading, lines)


def chain_labelled(mentions: dict[str, Marked]) -> list[str]:
    """The mentions whose label names their chain, as `Cluster 3` or LitBank's `the_miller-3` do.

    A type may end in a number too (`IL-2`). So LitBank's labels count only where most of their
    spans are marked a second time, with a type.
    """
    numbered = {key: m for key, m in mentions.items() if _NUMBERED_LABEL.fullmatch(m.label)}
    typed = {tuple(m.pieces) for key, m in mentions.items() if key not in numbered}
    if 2 * sum(tuple(m.pieces) in typed for m in numbered.values()) > len(numbered):
        return list(numbered)
    return [key for key, mention in mentions.items() if _CHAIN_LABEL.fullmatch(mention.label)]


def text_of(document: Document) -> tuple[str, list[Span]]:
    """A document's own text, or else its words between spaces with a sentence on each line.

    Markup between the words becomes spaces, so that it is not read back as words.
    """
    if document.text is not None and document.offsets is not None:
        edges = [0, *(edge for span in document.offsets for edge in span), len(document.text)]
        pieces = [document.text[start:end] for start, end in pairwise(edges)]
        pieces[::2] = [re.sub(r"\S", " ", between) for between in pieces[::2]]
        return "".join(pieces), document.offsets
    starts = accumulate((len(word) + 1 for word in document.words), initial=0)
    text = "".join(" ".join(sentence) + "\n" for sentence in document.sentences)
    return text, [(start, following - 1) for start, following in pairwise(starts)]


def _locate(
    text: str, mentions: dict[str, Marked], reading: Reading
) -> tuple[str, dict[str, Span]]:
    """The text as it was annotated, and each mention's characters in it.

    Each mention quotes its words, which shows whether the offsets were counted before the line
    ends changed, with a byte-order mark, or in UTF-16 units.
    """
    best: tuple[str, dict[str, Span]] = (text, {})
    unix = text.replace("\r\n", "\n").replace("\r", "\n")
    for candidate in dict.fromkeys([text, unix, unix.replace("\n", "\r\n")]):
        astral = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", candidate)]
        # These are the offsets of what the annotation tool counted and Python does not.
        for extra in ([], [0], [at + count for count, at in enumerate(astral)]):
            located = {
                key: span
                for key, mention in mentions.items()
                if (span := _span_in(candidate, mention, extra))
            }
            if len(located) == len(mentions):
                return candidate, located
            if len(located) > len(best[1]):
                best = candidate, located
    for key, mention in mentions.items():
        if key not in best[1]:
            there = " ".join(text[start:end][:100] for start, end in mention.pieces)
            reading.refuse(
                mention.line,
                f"{key} quotes {quoted(mention.text)}, but the text has {quoted(there)} at its "
                "offsets. Use the text as it was when it was annotated.",
            )
    return best


def _span_in(text: str, mention: Marked, extra: list[int]) -> Span | None:
    pieces = [(a - bisect_left(extra, a), b - bisect_left(extra, b)) for a, b in mention.pieces]
    are_inside = all(0 <= start < end <= len(text) for start, end in pieces)
    if not are_inside or sum(end - start for start, end in pieces) > MAX_ROW_CHARACTERS:
        return None
    words = " ".join(text[start:end] for start, end in pieces).split()
    if not words or words != mention.text.split():
        return None
    return min(start for start, _ in pieces), max(end for _, end in pieces)


def _is_tokenised(text: str) -> bool:
    """Whether punctuation stands apart from the words, as where a corpus's words were joined."""
    apart = len(re.findall(r"(?<= )[.,](?!\S)", text))
    attached = len(re.findall(r"[a-z]{2}(?:[,?!](?!\S)|\.[ \t]*$)", text, re.MULTILINE))
    longest_line = max(map(len, text.splitlines()), default=0)
    return apart > 5 * attached and longest_line <= 2 * MAX_SENTENCE_WORDS


def _words(
    text: str, cuts: list[int], spaced: bool, source: Source, reading: Reading
) -> list[Span]:
    """spaCy's words or the text's own, cut further wherever a mention starts or ends inside one."""
    offsets: list[Span] = []
    for run in re.finditer(r"\S+", text):
        whole = spaced or len(run[0]) > _LONGEST_RUN_TO_SPLIT
        lengths = [len(run[0])] if whole else [len(token) for token in _tokeniser()(run[0])]
        inside = cuts[bisect_right(cuts, run.start()) : bisect_left(cuts, run.end())]
        offsets += pairwise(sorted({*accumulate(lengths, initial=run.start()), *inside}))
        reading.limit(source.line, len(offsets), MAX_DOCUMENT_LINES, "words in a document")
    return offsets


@cache
def _tokeniser() -> Any:
    from spacy.lang.en import English

    return English().tokenizer

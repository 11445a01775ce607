"""Aligning predicted mentions with gold ones. Only training and evaluation use this."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from corefkit.document import Chains, Document
from corefkit.mentions.language import language_for
from corefkit.mentions.table import Mentions, find_mentions, with_heads
from corefkit.parallel import map_documents
from corefkit.syntax.analysis import analyse
from corefkit.syntax.tokens import Tokens

_DOCUMENTS_SAMPLED = 20


def chain_numbers(mentions: Mentions, chains: Chains) -> np.ndarray:
    """The gold chain of each mention, or -1.

    A gold mention whose span was not found gives its chain to the predicted one with the same head,
    so that a wrong boundary does not teach that a right link is wrong.
    """
    chain_of = {span: number for number, chain in enumerate(chains) for span in chain}
    numbers = np.array([chain_of.get(span, -1) for span in mentions.spans], dtype=np.int32)
    missed = [span for span in chain_of if span not in mentions.row_of_span]
    gold = Mentions(mentions.tokens, with_heads(mentions.tokens, missed))
    row_of = {key: row for row, key in enumerate(head_keys(mentions))}
    for span, key in zip(gold.spans, head_keys(gold), strict=True):
        if key in row_of and numbers[row_of[key]] < 0:
            numbers[row_of[key]] = chain_of[span]
    return numbers


def gold_chains(document: Document, mentions: Mentions) -> Chains:
    """The chains that these mentions could make: with zeros only if there are some among them."""
    return document.chains_with_zeros if (mentions.start == mentions.end).any() else document.chains


def head_keys(mentions: Mentions) -> list[tuple[int, bool]]:
    """What identifies a mention whatever its boundaries: "Ada and Bo" and "Ada" share a head."""
    # A zero has no head of its own, so it goes by its place.
    heads = np.where(mentions.start < mentions.end, mentions.head, -1 - mentions.start)
    return list(zip(heads.tolist(), mentions.is_coordination.tolist(), strict=True))


def marks_singletons(documents: Sequence[Document]) -> bool:
    """Whether chains of one mention are annotated on purpose. Every corpus has a stray few."""
    sizes = [len(chain) for document in documents for chain in document.chains]
    return sizes.count(1) > 0.1 * len(sizes)


def mention_recall(
    documents: Sequence[Document], language: str = "en", syntax: str = "spacy"
) -> tuple[int, int]:
    """How many gold mentions the rules find exactly, under the fitting scheme, and of how many."""
    total = sum(len(document.mention_spans) for document in documents)
    return max(_found_by_scheme(documents, language, syntax).values()), total


def fitting_scheme(
    documents: Sequence[Document], language: str = "en", syntax: str = "spacy"
) -> str:
    """The scheme under which the rules find most of these documents' mentions."""
    found = _found_by_scheme(
        documents[:: len(documents) // _DOCUMENTS_SAMPLED + 1], language, syntax
    )
    return max(found, key=found.__getitem__)


def _found_by_scheme(documents: Sequence[Document], language: str, syntax: str) -> dict[str, int]:
    annotated = [document for document in documents if document.chains]
    # English's rules find mentions in spaCy's parse, whatever trees the file has.
    parse = partial(analyse, language=language, syntax="spacy" if language == "en" else syntax)
    return {
        scheme: sum(
            map_documents(partial(_count_found, parse, scheme), annotated, "Finding mentions")
        )
        for scheme in language_for(language).schemes
    }


def _count_found(parse: partial[list[Tokens]], scheme: str, documents: list[Document]) -> list[int]:
    return [
        len(set(find_mentions(tokens, scheme).spans) & set(document.mention_spans))
        for document, tokens in zip(documents, parse(documents), strict=True)
    ]

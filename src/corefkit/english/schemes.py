"""Which scheme of mentions a corpus follows, judged by what the rules find in it."""

from collections.abc import Sequence
from functools import partial

from corefkit.document import Document
from corefkit.english.detect import SCHEMES, detect
from corefkit.parallel import map_documents
from corefkit.syntax.analysis import analyse

_DOCUMENTS_SAMPLED = 20


def mention_recall(documents: Sequence[Document]) -> tuple[int, int]:
    """How many gold mentions the rules find exactly, under the fitting scheme, and of how many."""
    total = sum(len(document.mention_spans) for document in documents)
    return max(_found_by_scheme(documents).values()), total


def fitting_scheme(documents: Sequence[Document]) -> str:
    """The scheme under which the rules find most of these documents' mentions."""
    found = _found_by_scheme(documents[:: len(documents) // _DOCUMENTS_SAMPLED + 1])
    return max(SCHEMES, key=found.__getitem__)


def _found_by_scheme(documents: Sequence[Document]) -> dict[str, int]:
    annotated = [document for document in documents if document.chains]
    return {
        scheme: sum(map_documents(partial(_count_found, scheme), annotated, "Finding mentions"))
        for scheme in SCHEMES
    }


def _count_found(scheme: str, documents: list[Document]) -> list[int]:
    return [
        len({found[:2] for found in detect(tokens, scheme)} & set(document.mention_spans))
        for document, tokens in zip(documents, analyse(documents), strict=True)
    ]

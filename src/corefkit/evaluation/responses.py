"""Scoring a response, whether it comes from a file or from a system that is run here."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from corefkit.document import Chains, Document
from corefkit.errors import CorefkitError, warn
from corefkit.features.extraction import check_language
from corefkit.formats.names import UNKNOWN
from corefkit.scoring.pairing import Pair, pair_documents, some
from corefkit.scoring.scores import Scores, score_pairs
from corefkit.syntax.analysis import analyse
from corefkit.syntax.heads import universal_heads
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import System, document_digest

Entrant = System | Iterable[Document]
"""A system to run, or the documents that another tool gave."""


def score(
    key: Iterable[Document],
    response: Iterable[Document],
    *,
    singletons: str = "keep",
    settings: Mapping[str, str] | None = None,
    match: str = "exact",
) -> Scores:
    """Score a response against a key. Documents are paired by name, and words by their text.

    A document that the response lacks counts as empty, with a warning. `match` is `exact`, `head`
    or `partial`. `settings` say how the response was made, and go into the signature.
    """
    pairs = pair_documents(key, response)
    return score_pairs(pairs, singletons, match, parse_heads, settings or {})


def score_system(
    system: System, key: Sequence[Document], found: Iterable[Chains], singletons: str, match: str
) -> Scores:
    """Score the chains that a system gave for each of the key's documents."""
    pairs = [Pair(one, one.with_chains(chains)) for one, chains in zip(key, found, strict=True)]
    settings, trained = system.inputs(), getattr(system, "provenance_", {})
    others = [
        f"{trained[key]}-{key}" for key, now in settings.items() if trained.get(key, now) != now
    ]
    settings |= {"trained": ",".join(others)} if others else {}
    return score_pairs(pairs, singletons, match, parse_heads, settings)


def parse_heads(document: Document) -> Callable[[int, int], int]:
    """A function from a span's start and end to its head word in spaCy's parse."""
    if UNKNOWN.issuperset(document.words):
        raise CorefkitError(
            f"The key's document {document.name!r} has neither heads nor words to parse. "
            "Use --match exact."
        )
    return heads_in(analyse([document])[0], document)


def heads_in(tokens: Tokens, key: Document) -> Callable[[int, int], int]:
    """A file's heads follow Universal Dependencies, so parsed heads that meet them must too."""
    if key.heads:
        return lambda start, end: universal_heads(tokens, [(start, end)])[start, end]
    return tokens.head_of


def check_key(system: System, documents: Sequence[Document], name: str = "") -> None:
    """Refuse documents in another language, and warn of those that the model was trained on."""
    check_language(documents, system.language)
    if digests := set(getattr(system, "trained_on_", ())):
        seen = [one.name for one in documents if document_digest(one) in digests]
    else:
        # An older model records only the size of its training data, which identifies all of it.
        size = {"documents": len(documents), "words": sum(len(one.words) for one in documents)}
        is_same = size.items() <= getattr(system, "provenance_", {}).get("corpus", {}).items()
        seen = [one.name for one in documents if is_same]
    if seen:
        warn(
            f"The model {name or system.name} was trained on {len(seen)} of these {len(documents)} "
            f"documents ({some(seen)}), so its score is too high. Score it on other documents, or "
            "use --folds."
        )

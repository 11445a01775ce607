"""The missed and wrong links of a system or a response, with the system's explanation of each."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError
from corefkit.evaluation.responses import (
    Entrant,
    heads_in,
    parse_heads,
    score_system,
    warn_if_trained_on,
)
from corefkit.evaluation.verdicts import Judge, Verdict
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Arc
from corefkit.mentions.table import with_heads
from corefkit.parallel import map_documents
from corefkit.progress import track
from corefkit.scoring.matching import match_mentions
from corefkit.scoring.metrics import distinct_chains
from corefkit.scoring.pairing import Pair, pair_documents
from corefkit.scoring.scores import Scores, score_pairs
from corefkit.syntax.analysis import analyse
from corefkit.systems.base import System
from corefkit.systems.explanation import Explanation

_COLUMNS = {
    **dict.fromkeys(("document", "genre", "outcome", "cause", "type"), "string"),
    **dict.fromkeys(("anaphor", "antecedent", "gold_antecedent", "context", "note"), "string"),
    **{"score": "float64", "reason": "string", "gold_score": "float64", "gold_reason": "string"},
    **{
        f"{role}_{edge}": "Int64"
        for role in ("anaphor", "antecedent", "gold_antecedent")
        for edge in ("start", "end")
    },
}
_CONTEXT_WORDS = 12


class Case(NamedTuple):
    verdict: Verdict
    chosen: Explanation | None
    """Explains the link that the system made."""
    rejected: Explanation | None
    """Explains the link to the gold antecedent, where the system found both mentions."""


@dataclass
class Review:
    """One document's predicted chains, and the verdict on each link."""

    chains: Chains
    key: Chains
    """The gold chains. A mention that matched by head or in part has the predicted span."""
    verdicts: list[Verdict]
    cases: list[Case]


def find_errors(
    system: Entrant,
    documents: Iterable[Document],
    *,
    right_links: bool = False,
    match: str = "exact",
) -> pd.DataFrame:
    """One row for each missed or wrong link, and with `right_links` for each right one too.

    `system` may be a response instead: the documents with the chains that another tool found.
    """
    documents = list(documents)
    _, reviews = review(system, documents, outcomes(right_links), "keep", match)
    return error_table(documents, reviews)


def outcomes(right_links: bool) -> tuple[str, ...]:
    return ("missed", "wrong", "right") if right_links else ("missed", "wrong")


def review(
    system: Entrant, key: list[Document], shown: Collection[str], singletons: str, match: str
) -> tuple[Scores, list[Review]]:
    """Score and judge each document, and make a case of each verdict whose outcome is shown."""
    if shown and not any(document.chains for document in key):
        raise CorefkitError("The documents have no chains to find errors by. Give annotated ones.")
    if not isinstance(system, System):
        pairs = pair_documents(key, system)
        scores = score_pairs(pairs, singletons, match, parse_heads, {})
        return scores, [_review_response(pair, shown, match) for pair in track(pairs, "Judging")]
    warn_if_trained_on(system, key)
    work = partial(_review_system, system, shown, match)
    reviews = list(map_documents(work, key, "Explaining" if shown else "Resolving"))
    return score_system(system, key, (one.chains for one in reviews), singletons, match), reviews


def error_table(documents: list[Document], reviews: list[Review]) -> pd.DataFrame:
    rows = [
        _row(document, case)
        for document, reviewed in zip(documents, reviews, strict=True)
        for case in reviewed.cases
    ]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _review_system(
    system: System, shown: Collection[str], match: str, documents: list[Document]
) -> list[Review]:
    reviews = []
    for document, resolution in zip(documents, system.resolutions(documents), strict=True):
        key, verdicts = _judge(
            Pair(document, document.with_chains(resolution.chains)), resolution, match
        )
        cases = _cases(system, resolution, [one for one in verdicts if one.outcome in shown])
        reviews.append(Review(resolution.chains, key, verdicts, cases))
    return reviews


def _review_response(pair: Pair, shown: Collection[str], match: str) -> Review:
    """A response has chains and no links, so each mention counts as linked to the one before it."""
    (tokens,) = analyse([pair.key])
    chains = list(distinct_chains(pair.chains, 1))
    mentions = Mentions(tokens, with_heads(tokens, (span for chain in chains for span in chain)))
    links = [
        Arc(anaphor, antecedent, 1.0, "")
        for chain in chains
        for antecedent, anaphor in pairwise(sorted(mentions.row_of_span[span] for span in chain))
    ]
    key, verdicts = _judge(pair, Resolution(mentions, links), match)
    cases = [Case(one, None, None) for one in verdicts if one.outcome in shown]
    return Review(pair.chains, key, verdicts, cases)


def _judge(pair: Pair, resolution: Resolution, match: str) -> tuple[Chains, list[Verdict]]:
    """The judge compares spans, so each gold mention first takes the span that matched it."""
    matched = match_mentions(pair, match, partial(heads_in, resolution.mentions.tokens))
    predicted = {gold: pair.in_key(span) for span, gold in matched.items()}
    key = [[predicted.get(span, span) for span in chain] for chain in pair.key.chains]
    cut = {pair.in_key(span) for span in pair.cut} - set(predicted.values())
    return key, Judge(resolution, key, cut).verdicts()


def _cases(system: System, resolution: Resolution, verdicts: list[Verdict]) -> list[Case]:
    row_of = resolution.mentions.row_of_span
    pairs = {
        (other, verdict.anaphor): (row_of[other], row_of[verdict.anaphor])
        for verdict in verdicts
        for other in (verdict.antecedent, verdict.gold_antecedent)
        if other is not None and other in row_of and verdict.anaphor in row_of
    }
    explanations = system.explain(resolution, list(pairs.values())) if pairs else []
    why: dict[tuple[Span | None, Span], Explanation] = dict(zip(pairs, explanations, strict=True))
    return [
        Case(
            one, why.get((one.antecedent, one.anaphor)), why.get((one.gold_antecedent, one.anaphor))
        )
        for one in verdicts
    ]


def _row(document: Document, case: Case) -> dict[str, Any]:
    verdict, words = case.verdict, document.words
    row: dict[str, Any] = {"document": document.name, "genre": document.genre}
    row |= {name: getattr(verdict, name) for name in ("outcome", "cause", "type", "note")}
    for role in ("anaphor", "antecedent", "gold_antecedent"):
        if span := getattr(verdict, role):
            row |= {
                role: " ".join(words[slice(*span)]),
                f"{role}_start": span[0],
                f"{role}_end": span[1],
            }
    start, end = verdict.anaphor
    before, after = words[max(start - _CONTEXT_WORDS, 0) : start], words[end : end + _CONTEXT_WORDS]
    row["context"] = " ".join([*before, f"[{row['anaphor']}]", *after])
    for prefix, explanation in (("", case.chosen), ("gold_", case.rejected)):
        if explanation:
            row |= {f"{prefix}score": explanation.score, f"{prefix}reason": explanation.reason}
    return row

"""Judging each link against the gold chains: accuracy, and the cause and explanation of errors."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError
from corefkit.evaluation.responses import (
    Entrant,
    check_key,
    heads_in,
    parse_heads,
    score_system,
)
from corefkit.formats.reading import documents_of
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Arc
from corefkit.mentions.categories import Kind
from corefkit.mentions.gold import chain_numbers, gold_chains, head_keys
from corefkit.mentions.table import labels, with_heads
from corefkit.parallel import map_documents
from corefkit.progress import track
from corefkit.scoring.matching import match_mentions
from corefkit.scoring.metrics import distinct_chains
from corefkit.scoring.pairing import Pair, pair_documents
from corefkit.scoring.scores import Scores, score_pairs
from corefkit.syntax.analysis import analyse
from corefkit.syntax.tokens import ZERO
from corefkit.systems.base import System
from corefkit.systems.explanation import Explanation

TYPES = ("pronoun", "name", "nominal", "other")
CAUSES = {
    "mention not found": "The system did not find the anaphor, or found none of its antecedents.",
    "no link": "The anaphor and an antecedent were found, but no link was made.",
    "wrong antecedent": "The anaphor has an antecedent, but was linked outside its chain.",
    "not anaphoric": "The linked mention starts its gold chain, or is in none.",
    "wrong boundaries": "The link joins the right head words, but a span is not the gold one.",
}


@dataclass(frozen=True)
class Verdict:
    """A link that is right or wrong, or one that was missed."""

    outcome: str
    cause: str
    type: str
    anaphor: Span
    antecedent: Span | None = None
    """The antecedent that the system chose."""
    gold_antecedent: Span | None = None
    gold_chain: int | None = None
    """The index of the anaphor's gold chain."""
    is_anaphor: bool = True
    """Whether the gold chains give exactly this span an antecedent."""
    note: str = ""


class Judge:
    """As in the metrics, spans must match exactly, and one in two chains counts in the first."""

    def __init__(self, resolution: Resolution, key: Chains, cut: set[Span]) -> None:
        """`cut` has the found mentions that cover only part of their first or last word."""
        self.resolution, self.found, self.cut = resolution, resolution.mentions, cut
        self.chain_of: dict[Span, int] = {}
        for number, chain in enumerate(key):
            for span in chain:
                self.chain_of.setdefault(span, number)
        self.gold = Mentions(self.found.tokens, with_heads(self.found.tokens, list(self.chain_of)))
        self.chain_by_head = chain_numbers(self.found, key).tolist()
        # Found mentions come last, so a span that both have keeps the type that the system saw.
        self.type_of = {
            span: labels(Kind)[kind]
            for table in (self.gold, self.found)
            for span, kind in zip(table.spans, table.kind.tolist(), strict=True)
        }
        gold_heads = dict(zip(head_keys(self.gold), self.gold.spans, strict=True))
        self.gold_for = {
            span: gold_heads[head]
            for span, head in zip(self.found.spans, head_keys(self.found), strict=True)
            if head in gold_heads
            and span not in self.chain_of
            and gold_heads[head] not in self.found.row_of_span
        }
        """The gold mention that each found one with wrong boundaries stands for."""
        self.found_for = {gold: span for span, gold in self.gold_for.items()}
        self.gold_antecedents = dict(self._gold_antecedents())

    def verdicts(self) -> list[Verdict]:
        """One for each link, and one for each gold anaphor that has none, in text order."""
        spans = self.found.spans
        verdicts = [self._link(link.antecedent, link.anaphor) for link in self.resolution.links]
        linked = {spans[link.anaphor] for link in self.resolution.links}
        joined = self._joined_indirectly()
        for anaphor in self.gold_antecedents:
            if anaphor in linked:
                continue
            if anaphor in joined:
                note = "It joined its chain through other links."
                verdicts.append(self._verdict("right", "", anaphor, joined[anaphor], note))
            else:
                verdicts.append(self._missed(anaphor))
        return sorted(verdicts, key=lambda verdict: _text_order(verdict.anaphor))

    def _gold_antecedents(self) -> Iterator[tuple[Span, Span]]:
        """Each anaphor's nearest detected antecedent. Non-pronouns prefer a non-pronoun."""
        latest: dict[int, dict[str, Span]] = {}
        for span in self.gold.spans:
            earlier = latest.setdefault(self.chain_of[span], {})
            is_pronoun = self.type_of[span] == "pronoun"
            if earlier:
                found = earlier.get("found", earlier["any"])
                yield span, found if is_pronoun else earlier.get("found non-pronoun", found)
            earlier["any"] = span
            if span in self.found.row_of_span:
                earlier["found"] = span
                if not is_pronoun:
                    earlier["found non-pronoun"] = span

    def _joined_indirectly(self) -> dict[Span, Span]:
        """For each mention, the nearest earlier one that shares both its chains, found and gold."""
        joined = {}
        for chain in self.resolution.chains:
            latest: dict[int, Span] = {}
            for span in sorted(self.chain_of.keys() & chain, key=_text_order):
                if self.chain_of[span] in latest:
                    joined[span] = latest[self.chain_of[span]]
                latest[self.chain_of[span]] = span
        return joined

    def _link(self, i: int, j: int) -> Verdict:
        antecedent, anaphor = self.found.spans[i], self.found.spans[j]
        if self.chain_of.get(anaphor, -1) == self.chain_of.get(antecedent):
            if self.cut & {anaphor, antecedent}:
                note = "One of the two mentions starts or ends inside a word."
                return self._verdict("wrong", "wrong boundaries", anaphor, antecedent, note)
            return self._verdict("right", "", anaphor, antecedent)
        note = " ".join(
            f"The {role}’s gold span is “{self._text(self.gold_for[span])}”."
            for role, span in (("anaphor", anaphor), ("antecedent", antecedent))
            if span in self.gold_for
        )
        if note and self.chain_by_head[i] == self.chain_by_head[j] >= 0:
            cause = "wrong boundaries"
        elif self.gold_for.get(anaphor, anaphor) in self.gold_antecedents:
            cause = "wrong antecedent"
        else:
            cause = "not anaphoric"
        return self._verdict("wrong", cause, anaphor, antecedent, note)

    def _missed(self, anaphor: Span) -> Verdict:
        for role, span in (("anaphor", anaphor), ("antecedent", self.gold_antecedents[anaphor])):
            if span not in self.found.row_of_span:
                note = f"The {role} was not found."
                if span in self.found_for:
                    note = f"The {role} was found as “{self._text(self.found_for[span])}”."
                return self._verdict("missed", "mention not found", anaphor, None, note)
        return self._verdict("missed", "no link", anaphor, None)

    def _verdict(
        self, outcome: str, cause: str, anaphor: Span, antecedent: Span | None, note: str = ""
    ) -> Verdict:
        gold = self.gold_for.get(anaphor, anaphor)
        return Verdict(
            outcome=outcome,
            cause=cause,
            type=self.type_of[anaphor],
            anaphor=anaphor,
            antecedent=antecedent,
            gold_antecedent=None if outcome == "right" else self.gold_antecedents.get(gold),
            gold_chain=self.chain_of.get(gold),
            is_anaphor=anaphor in self.gold_antecedents,
            note=note,
        )

    def _text(self, span: Span) -> str:
        return self.found.tokens.text(*span)


def _text_order(span: Span) -> tuple[int, int]:
    """As in the mention table: of two that start together, the outer comes first."""
    return span[0], -span[1]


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
    check_key(system, key)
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
    key = [
        [predicted.get(span, span) for span in chain]
        for chain in gold_chains(pair.key, resolution.mentions)
    ]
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
                role: " ".join(words[slice(*span)]) or ZERO,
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


class Evaluation(NamedTuple):
    scores: Scores
    accuracy: pd.DataFrame
    """By mention type: the gold `anaphors`, how many were `resolved`, and `accuracy` in percent."""


def evaluate(
    system: Entrant,
    documents: Iterable[Document],
    *,
    singletons: str = "keep",
    match: str = "exact",
) -> Evaluation:
    """The scores and resolution accuracy of a system, or of a response, on annotated documents."""
    key = list(documents_of(documents, "score"))
    scores, reviews = review(system, key, (), singletons, match)
    return Evaluation(scores, accuracy_of(reviewed.verdicts for reviewed in reviews))


def accuracy_of(documents: Iterable[list[Verdict]]) -> pd.DataFrame:
    """A gold anaphor is resolved if it is linked, and only to its own chain."""
    counts = {name: {"anaphors": 0, "resolved": 0} for name in (*TYPES, "all")}
    for verdicts in documents:
        types = {one.anaphor: one.type for one in verdicts if one.is_anaphor}
        failed = {one.anaphor for one in verdicts if one.outcome != "right"}
        for anaphor, name in types.items():
            for count in (counts[name], counts["all"]):
                count["anaphors"] += 1
                count["resolved"] += anaphor not in failed
    table = pd.DataFrame.from_dict(counts, orient="index").rename_axis("type")
    return table.assign(accuracy=100 * table["resolved"] / table["anaphors"].clip(lower=1))

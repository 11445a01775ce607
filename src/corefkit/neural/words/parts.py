"""How the word ranker's scores reach each stage of the ranking pipeline, as features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import logit

from corefkit.features.pairs import Pairs, blocks
from corefkit.keys import pair_keys, split_keys
from corefkit.learners.base import Attributions
from corefkit.learners.columns import Columns
from corefkit.linking.candidates import Candidates
from corefkit.mentions import Mentions
from corefkit.neural.words.examples import anchors
from corefkit.neural.words.scores import HOPELESS, WordScores
from corefkit.syntax.joined import JoinedTokens, joined_rows
from corefkit.syntax.tokens import Tokens
from corefkit.systems.ranking.mentions.boundaries import Edges
from corefkit.systems.ranking.mentions.finder import Example
from corefkit.systems.ranking.mentions.heads import Heads
from corefkit.systems.ranking.parts import Breakdown, Part, Scorer, pairs_of
from corefkit.systems.ranking.scorers import TreeRanker
from corefkit.systems.ranking.shortlist import Shortlist

_LEAST_SHARE = 0.002


@dataclass(eq=False, repr=False, frozen=True, kw_only=True)
class ScoredTokens(Tokens):
    """What `tuned` gives its pipeline in place of plain tokens."""

    scores: WordScores

    @cached_property
    def antecedents(self) -> np.ndarray:
        """(words, options): each word's likeliest antecedents. One that is missing is the word."""
        return np.arange(len(self))[:, None] - self.scores.back

    @cached_property
    def shares(self) -> np.ndarray:
        """Their probabilities. What is left over is that of "new entity"."""
        odds = np.exp(self.scores.links.astype(float)) * (self.scores.back > 0)
        return odds / (1 + odds.sum(axis=1, keepdims=True))


@dataclass(eq=False, repr=False, frozen=True)
class JoinedScoredTokens(JoinedTokens, ScoredTokens):
    @classmethod
    def of(cls, texts: Sequence[ScoredTokens], **more: Any) -> Self:
        by_field = zip(*(one.scores for one in texts), strict=True)
        return super().of(texts, scores=WordScores(*map(joined_rows, by_field)), **more)


def _scored(tokens: Tokens) -> ScoredTokens:
    if not isinstance(tokens, ScoredTokens):
        raise TypeError("This part needs tokens with the word ranker's scores.")
    return tokens


def _log_odds(shares: np.ndarray) -> np.ndarray:
    return logit(shares.clip(_LEAST_SHARE, 1 - _LEAST_SHARE)).round(2).astype(np.float32)


class MentionScores(Part):
    """For the mention finder: which words head mentions, and where those end."""

    def fit(self, train: Sequence[Example], dev: Sequence[Example]) -> None:
        """The word ranker has learned before the pipeline does."""

    def head_columns(self, heads: Heads, columns: Columns, example: int | None) -> Columns:
        tokens, word = _scored(heads.tokens), anchors(heads)
        claimed = np.zeros(len(tokens))
        np.maximum.at(claimed, tokens.antecedents, tokens.shares)
        anaphor = _log_odds(tokens.shares[word].sum(axis=1))
        return {
            "encoder_mention": tokens.scores.mention[word].astype(np.float32),
            "encoder_antecedent": _log_odds(claimed[word]),
            # This replaces the estimate from word vectors, in the mention table too.
            "vector_anaphor": anaphor,
        }

    def edge_columns(self, edges: Edges, columns: Columns, example: int | None) -> Columns:
        scores, side = _scored(edges.heads.tokens).scores, edges.key % 2
        word = anchors(edges.heads)[edges.key // 2]
        extent = np.where(side, edges.position - 1 - word, word - edges.position)
        is_option = scores.extents[word, side] == extent[:, None]
        found = np.where(is_option, scores.extent_scores[word, side], HOPELESS).max(axis=1)
        best = np.full(edges.by_rule.size, HOPELESS)
        np.maximum.at(best, edges.key, found)
        return {"encoder_edge": found.astype(np.float32), "encoder_margin": found - best[edges.key]}


class _Links:
    """The word ranker's links as links between the rows of a mention table."""

    def __init__(self, mentions: Mentions) -> None:
        tokens = _scored(mentions.tokens)
        word = anchors(Heads(tokens, mentions.head, mentions.is_coordination))
        row_of = np.full(len(tokens), -1)
        row_of[word] = np.arange(len(mentions))
        # The network may anchor a name or an apposition at another word than the parser does.
        is_part = tokens.codes.has_dep("compound nmod appos nummod")[: len(tokens)] & (row_of < 0)
        row_of[is_part] = row_of[np.array(tokens.heads, dtype=int)[is_part]]
        self.rows = row_of[tokens.antecedents[word]]
        """(mentions, options): each one's likeliest antecedents, or -1."""
        self.shares = tokens.shares[word]

        entity = list(range(len(tokens)))
        for at in np.flatnonzero(tokens.shares.sum(axis=1) > 0.5).tolist():
            entity[at] = entity[tokens.antecedents[at, 0]]
        entities = np.array(entity, dtype=int)
        self.entity, self.entities = entities[word], entities[tokens.antecedents[word]]
        """Each mention's entity by the network's own best links, and each of its antecedents'."""


class WordShortlist(Shortlist):
    """Adds the antecedents that the word ranker finds likely."""

    stored = (*Shortlist.stored, "least_share")
    least_share = 0.02

    def pairs(self, mentions: Mentions, wanted: np.ndarray | bool = True) -> Iterator[Pairs]:
        links = mentions.once(_Links)
        is_likely = (links.shares >= self.least_share) & (links.rows >= 0)
        is_likely &= np.broadcast_to(wanted, len(mentions))[:, None]
        for block, pairs in zip(blocks(mentions), super().pairs(mentions, wanted), strict=True):
            at, option = np.nonzero(is_likely[block])
            j = np.concatenate([pairs.j.row, block[at]])
            i = np.concatenate([pairs.i.row, links.rows[block[at], option]])
            j, back = split_keys(np.unique(pair_keys(j[i < j], (j - i)[i < j])))
            yield Pairs(mentions, j - back, j)


class LinkScores(Scorer):
    """Gives the later scorers the word ranker's verdict on each pair, as features."""

    name = "network"

    def fit(self, train: list[Candidates], dev: list[Candidates]) -> None:
        """The word ranker has learned before the pipeline does."""

    def score(self, candidates: Candidates) -> Candidates:
        columns = candidates.columns | _link_columns(pairs_of(candidates))
        return replace(candidates, columns=columns, scores=np.asarray(columns["network"], float))

    def score_out_of_fold(self, train: list[Candidates]) -> list[Candidates]:
        """A training document's tokens have the scores of a network that has not seen it."""
        return list(map(self.score, train))

    def explain(self, candidates: Candidates, earlier: Breakdown) -> Breakdown:
        columns = earlier.columns | _link_columns(earlier.pairs)
        return earlier._replace(columns=columns, scores=np.asarray(columns["network"], float))

    def describe(self) -> str:
        return "A ranker of words on an encoder with adapters, whose weights mean nothing alone."


class BlendedRanker(TreeRanker):
    """The trees' log-odds, drawn toward the word ranker's own.

    The trees learn from the scores of weaker networks, and so they trust the final one too little.
    """

    def score(self, candidates: Candidates) -> Candidates:
        scored, share = super().score(candidates), _networks_share(pairs_of(candidates))
        return replace(scored, scores=(1 - share) * scored.scores + share * candidates.scores)

    def explain(self, candidates: Candidates, earlier: Breakdown) -> Breakdown:
        found, share = super().explain(candidates, earlier), _networks_share(earlier.pairs)
        baseline = found.attributions.baseline or 0
        parts = (1 - share[:, None]) * np.asarray(found.attributions.contributions)
        parts[:, list(found.columns).index("network")] += share * (earlier.scores - baseline)
        return found._replace(
            scores=(1 - share) * found.scores + share * earlier.scores,
            attributions=Attributions(parts, baseline),
        )


def _networks_share(pairs: Pairs) -> np.ndarray:
    """Most of the word ranker's training data marks only pronouns, so it is better at those."""
    return np.where(pairs.j.is_pronoun, 0.5, 0.25)


def _link_columns(pairs: Pairs) -> Columns:
    links, i, j = pairs.mentions.once(_Links), pairs.i.row, pairs.j.row
    shares = links.shares[j]
    is_entity = links.entities[j] == links.entity[i, None]
    is_link = links.rows[j] == i[:, None]
    return {
        "network": _log_odds((shares * is_link).sum(axis=1)),
        "network_entity": _log_odds((shares * (is_entity | is_link)).sum(axis=1)),
        "network_anaphor": _log_odds(shares.sum(axis=1)),
    }

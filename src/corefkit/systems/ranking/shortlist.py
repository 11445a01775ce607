"""Each mention's candidates: many are gathered, and a cheap model keeps a few for the dear one."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from corefkit.features.pairs import (
    Pairs,
    blocks,
    earlier_with_same,
    far_antecedents,
    latest_with,
    pairs_from,
)
from corefkit.features.registry import choose, compute, concatenate
from corefkit.features.sampling import coreferent
from corefkit.learners.ranking import Groups, Ranking
from corefkit.mentions import Determiner, Mentions
from corefkit.mentions.meaning import phrase_vectors

NEAREST = 24
KEPT = 10

_LEAST_PROBABILITY = 0.002
_ANAPHORS_LEARNED_FROM = 20_000
_SIMILAR = 3
_SIMILAR_WITHIN = 250
_FEATURES = (
    "sentence_distance compatible_distance compatible repeats_between superseded lemma_match "
    "core_match shared_words new_words nickname stem_match nested i_kind j_kind j_word i_word "
    "i_role j_determiner i_in_chain j_in_chain j_anaphoric number_agreement gender_evidence "
    "semantic_class_agreement pronoun_fit same_voice j_recent_repeats"
)


def gather(mentions: Mentions, every: int = 1) -> Iterator[Pairs]:
    """The nearest mentions, and far ones that share a head, name or speaker, or are alike."""
    far = np.hstack([far_antecedents(mentions), _far_by_key(mentions), _alike(mentions)])
    for block in blocks(mentions):
        anaphors = block[::every]
        near = anaphors[:, None] - np.arange(1, NEAREST + 1)
        yield pairs_from(mentions, anaphors, np.hstack([near, far[anaphors]]))


class Shortlist:
    def __init__(self, seed: int = 0) -> None:
        self.model = Ranking(seed, 40, learning_rate=0.3, num_leaves=24, max_delta_step=2.5)

    def fit(self, documents: Sequence[tuple[Mentions, np.ndarray]]) -> Self:
        """Learn from mention tables, each with its rows' gold chain numbers."""
        every = sum(len(mentions) for mentions, _ in documents) // _ANAPHORS_LEARNED_FROM + 1
        features, tables, keys, right = choose(_FEATURES), [], [], []
        for number, (mentions, chains) in enumerate(documents):
            for pairs in gather(mentions, every):
                tables.append(compute(features, pairs))
                keys.append(pairs.j.row + (number << 32))
                right.append(coreferent(pairs, chains))
        self.model.fit_choices(concatenate(tables), np.concatenate(keys), np.concatenate(right))
        return self

    def pairs(self, mentions: Mentions) -> Iterator[Pairs]:
        """Blocks of pairs, ordered by anaphor and then nearest first."""
        features = choose(list(self.model.encoding.categories))
        for pairs in gather(mentions):
            groups, scores = Groups(pairs.j.row), self.model.scores(compute(features, pairs))
            likely = groups.softmax(scores) >= _LEAST_PROBABILITY
            yield pairs.subset(likely & (groups.rank(scores) < KEPT))

    def get_state(self) -> dict[str, Any]:
        return self.model.get_state()

    def set_state(self, state: dict[str, Any]) -> Self:
        self.model.set_state(state)
        return self


def _far_by_key(mentions: Mentions) -> np.ndarray:
    keys = (mentions.head_lemma, mentions.core_string, mentions.participant)
    found = [earlier_with_same(key, 3) for key in keys]
    keys = (mentions.head_stem, mentions.given_name, mentions.place_stem)
    found += [earlier_with_same(key, 1) for key in keys]
    # The mentions between a "he" and the man may be many, and so may those since a speaker's name.
    gendered = np.where(mentions.is_pronoun, 0, mentions.gender)
    wanted = np.where(mentions.is_pronoun, mentions.gender, 0)
    speaker = np.where(mentions.person == 1, mentions.voice, "")
    found.append(latest_with(wanted, [gendered]))
    found.append(latest_with(speaker, [mentions.core_string, mentions.surname]))
    return np.column_stack(found)


def _alike(mentions: Mentions) -> np.ndarray:
    """For a name or a definite phrase, the closest in meaning of those before the nearest."""
    found = np.full((len(mentions), _SIMILAR), -1)
    vectors, full = mentions.once(phrase_vectors), np.flatnonzero(~mentions.is_pronoun)
    definite = (Determiner.DEFINITE, Determiner.DEMONSTRATIVE, Determiner.POSSESSIVE)
    seeking = mentions.is_name | np.isin(mentions.determiner, definite)
    for start in range(0, len(full), _SIMILAR_WITHIN):
        anaphors = full[start : start + _SIMILAR_WITHIN]
        anaphors = anaphors[seeking[anaphors]]
        offered = full[max(0, start - _SIMILAR_WITHIN) : start + _SIMILAR_WITHIN]
        similarity = (vectors[anaphors] @ vectors[offered].T).round(3)
        similarity[offered >= anaphors[:, None] - NEAREST] = -1
        for place in range(_SIMILAR):
            rows, best = np.arange(len(anaphors)), similarity.argmax(axis=1)
            found[anaphors, place] = np.where(similarity[rows, best] > 0.3, offered[best], -1)
            similarity[rows, best] = -1
    return found

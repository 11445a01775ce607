"""Candidate antecedents. Many are gathered, and a small model prunes them for the full ranker."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np

from corefkit.features.helpers import first_rows
from corefkit.features.pairs import (
    Pairs,
    blocks,
    by_short_name,
    earlier_with_same,
    latest_with,
    pairs_from,
)
from corefkit.features.registry import choose, compute
from corefkit.learners.columns import concatenate
from corefkit.learners.ranking import Groups, Ranking, joined_keys
from corefkit.mentions import Determiner, Mentions, Word
from corefkit.systems.ranking.annotation import Annotation
from corefkit.systems.ranking.parts import Part

_ANAPHORS_GIVEN_UP = 0.015
"""The share of true anaphors that may be lost by not searching from the unlikeliest mentions."""
_ANAPHORS_LEARNED_FROM = 12_000
_SIMILAR = 4
_SIMILAR_WITHIN = 250
_FAR = {
    "head_lemma": 4,
    "core_string": 2,
    "match_string": 1,
    "surname": 2,
    "bare_name": 1,
    "participant": 3,
    "head_stem": 1,
    "given_name": 1,
    "place_stem": 1,
}
"""Columns by which far candidates are found, each with how many of the latest it gives."""
_FEATURES = (
    "sentence_distance compatible_distance compatible repeats_between superseded lemma_match "
    "core_match new_words nickname stem_match nested i_kind j_kind j_word i_word "
    "i_role j_determiner i_in_chain j_in_chain j_anaphoric number_agreement gender_evidence "
    "semantic_class_agreement pronoun_fit same_voice j_recent_repeats same_participant "
    "speech_role alias abbreviation head_inclusion"
)


def gather(mentions: Mentions, seeking: np.ndarray, nearest: int) -> Iterator[Pairs]:
    """For each row in `seeking`: the nearest mentions, and far ones that are like it."""
    far = np.hstack([_far_by_key(mentions), _alike(mentions, seeking, nearest)])
    first = mentions.once(first_rows)
    steps = np.arange(1, nearest + 1)
    for block in blocks(mentions):
        anaphors = block[seeking[block]]
        reach = np.where(mentions.is_pronoun[anaphors], nearest, nearest // 2)
        near = np.where(steps <= reach[:, None], anaphors[:, None] - steps, -1)
        found = np.hstack([near, far[anaphors]])
        yield pairs_from(mentions, anaphors, np.where(found < first[anaphors, None], -1, found))


class Shortlist(Part):
    stored: ClassVar[tuple[str, ...]] = (
        "model",
        "least_score",
        "nearest",
        "kept",
        "least_probability",
    )

    nearest = 24
    """How many of the nearest mentions are gathered for a pronoun. Other mentions get half."""
    kept = 10
    least_probability = 0.002

    def __init__(self, seed: int = 0) -> None:
        self.model = Ranking(seed, 36, learning_rate=0.3, num_leaves=20, max_delta_step=2.5)

    def fit(self, documents: Sequence[Annotation]) -> Self:
        of_anaphors = [
            one.mentions.anaphor_score[earlier_with_same(one.chains + 1, 1)[:, 0] >= 0]
            for one in documents
            if not one.partial
        ]
        # Half of all mentions, such as "a boat", score too low to be worth a search.
        scores = np.concatenate(of_anaphors)
        self.least_score = (
            float(np.quantile(scores, _ANAPHORS_GIVEN_UP)) if len(scores) > 1000 else -99.0
        )
        every = len(scores) // _ANAPHORS_LEARNED_FROM + 1
        features, tables, keys, labels = choose(_FEATURES), [], [], []
        for one in documents:
            sampled = one.anaphors & (one.mentions.position % every == 0)
            for pairs in gather(one.mentions, self._seeking(one.mentions) & sampled, self.nearest):
                corefer, is_known = one.labels(pairs)
                tables.append(compute(features, pairs.subset(is_known)))
                keys.append(pairs.j.row[is_known])
                labels.append(corefer[is_known])
        self.model.fit_choices(concatenate(tables), joined_keys(keys), np.concatenate(labels))
        return self

    def pairs(self, mentions: Mentions, wanted: np.ndarray | bool = True) -> Iterator[Pairs]:
        """Blocks of pairs, ordered by anaphor and then nearest first."""
        features = choose(list(self.model.encoding.categories))
        for pairs in gather(mentions, self._seeking(mentions) & wanted, self.nearest):
            groups, scores = Groups(pairs.j.row), self.model.scores(compute(features, pairs))
            likely = groups.softmax(scores) >= self.least_probability
            yield pairs.subset(likely & (groups.rank(scores) < self.kept))

    def _seeking(self, mentions: Mentions) -> np.ndarray:
        given = mentions.tokens.given_mentions is not None
        return (mentions.anaphor_score >= self.least_score) | mentions.is_name | given


def _far_by_key(mentions: Mentions) -> np.ndarray:
    found = [earlier_with_same(getattr(mentions, key), count) for key, count in _FAR.items()]
    found += by_short_name(mentions)
    # The mentions between a "he" and the man may be many, and so may those since a speaker's name.
    gendered = np.where(mentions.is_pronoun, 0, mentions.gender)
    wanted = np.where(mentions.is_pronoun, mentions.gender, 0)
    speaker = np.where(mentions.pronoun == Word.I, mentions.voice, "")
    found.append(latest_with(wanted, [gendered]))
    found.append(latest_with(speaker, [mentions.named_voice]))
    found.append(latest_with(mentions.named_voice, [speaker]))
    found.append(latest_with(mentions.head_word, [mentions.initials]))
    return np.column_stack(found)


def _stretches(mentions: Mentions, nearest: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of a text's names and nominals, each with those in which its like are sought."""
    first = mentions.once(first_rows)
    for text in np.unique(first[mentions.position - first > nearest]):
        full = np.flatnonzero(~mentions.is_pronoun & (first == text))
        for start in range(0, len(full), _SIMILAR_WITHIN):
            end = start + _SIMILAR_WITHIN
            yield full[start:end], full[max(0, start - _SIMILAR_WITHIN) : end]


def _alike(mentions: Mentions, seeking: np.ndarray, nearest: int) -> np.ndarray:
    """For a name or a definite phrase, the closest in meaning of those before the nearest."""
    found = np.full((len(mentions), _SIMILAR), -1)
    vectors = mentions.phrase_vector
    definite = (Determiner.DEFINITE, Determiner.DEMONSTRATIVE, Determiner.POSSESSIVE)
    seeking = seeking & (mentions.is_name | np.isin(mentions.determiner, definite))
    for anaphors, offered in _stretches(mentions, nearest // 2):
        anaphors = anaphors[seeking[anaphors]]
        similarity = (vectors[anaphors] @ vectors[offered].T).round(3)
        similarity[offered >= anaphors[:, None] - nearest // 2] = -1
        for place in range(_SIMILAR):
            rows, best = np.arange(len(anaphors)), similarity.argmax(axis=1)
            found[anaphors, place] = np.where(similarity[rows, best] > 0.3, offered[best], -1)
            similarity[rows, best] = -1
    return found

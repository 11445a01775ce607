"""Coreference as clustering (Cardie and Wagstaff 1999): a fixed distance and a radius."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corefkit.english.phrases import Cluster, Partition, phrases_of
from corefkit.features.helpers import all_found_in, clash, found_in
from corefkit.features.pairs import Pairs, candidate_pairs
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Determiner, Form, Mentions
from corefkit.mentions.arcs import Arc
from corefkit.systems.classical.base import RuleSystem
from corefkit.systems.explanation import Evidence, Explanation

_FARTHEST = 50
"""The paper divides position by the text's length, which would make a book's pages all near."""
_CLASHING = ("person", "number", "gender", "animacy", "semantic_class")


@dataclass(eq=False, repr=False)
class Clustering(RuleSystem):
    """Merges the clusters of mentions closer than `radius`, unless any two members clash."""

    name = "clustering"

    radius: float = 1.5

    def links(self, mentions: Mentions) -> list[Arc]:
        phrases = mentions.once(phrases_of)
        names = [frozenset(filter(None, parts)) for parts in mentions.name_parts.tolist()]
        traits = {name: getattr(mentions, name)[:, None].tolist() for name in _CLASHING}
        clusters = Partition(phrases, **traits, names=([name] for name in names))
        for i, j, distance in self._within_radius(mentions):
            first, second = clusters[phrases[i]], clusters[phrases[j]]
            if first is not second and _compatible(first, second):
                reason = f"their distance, {distance:.2f}, is within the radius of {self.radius:g}"
                clusters.link(phrases[j], phrases[i], reason)
        return clusters.links

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        if not pairs:
            return []
        terms = distance_terms(Pairs(resolution.mentions, *np.array(pairs).T), self.radius)
        distances, explained = total(terms), []
        for at, explanation in enumerate(super().explain(resolution, pairs)):
            if explanation.linked:
                reason = explanation.reason
            elif distances[at] >= self.radius:
                reason = f"their distance, {distances[at]:.2f}, is not within the radius"
            else:
                reason = "they are near, but their clusters were one already or clashed"
            shown = [(name, round(float(term[at]), 2)) for name, term in terms.items() if term[at]]
            evidence = [Evidence(name, value, None) for name, value in shown]
            evidence.sort(key=lambda item: -abs(item.value))
            explained.append(replace(explanation, reason=reason, evidence=evidence))
        return explained

    def _within_radius(self, mentions: Mentions) -> list[tuple[int, int, float]]:
        """From the end of the text backwards, and for each mention from its nearest candidate."""
        found: list[tuple[int, int, float]] = []
        for pairs in candidate_pairs(mentions):
            distances = total(distance_terms(pairs, self.radius))
            near = distances < self.radius
            columns = (pairs.i.row, pairs.j.row, distances)
            found += zip(*(column[near].tolist() for column in columns), strict=True)
        return sorted(found, key=lambda pair: (-pair[1], -pair[0]))


def distance_terms(pairs: Pairs, radius: float) -> dict[str, np.ndarray]:
    """Each weighted incompatibility of the paper, one value a pair."""
    i, j = pairs.i, pairs.j
    longer = np.maximum(np.count_nonzero(i.content_words, 1), np.count_nonzero(j.content_words, 1))
    shared = found_in(j.content_words, i.content_words).sum(axis=1)
    # "He" can stand for any words. "I" and "this" match only themselves.
    stands_for_any = j.is_pronoun & (j.person == 3) & (j.form != Form.DEMONSTRATIVE)
    same_head = i.head_lemma == j.head_lemma
    differing = np.where(longer > 0, 1 - shared / np.maximum(longer, 1), ~same_head)
    in_apposition = (j.apposed_to == i.head) & (j.start >= i.end)
    subsumed = same_head & ~j.is_pronoun & all_found_in(j.content_words, i.content_words)
    indefinite = (j.determiner == Determiner.INDEFINITE) & ~in_apposition
    names_differ = i.is_name & j.is_name & ~found_in(j.name_parts, i.name_parts).any(axis=1)
    return {
        "words": 10.0 * np.where(stands_for_any, 0, differing),
        "head": 1.0 * ~same_head,
        "position": 5.0 * np.minimum((j.row - i.row) / _FARTHEST, 1),
        "pronoun": radius * (i.is_pronoun & ~j.is_pronoun),
        "article": radius * indefinite,
        "substring": np.where(subsumed & ~indefinite, -np.inf, 0),
        "apposition": np.where(in_apposition, -np.inf, 0),
        "nested": np.where(j.start < i.end, np.inf, 0),
        "name": np.where(names_differ, np.inf, 0),
        **{
            name: np.where(clash(getattr(i, name), getattr(j, name)), np.inf, 0)
            for name in _CLASHING
        },
    }


def total(terms: dict[str, np.ndarray]) -> np.ndarray:
    """The sum, in which a clash outweighs a sure sign of coreference."""
    stacked = np.array(list(terms.values()))
    stacked[:, (stacked == np.inf).any(axis=0)] = np.inf
    return stacked.sum(axis=0)


def _compatible(first: Cluster, second: Cluster) -> bool:
    """No two members clash. A cluster never holds two values of an attribute, so sets suffice."""
    return first.agrees(second, *_CLASHING) and all(
        mine & theirs for mine in first.traits["names"] for theirs in second.traits["names"]
    )

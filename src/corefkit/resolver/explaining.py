"""Explaining a result's links, each with the candidate that came second."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from corefkit.learners.ranking import Groups
from corefkit.linking.resolution import Resolution
from corefkit.resolver.result import Link, bare_explanation
from corefkit.rewriting.confidence import pair_probabilities
from corefkit.systems import Explanation, System

Pair = tuple[int, int]


def explain(system: System, resolution: Resolution, links: Sequence[Link]) -> list[Explanation]:
    row_of = resolution.mentions.row_of_span
    bare = [bare_explanation(link) for link in links]
    pairs = [(row_of.get(one.antecedent, -1), row_of.get(one.anaphor, -1)) for one in bare]
    scores = {
        pair: link.probability for pair, link in zip(pairs, links, strict=True) if min(pair) >= 0
    }
    rival_of, full = _rivals(resolution), {}
    for chosen, seen in _by_scorer(resolution, scores):
        rivals = [(rival_of[j], j) for _, j in chosen if j in rival_of]
        found = system.explain(seen, chosen + rivals)
        runner_up = {j: why for (_, j), why in zip(rivals, found[len(chosen) :], strict=True)}
        for pair, why in zip(chosen, found, strict=False):
            full[pair] = replace(why, runner_up=runner_up.get(pair[1]))
    return [full.get(pair, one) for pair, one in zip(pairs, bare, strict=True)]


def _by_scorer(
    resolution: Resolution, scores: dict[Pair, float]
) -> Iterator[tuple[list[Pair], Resolution]]:
    """The links that the pair ranker chose, and the others, each with the resolution to ask.

    A link and its rival must be scored by the same model. The cluster scorer takes any pair in two
    clusters, as a rival is, so for the pair ranker's links the clusters are hidden.
    """
    mentions = resolution.mentions
    own = pair_probabilities(resolution, list(scores))
    is_ranked = np.isclose(own, list(scores.values())).tolist()
    if ranked := [pair for pair, same in zip(scores, is_ranked, strict=True) if same]:
        unclustered = mentions.with_columns(cluster=np.zeros(len(mentions), dtype=np.int32))
        yield ranked, replace(resolution, mentions=unclustered)
    if others := [pair for pair, same in zip(scores, is_ranked, strict=True) if not same]:
        yield others, resolution


def _rivals(resolution: Resolution) -> dict[int, int]:
    """Each mention's best candidate outside its chain."""
    if resolution.candidates is None:
        return {}
    row_of, chain = resolution.mentions.row_of_span, np.full(len(resolution.mentions), -1)
    for number, spans in enumerate(resolution.chains):
        chain[[row_of[span] for span in spans]] = number
    antecedents, anaphors, scores = resolution.candidates
    apart = np.flatnonzero(chain[antecedents] != chain[anaphors])
    best = apart[Groups(anaphors[apart]).best(scores[apart])]
    return dict(zip(anaphors[best].tolist(), antecedents[best].tolist(), strict=True))

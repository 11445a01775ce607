"""Explaining a result's links, each with the candidate that came second."""

from collections.abc import Sequence
from dataclasses import replace

from corefkit.linking.resolution import Resolution
from corefkit.resolver.result import Link, bare_explanation
from corefkit.systems import Explanation, System


def explain(system: System, resolution: Resolution, links: Sequence[Link]) -> list[Explanation]:
    row_of = resolution.mentions.row_of_span
    bare = [bare_explanation(link) for link in links]
    pairs = [(row_of.get(one.antecedent, -1), row_of.get(one.anaphor, -1)) for one in bare]
    chosen, rival_of = [pair for pair in pairs if min(pair) >= 0], resolution.rivals()
    rivals = [(rival_of[j], j) for _, j in chosen if j in rival_of]
    found = system.explain(resolution, chosen + rivals) if chosen else []
    runner_up = {j: why for (_, j), why in zip(rivals, found[len(chosen) :], strict=True)}
    full = {
        pair: replace(why, runner_up=runner_up.get(pair[1]))
        for pair, why in zip(chosen, found, strict=False)
    }
    return [full.get(pair, one) for pair, one in zip(pairs, bare, strict=True)]

"""What the systems share whose network reads the words alone, with no features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import expit

from corefkit.linking.candidates import Candidates
from corefkit.linking.linkers import BestFirst
from corefkit.linking.resolution import Resolution, Unparsed
from corefkit.systems.base import System, TrainedSystem
from corefkit.systems.explanation import Evidence, Explanation, with_score


class Featureless(TrainedSystem):
    """A link's evidence is its candidates' columns, and the rest of its score is the pair's own."""

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        plain, candidates = super().explain(resolution, pairs), resolution.candidates
        if candidates is None or not pairs:
            return plain
        rows = candidates.rows_of(*np.array(pairs).T).tolist()
        return [self._with_scores(one, candidates, at) for one, at in zip(plain, rows, strict=True)]

    def feature_code(self) -> None:
        return None

    def parts(self) -> dict[str, str]:
        return {}

    def with_parts(self, parts: Sequence[str]) -> Self:
        return System.with_parts(self, parts)

    def _with_scores(self, plain: Explanation, candidates: Candidates, row: int) -> Explanation:
        if row < 0:
            return with_score(plain, None, 0, excluded="it was not among the span's candidates")
        total = float(candidates.scores[row])
        shares = {name: float(values[row]) for name, values in candidates.columns.items()}
        shares["pair"] = total - sum(shares.values())
        evidence = [Evidence(name, round(share, 3), share) for name, share in shares.items()]
        evidence.sort(key=lambda item: -abs(item.contribution or 0))
        explanation = with_score(plain, float(expit(total)), self.link_threshold)
        return replace(explanation, evidence=evidence, baseline=0.0)


def linked_at(found: Unparsed, threshold: float) -> Unparsed:
    return replace(found, links=BestFirst().link(found.candidates, threshold))

"""How many pronouns, names and nominals a system resolves."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from corefkit.document import Document
from corefkit.evaluation.error_analysis import review
from corefkit.evaluation.responses import Entrant
from corefkit.evaluation.verdicts import TYPES, Verdict
from corefkit.formats.reading import documents_of
from corefkit.scoring.scores import Scores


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

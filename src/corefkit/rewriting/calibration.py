"""Fitting the probabilities of edits, and their default threshold, to annotated documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corefkit.document import Document, Span
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.reading.prose import Prose
from corefkit.rewriting.naming import Naming
from corefkit.rewriting.probabilities import Calibration, Inputs, choose
from corefkit.rewriting.rewriter import Rewriter

if TYPE_CHECKING:
    from corefkit.systems import System

__all__ = ["calibrate"]

_FEWEST_OF_EACH = 50
_PENALTY = 10
"""Stronger than the usual 1, at which a few hundred edits give weights that fit no other genre."""


class Example(NamedTuple):
    """A mention that could be replaced, with each naming's inputs and whether it is right."""

    kind: str
    inputs: Sequence[Inputs]
    correct: Sequence[bool]


def calibrate(
    system: "System", documents: Iterable[Document], precision: float | None = None
) -> Calibration | None:
    """A value for `system.calibration_`, from annotated documents that it was not trained on.

    With `precision`, a share from 0 to 1, it holds the default threshold that gives it. None if
    there are fewer than 50 right or 50 wrong names, which are too few to improve on the default.
    """
    judged = [one for pair in resolve_as_text(system, documents) for one in examples(*pair)]
    return fit(judged, precision)


def resolve_as_text(
    system: "System", keys: Iterable[Document]
) -> Iterator[tuple[Document, Resolution]]:
    """Each document, resolved with no genre, and with only the speakers that its own text shows."""
    plain = [replace(key, genre=None, speakers=key.speakers if key.text else None) for key in keys]
    return zip(plain, system.resolutions(plain), strict=True)


def examples(key: Document, resolution: Resolution) -> Iterator[Example]:
    """In a partly annotated document, only the mentions in its chains are judged."""
    mentions = resolution.mentions
    chain_at = {mentions.tokens.head_of(*span): chain for chain in key.chains for span in chain}
    rewriter = Rewriter(Prose.verbatim(key.without_chains()).with_text(), resolution)
    for target in rewriter.targets:
        chain = chain_at.get(mentions.heads[target.row], [])
        is_judged = target.inputs and (chain or not key.partial)
        if is_judged and rewriter.site(target, 0, [1.0]):
            correct = [_is_right(mentions, naming, chain) for naming in target.namings]
            yield Example(target.kind, target.inputs, correct)


def fit(judged: Sequence[Example], precision: float | None = None) -> Calibration | None:
    from sklearn.linear_model import LogisticRegression

    labels = np.array([is_right for one in judged for is_right in one.correct])
    if min(labels.sum(), len(labels) - labels.sum()) < _FEWEST_OF_EACH:
        return None
    inputs = np.array([inputs for one in judged for inputs in one.inputs], dtype=float)
    model = LogisticRegression(C=1 / _PENALTY, fit_intercept=False, max_iter=1000).fit(
        inputs, labels
    )
    weights = dict(zip(Inputs._fields, model.coef_[0].round(3).tolist(), strict=True))
    if precision is not None:
        weights["threshold"] = threshold_for(precision, *outcomes(judged, weights))
    return weights


def outcomes(judged: Iterable[Example], calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """For each pronoun that `edits(threshold=0)` replaces: the probability, and if it is right."""
    chosen = [(one, *choose(one.inputs, calibration)) for one in judged if one.kind == "pronouns"]
    chances = np.array([chances[best] for _, best, chances in chosen])
    return chances, np.array([one.correct[best] for one, best, _ in chosen], dtype=bool)


def threshold_for(precision: float, chances: np.ndarray, right: np.ndarray) -> float:
    """The lowest hundredth at which the edits have this precision, or else their best one."""
    made = chances >= np.arange(100)[:, None] / 100
    shares = (made & right).sum(axis=1) / np.maximum(made.sum(axis=1), 1)
    return int(np.argmax(shares >= min(precision, shares.max()))) / 100


def _is_right(mentions: Mentions, naming: Naming, chain: Sequence[Span]) -> bool:
    """The naming's source has the head of a mention of the gold chain, or the same words."""
    tokens = mentions.tokens

    def up_to_head(start: int, head: int) -> list[str]:
        return tokens.lower[start + (tokens.tags[start] in ("DT", "PRP$")) : head + 1]

    if not naming.phrases:  # A speaker's label is right for whoever says "I" under it.
        return mentions.spans[naming.rows[0]] in chain
    source = naming.phrases[0]
    found, own = mentions.found[source.row], up_to_head(source.start, source.head)
    for start, end in chain:
        head = tokens.head_of(start, end)
        has_head = found.start <= head < found.end and start <= found.head < end
        # "Ada and Bo" has the head of "Ada", and is another entity.
        is_coordination = head < (tokens.child(head, "conj") or head) < end
        is_same_number = is_coordination == mentions.is_coordination[source.row]
        if is_same_number and (has_head or own == up_to_head(start, head)):
            return True
    return False

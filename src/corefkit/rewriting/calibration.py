"""Fitting the probabilities of edits to annotated documents."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corefkit.document import Document, Span
from corefkit.english.lexicon import PRONOUNS
from corefkit.linking.resolution import Resolution
from corefkit.reading.prose import Prose
from corefkit.rewriting.confidence import Calibration, Inputs, default_calibration
from corefkit.rewriting.rewriter import Rewriter
from corefkit.syntax.tokens import Tokens

if TYPE_CHECKING:
    from corefkit.systems import System

_FEWEST_OF_EACH = 50


class Example(NamedTuple):
    """A candidate edit, judged against gold chains."""

    head: str
    """The head word of what is replaced, in lower case."""
    inputs: Inputs
    probability: float
    correct: bool


def calibrate(system: "System", dev: Iterable[Document]) -> Calibration | None:
    """Weights for `system.calibration_`, from annotated documents that it was not trained on.

    None if they give fewer than 50 right or 50 wrong edits, which are too few to improve on the
    default.
    """
    return fit([one for pair in resolve_as_text(system, dev) for one in examples(*pair)])


def resolve_as_text(
    system: "System", keys: Iterable[Document]
) -> Iterator[tuple[Document, Resolution]]:
    """Each wholly annotated document, resolved without the genre and speakers that text lacks."""
    plain = [replace(key, genre=None, speakers=None) for key in keys if not key.partial]
    return zip(plain, system.resolutions(plain), strict=True)


def fit(judged: list[Example]) -> Calibration | None:
    from sklearn.linear_model import LogisticRegression

    labels = np.array([one.correct for one in judged])
    if min(labels.sum(), len(labels) - labels.sum()) < _FEWEST_OF_EACH:
        return None
    inputs = np.array([one.inputs for one in judged], dtype=float)
    model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(inputs, labels)
    return dict(zip(Inputs._fields, model.coef_[0].round(3).tolist(), strict=True))


def examples(
    key: Document, resolution: Resolution, calibration: Calibration | None = None
) -> Iterator[Example]:
    """An edit is right if its name's head word names some mention of the gold chain."""
    mentions, tokens = resolution.mentions, resolution.mentions.tokens
    names_at = gold_names(key, tokens)
    prose = Prose.verbatim(key.without_chains()).with_text()
    rewriter = Rewriter(prose, resolution, calibration or default_calibration(resolution))
    for row, choice in rewriter.choices.items():
        if choice.naming.phrases and rewriter.site(row, choice):
            word, name = mentions.heads[row], tokens.lower[choice.naming.phrases[0].head]
            correct = name in names_at.get(word, ())
            yield Example(tokens.lower[word], choice.inputs, choice.probability, correct)


def gold_names(key: Document, tokens: Tokens) -> dict[int, set[str]]:
    """For the head of each gold mention, the head words and proper words of its chain."""

    def naming_words(span: Span) -> Iterator[str]:
        head = tokens.head_of(*span)
        if tokens.lower[head] not in PRONOUNS:
            yield tokens.lower[head]
        for word in tokens.children[head]:
            if tokens.deps[word] == "compound" and tokens.tags[word] == "NNP" == tokens.tags[head]:
                yield tokens.lower[word]

    names_at: dict[int, set[str]] = {}
    for chain in key.chains:
        names = {word for span in chain for word in naming_words(span)}
        names_at |= {tokens.head_of(*span): names for span in chain}
    return names_at

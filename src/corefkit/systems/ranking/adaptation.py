"""Adapting a trained ranking model to a new domain, from a few annotated documents."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

from corefkit.corpora import untrainable
from corefkit.document import Chains, Document
from corefkit.errors import CorefkitError, warn
from corefkit.learners.folds import splits
from corefkit.mentions.gold import marks_singletons
from corefkit.progress import log
from corefkit.scoring.scores import conll_f1
from corefkit.systems.base import System, document_digest, hold_out
from corefkit.systems.ranking.mentions.finder import Annotated
from corefkit.systems.ranking.system import RankingSystem, tag_for, tags_of

_FOLDS = 3


def adapt(
    base: System,
    documents: Iterable[Document],
    dev: Iterable[Document] = (),
    *,
    seed: int = 0,
    epochs: int = 2,
) -> System:
    """A copy of a ranking model, with more trees that have learned from these documents.

    A word ranker, such as `accurate` has, first goes on learning for `epochs`. Each step is kept
    only if it raises CoNLL F1 in cross-validation on the documents. `dev` chooses nothing: both
    models' scores on it are reported. But a `word-ranker`, which has no trees, is judged on `dev`.
    """
    train, dev = list(documents), list(dev)
    if hasattr(base, "continued"):
        return _continued(base, *((train, dev) if dev else hold_out(train, seed)), epochs, seed)
    if not isinstance(base, RankingSystem):
        raise CorefkitError(
            f"A {base.name} model cannot be adapted. Start from a bundled model, or from a "
            "ranker, entity, tuned, hybrid or word-ranker model."
        )
    if cause := untrainable(train):
        raise CorefkitError(f"The training data cannot be used: {cause}")
    if len(train) < 2 or len(schemes := tags_of(train)) > 1:
        raise CorefkitError("Adapting takes two documents or more, all of one corpus.")
    base.require_trained()
    base.check_language(train)
    base = copy(base).set_params(scheme=base.scheme or _starting_scheme(base, train))
    log.info("Starting from the model's %s conventions", base.scheme)

    # The new trees apply under any tag, so the base's other schemes are no longer offered.
    system = deepcopy(base).set_params(scheme=None)
    system.schemes_ = dict.fromkeys(schemes, tag_for(base.schemes_, base.scheme, None))
    system.pipeline_ = system.pipeline
    annotated = [(base.as_trained(tokens), one) for tokens, one in system.annotated(train)]
    tuned = _with_tuned_network(system, annotated, epochs, seed)
    system, annotated = tuned or (system, annotated)
    if _more_trees_help(system, annotated, seed):
        system.pipeline_.adapt(annotated, seed)
    elif not tuned:
        log.warning(
            "Adapting did not reliably raise CoNLL F1 in cross-validation on these %d documents, "
            "so the model predicts as its base does under the %s conventions. More may help.",
            len(train),
            base.scheme,
        )
    system.trained_on_ = sorted({*base.trained_on_, *map(document_digest, train)})
    system.provenance_ = system.provenance(train, [])
    system.provenance_["symbol_vectors"] = base.provenance_.get("symbol_vectors", False)
    system.provenance_["corpus"]["adapted_from"] = base.provenance_["corpus"]["sha256"]
    if dev:
        before, after = _score(base, dev), _score(system, dev)
        log.info("CoNLL F1 on dev: %.1f before, %.1f after", before, after)
        if after < before:
            warn("The adapted model scores less on dev than its base. Annotate more documents.")
    return system


def _continued(
    base: Any, train: list[Document], dev: list[Document], epochs: int, seed: int
) -> System:
    base.prepare()  # This refuses an encoder whose weights are no longer the same.
    system = copy(base).set_params(epochs=epochs, seed=seed).continued(train, dev)
    before, after = _score(base, dev), _score(system, dev)
    log.info("CoNLL F1 on dev: %.1f before, %.1f after", before, after)
    if after < before:
        warn("Adapting lowered CoNLL F1 on dev, so the model stays as it was. Annotate more.")
        return copy(base)
    system.trained_on_ = sorted({*base.trained_on_, *system.trained_on_})
    system.provenance_["corpus"]["adapted_from"] = base.provenance_["corpus"]["sha256"]
    return system


def _starting_scheme(base: RankingSystem, train: list[Document]) -> str:
    """The main conventions, unless singletons show that the data has others, and those score more.

    A score alone would not do: on a few documents, the wrong conventions often win by chance.
    """
    main, *others = base.schemes_
    marking, wanted = base.pipeline.finder.singleton_corpora, marks_singletons(train)
    fitting = [name for name in others if (base.schemes_[name] in marking) == wanted]
    if (base.schemes_[main] in marking) == wanted or not fitting:
        return main
    return max([main, *fitting], key=lambda name: _score(copy(base).set_params(scheme=name), train))


def _with_tuned_network(
    base: RankingSystem, annotated: list[Annotated], epochs: int, seed: int
) -> tuple[RankingSystem, list[Annotated]] | None:
    """If that helps: the new system, and each document as a network that has not seen it does."""
    if not epochs or not base.can_tune():
        return None
    unseen = list(annotated)

    def trial(kept: list[int], held: list[int]) -> list[Chains]:
        system = base.tuned([annotated[at] for at in kept], epochs, seed)
        for at in held:
            unseen[at] = system.tagged(annotated[at][0], None), annotated[at][1]
        return [base.pipeline.run(unseen[at][0], base.link_threshold).chains for at in held]

    if _helps(base, annotated, trial, "Tuning the word ranker"):
        return base.tuned(annotated, epochs, seed), unseen
    return None


def _more_trees_help(base: RankingSystem, annotated: list[Annotated], seed: int) -> bool:
    def trial(kept: list[int], held: list[int]) -> list[Chains]:
        pipeline = deepcopy(base.pipeline)
        pipeline.adapt([annotated[at] for at in kept], seed)
        return [pipeline.run(annotated[at][0], base.link_threshold).chains for at in held]

    return _helps(base, annotated, trial, "Adding trees")


def _helps(
    base: RankingSystem,
    annotated: list[Annotated],
    trial: Callable[[list[int], list[int]], list[Chains]],
    step: str,
) -> bool:
    """Whether a trial beats the base on documents that it has not learned from, losing no fold.

    Each stage learns by its own loss, which can fall while the chains get worse. And a gain over
    all the folds would not do alone: a useless step shows one half the time.
    """
    documents: list[Document] = []
    before: list[Chains] = []
    after: list[Chains] = []
    for kept, held in splits(len(annotated), _FOLDS):
        documents += [annotated[at][1] for at in held]
        before += [base.pipeline.run(annotated[at][0], base.link_threshold).chains for at in held]
        after += trial(kept, held)
        fold = slice(-len(held), None)
        if _f1(documents[fold], after[fold]) < _f1(documents[fold], before[fold]):
            log.info("%s lowers CoNLL F1 in a fold, and is left out", step)
            return False
    old, new = _f1(documents, before), _f1(documents, after)
    log.info("%s: CoNLL F1 in cross-validation: %.1f before, %.1f after", step, old, new)
    return new > old


def _score(system: System, documents: list[Document]) -> float:
    predicted = system.predict([replace(one, corpus=None) for one in documents])
    return _f1(documents, [one.chains for one in predicted])


def _f1(documents: Sequence[Document], found: Sequence[Chains]) -> float:
    """CoNLL F1, in which singletons count only if the annotation has them."""
    singletons = "keep" if marks_singletons(documents) else "drop"
    return conll_f1([one.chains for one in documents], found, singletons)

"""The contract that every system keeps."""

import hashlib
import json
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

from corefkit.corpora import untrainable
from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError, warn
from corefkit.features.extraction import check_language
from corefkit.features.probe import probe, source_digest
from corefkit.features.registry import choose
from corefkit.formats.reading import documents_of
from corefkit.linking.resolution import Resolution, Unparsed
from corefkit.parallel import map_documents
from corefkit.progress import log
from corefkit.rewriting.calibration import calibrate
from corefkit.scoring.scores import conll_f1
from corefkit.syntax.analysis import analyse, parser_language
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import NO_PIPELINE, WordVectors, default_vectors
from corefkit.systems.catalogue import check_settings
from corefkit.systems.estimator import Estimator
from corefkit.systems.explanation import Explanation

if TYPE_CHECKING:
    from spacy.language import Language

State = dict[str, Any]
"""What a system has learned: nested dictionaries of JSON values, arrays and bytes."""


class System(Estimator, ABC):
    """A resolver as a scikit-learn estimator: settings in the constructor, learning in `fit`.

    A subclass gives `name` and `resolve`. Every constructor takes `gold_mentions` and `syntax`.
    """

    name: ClassVar[str]
    training_settings: ClassVar[frozenset[str]] = frozenset()
    """Those that only `fit` reads. Changing one does nothing to a trained model."""
    gold_mentions: bool
    syntax: str
    language: str = "en"
    """The code of the language that it resolves. It is stored with the model."""
    calibration_: dict[str, Any] | None = None
    """How its scores become the probabilities of edits. It is stored with the model."""

    @abstractmethod
    def resolve(self, tokens: Tokens) -> Resolution:
        """Link the mentions of one analysed document."""

    def resolve_all(self, batch: Iterable[Tokens]) -> Iterator[Resolution]:
        """`resolve` for each document. A system may be quicker on many, with the same results."""
        return map(self.resolve, batch)

    @property
    def needs_parse(self) -> bool:
        """If not, `resolve_unparsed` finds the chains, and the parse waits until it is wanted."""
        return True

    def resolve_unparsed(self, document: Document, given: list[Span] | None = None) -> Unparsed:
        """Link a document that has sentences. `given` are the only mentions, if they are known."""
        raise TypeError(f"{type(self).__name__} needs a parse")

    def fit(
        self, documents: Iterable[Document], y: None = None, dev: Iterable[Document] | None = None
    ) -> Self:
        """Learn from annotated documents. A system of rules has nothing to learn."""
        return self

    def prepare(self) -> None:
        """Fetch and open whatever else it needs, which would otherwise wait for the first text."""

    def check_settings(self) -> None:
        """Refuse a setting that is out of range. A user's own system may use the names freely."""
        if type(self).__module__.startswith("corefkit."):
            check_settings(self.get_params(deep=False), self.language)

    def check_language(self, documents: Sequence[Document]) -> None:
        """Refuse a corpus in a language that it cannot resolve."""
        check_language(documents, self.language)

    def tokenizer(self, syntax: str) -> "Language":
        """The spaCy pipeline that cuts raw text into words for it."""
        return load_pipeline(parser_language(self.language, syntax))

    def analyse(self, documents: Sequence[Document]) -> list[Tokens]:
        self.check_settings()
        return analyse(
            documents, gold_mentions=self.gold_mentions, syntax=self.syntax, language=self.language
        )

    def predict(self, documents: Iterable[Document]) -> list[Document]:
        """The documents, with predicted chains in place of their own."""
        documents = list(documents_of(documents, "resolve"))
        self.check_language(documents)
        predicted = map_documents(self._predict_chains, documents, "Resolving")
        return [old.with_chains(new) for old, new in zip(documents, predicted, strict=True)]

    def resolutions(self, documents: Iterable[Document]) -> Iterator[Resolution]:
        """Each document's mention table and links, for explanations and error reports."""
        for document in documents:
            yield self.resolve(self.analyse([document])[0])

    def score(self, documents: Iterable[Document], y: None = None) -> float:
        """CoNLL F1 from 0 to 100, with singletons kept as in the reference scorer."""
        documents = list(documents_of(documents, "score"))
        predicted = self.predict(documents)
        return conll_f1([key.chains for key in documents], [found.chains for found in predicted])

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        """Explain pairs of (antecedent row, anaphor row), whether they were linked or not."""
        links = {(link.antecedent, link.anaphor): link for link in resolution.links}
        mentions = resolution.mentions
        return [
            Explanation(
                antecedent=mentions.spans[i],
                anaphor=mentions.spans[j],
                antecedent_text=mentions.text[i],
                anaphor_text=mentions.text[j],
                linked=(i, j) in links,
                score=links[i, j].score if (i, j) in links else None,
                reason=links[i, j].reason if (i, j) in links else "no rule chose this pair",
            )
            for i, j in pairs
        ]

    def describe(self) -> str:
        """The weights, the tree or the rules, as text."""
        return repr(self)

    def inputs(self) -> dict[str, str]:
        """Where its mentions and its syntax come from."""
        return {"mentions": "gold" if self.gold_mentions else "predicted", "syntax": self.syntax}

    def prediction_settings(self) -> dict[str, Any]:
        """What shapes its predictions, besides what it has learned."""
        settings = self.get_params(deep=False)
        shown = {name: settings[name] for name in settings if name not in self.training_settings}
        return {"system": self.name, "language": self.language} | shown

    def parts(self) -> dict[str, str]:
        """What an ablation may leave out, each with its group."""
        return {}

    def with_parts(self, parts: Sequence[str]) -> Self:
        """An unfitted copy that has only these parts."""
        from sklearn.base import clone

        return clone(self)

    def study(self, train: list[Document], dev: list[Document], test: list[Document]) -> "Study":
        """Do the work that variants of this system share, to run each of them on `test`."""
        return Study(train, dev, test)

    def save(self, folder: str | PathLike[str]) -> None:
        from corefkit.systems.store import save

        save(self, folder)

    def feature_code(self) -> str | None:
        """A digest of its features' source, which tells when one has been edited."""
        return None

    def get_state(self) -> State:
        return {}

    def set_state(self, state: State) -> None:
        """Take back what `get_state` gave."""

    def _predict_chains(self, documents: list[Document]) -> list[Chains]:
        return [one.chains for one in self.resolve_all(self.analyse(documents))]


class TrainedSystem(System):
    """A system that learns from features. A subclass gives `fit_split` as well."""

    training_settings = frozenset(["features", "seed"])
    tells_corpora_apart: ClassVar[bool] = False
    calibrates: ClassVar[bool] = False
    """Whether `fit` also turns its scores into the probabilities of edits, if it is given dev."""
    features: Any
    seed: int
    threshold: float | None
    threshold_: float
    provenance_: dict[str, Any]
    probe_: dict[str, Any] | None = None
    """What its features computed when it was trained, by which a later edit is noticed."""
    trained_on_: Sequence[str] = ()
    """The `document_digest` of each training document."""

    def fit(
        self, documents: Iterable[Document], y: None = None, dev: Iterable[Document] | None = None
    ) -> Self:
        """Learn from `documents`, choosing settings on `dev` or else on a fifth held out."""
        self.check_settings()
        documents = list(documents_of(documents, "train on"))
        dev = None if dev is None else list(documents_of(dev, "train on"))
        for role, given in (("training", documents), ("dev", dev)):
            if given is not None and (cause := untrainable(given)):
                raise CorefkitError(f"The {role} data cannot be used: {cause}")
            self.check_language(given or [])
        self._warn_of_mixed_conventions(documents)
        train, tuning = (documents, dev) if dev else hold_out(documents, self.seed)
        self.fit_split(train, tuning)
        self.trained_on_, self.calibration_ = sorted(map(document_digest, train)), None
        self.provenance_ = self.provenance(documents, dev or [])
        self.probe_ = probe(choose(self.features), self.language) if self.parts() else None
        if dev and self.calibrates:
            self.calibration_ = calibrate(self, dev)
        return self

    @abstractmethod
    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        """Learn from `train`, and choose settings such as `threshold_` on `dev`."""

    @property
    def link_threshold(self) -> float:
        """The least score that links: the setting, or else the one that was chosen on dev."""
        return self.threshold_ if self.threshold is None else self.threshold

    def provenance(self, train: list[Document], dev: list[Document]) -> dict[str, Any]:
        """What a model is made from, besides its settings."""
        vectors = default_vectors(language=parser_language(self.language, self.syntax))
        return {
            "pipeline": vectors.pipeline.name,
            "components": vectors.pipeline.content,
            "symbol_vectors": True,
            "vectors": vectors.fingerprint,
            "corpus": fingerprint(train, dev),
            "code": self.feature_code(),
            **self.inputs(),
        }

    def prediction_settings(self) -> dict[str, Any]:
        learned = {"threshold": self.link_threshold, "pipeline": self.provenance_["pipeline"]}
        return super().prediction_settings() | learned

    def feature_code(self) -> str | None:
        return source_digest(choose(self.features))

    def parts(self) -> dict[str, str]:
        return {feature.name: feature.group for feature in choose(self.features)}

    def with_parts(self, parts: Sequence[str]) -> Self:
        functions = {feature.name: feature.function for feature in choose(self.features)}
        return super().with_parts(parts).set_params(features=[functions[name] for name in parts])

    def _warn_of_mixed_conventions(self, documents: list[Document]) -> None:
        corpora = {one.corpus for one in documents if not one.partial}
        if len(corpora) > 1 and not self.tells_corpora_apart:
            warn(
                f"The {self.name} system cannot tell corpora apart, so it learns a mixture of "
                "their conventions. ranker, entity and hybrid can."
            )
        elif len(corpora) == 1 and disagree_on_singletons(documents):
            warn(
                "Some training documents mark singletons and others do not, so they seem to come "
                "from two corpora. Give each corpus to `train` as a DATA of its own."
            )

    def require_trained(self) -> None:
        if not hasattr(self, "provenance_"):
            raise CorefkitError(f"This {self.name} system is not trained yet. Call fit first.")

    def as_trained(self, tokens: Tokens) -> Tokens:
        """The tokens as this model learned to see them. Every `resolve` starts with this."""
        vectors = self.trained_vectors(tokens.vectors)
        return tokens if vectors is tokens.vectors else replace(tokens, vectors=vectors)

    def trained_vectors(self, vectors: WordVectors) -> WordVectors:
        """A pipeline's vectors as in training, with a warning if it is another pipeline."""
        self.require_trained()
        trained = self.provenance_["pipeline"]
        if NO_PIPELINE in (trained, vectors.pipeline.name):
            if self.syntax == "file" and vectors.pipeline.name != NO_PIPELINE:
                warn(
                    "The model learned from a file's trees, and spaCy parses a text that has none. "
                    "One that is trained with --syntax spacy suits such texts better."
                )
            return vectors  # Changing `syntax` has had a warning of its own.
        if parts := vectors.pipeline.differences(trained, self.provenance_.get("components")):
            warn(
                f"The model was trained with the spaCy pipeline {trained}, and this one "
                f"({vectors.pipeline.name}) differs in its {', '.join(parts)}. Retraining is "
                "advised."
            )
        return vectors if self.provenance_.get("symbol_vectors") else vectors.without_symbols


class Study:
    """Runs variants of a system on the same data. This one shares only the parse cache."""

    def __init__(self, train: list[Document], dev: list[Document], test: list[Document]) -> None:
        self.train, self.dev, self.test = train, dev, test

    def chains(self, variant: System) -> list[Chains]:
        """Fit the variant, and give its chains for each test document."""
        variant.fit(self.train, dev=self.dev or None)
        return [document.chains for document in variant.predict(self.test)]


def hold_out(documents: list[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """Split off a fifth of the documents that have links, to choose settings on."""
    linked = [at for at, document in enumerate(documents) if not untrainable([document])]
    if len(linked) < 2:
        warn("Only one document has chains, so settings are chosen on the training data itself.")
        return documents, documents
    held = set(random.Random(seed).sample(linked, max(1, len(linked) // 5)))
    log.info("No dev set: holding out %d of %d documents", len(held), len(documents))
    train = [document for at, document in enumerate(documents) if at not in held]
    return train, [documents[at] for at in sorted(held)]


def disagree_on_singletons(documents: Sequence[Document]) -> bool:
    """Whether several documents are full of singletons, and several others have none at all."""
    large = [one for one in documents if len(one.chains) >= 10]
    shares = [sum(len(chain) == 1 for chain in one.chains) / len(one.chains) for one in large]
    return min(sum(share > 0.4 for share in shares), shares.count(0)) >= max(2, len(large) / 20)


def document_digest(document: Document) -> str:
    """Identifies a text, whatever its name, format and tokenisation."""
    letters = "".join(filter(str.isalnum, "".join(document.words)))
    return hashlib.sha256(letters.encode()).hexdigest()[:12]


def fingerprint(train: Sequence[Document], dev: Sequence[Document]) -> dict[str, Any]:
    """What identifies training data, wherever and in whatever format it is kept."""
    digest = hashlib.sha256()
    for split, documents in enumerate((train, dev)):
        for one in documents:
            content = [one.words, one.sentence_starts, one.chains, one.speakers, one.genre]
            content += [one.corpus] if one.corpus else []
            content += [one.governors, one.grammar] if one.grammar else []
            digest.update(json.dumps([split, one.name, content, repr(one.syntax)]).encode())
    words = sum(len(document.words) for document in train)
    return {"documents": len(train), "words": words, "sha256": digest.hexdigest()}

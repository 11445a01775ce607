"""The one pipeline behind every ranking system: mentions, candidates, scores and links."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.features import Pairs
from corefkit.features.registry import Feature, compute
from corefkit.learners.base import Attributions
from corefkit.linking.candidates import Candidates
from corefkit.linking.linkers import Linker
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Source
from corefkit.parallel import parallel_map
from corefkit.progress import log, track
from corefkit.syntax.joined import JoinedTokens
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State
from corefkit.systems.ranking.annotation import Annotation
from corefkit.systems.ranking.batch import JoinedMentions, has_pairs, own_tables, without_pairs
from corefkit.systems.ranking.mentions.finder import Annotated, MentionFinder
from corefkit.systems.ranking.parts import Breakdown, Part, Scorer, pairs_of
from corefkit.systems.ranking.shortlist import Shortlist


@dataclass
class Pipeline:
    finder: MentionFinder
    shortlist: Shortlist
    features: list[Feature]
    scorers: list[Scorer]
    linker: Linker

    def run(self, tokens: Tokens, threshold: float) -> Resolution:
        mentions = self.finder.find(tokens)
        mentions = self.linker.complete(mentions)
        candidates = self.candidates(mentions)
        candidates = self.score(candidates)
        return self.link(candidates, threshold)

    def run_joined(self, tokens: JoinedTokens, threshold: float) -> Iterator[Resolution]:
        """`run` for each of many short texts, with one call of each feature and each model."""
        tables = list(map(self.linker.complete, own_tables(self.finder.find(tokens), tokens)))
        if any(map(has_pairs, tables)):
            joined = JoinedMentions(tokens, tables)
            scored = joined.split(self.score(self.candidates(joined)))
        for table in tables:
            yield self.link(next(scored) if has_pairs(table) else without_pairs(table), threshold)

    def candidates(self, mentions: Mentions, wanted: np.ndarray | bool = True) -> Candidates:
        """Each wanted mention's few likely antecedents, with the features of each pair."""
        blocks = self.shortlist.pairs(mentions, wanted)
        return Candidates.of(
            mentions,
            ((pairs.i.row, pairs.j.row, compute(self.features, pairs)) for pairs in blocks),
        )

    def score(self, candidates: Candidates) -> Candidates:
        for scorer in self.scorers:
            candidates = scorer.score(candidates)
        return candidates

    def link(self, candidates: Candidates, threshold: float) -> Resolution:
        mentions = candidates.mentions
        links = self.linker.link(candidates, threshold) if has_pairs(mentions) else []
        return Resolution(mentions, links, self.finder.singleton_rows(mentions), candidates)

    def explain(self, candidates: Candidates, pairs: Pairs, source: Source) -> Breakdown:
        """Score any pairs of a resolved document, shortlisted or not, as pairs or as merges."""
        found = Breakdown(pairs, compute(self.features, pairs), np.empty(0), Attributions())
        for scorer in self.scorers:
            if scorer.source in (Source.PAIR, source):
                found = scorer.explain(candidates, found)
        return found

    def fit_candidates(
        self, train: Sequence[Annotated], dev: Iterable[Annotated]
    ) -> list[Candidates]:
        """Train the finder and the shortlist, and return the training documents' candidates."""
        found = list(zip(self.finder.fit(train, dev), (one for _, one in train), strict=True))
        self.shortlist.fit([Annotation.of(*one) for one in found])
        return list(track(parallel_map(self.labelled, found), "Extracting pairs", len(found)))

    def labelled(self, found: tuple[Mentions, Document]) -> Candidates:
        annotation = Annotation.of(*found)
        candidates = self.candidates(annotation.mentions, annotation.anaphors)
        labels, annotated = annotation.labels(pairs_of(candidates))
        return replace(candidates, labels=labels, annotated=annotated, key=annotation.key)

    def fit_scorers(self, train: list[Candidates], dev: list[Candidates]) -> None:
        """Train the scorers in order."""
        labels = np.concatenate([one.labels for one in train])
        if not labels.any():
            raise CorefkitError("No two mentions found in the training data corefer. Use more.")
        log.info("Learning from %d pairs, of which %d corefer", len(labels), labels.sum())
        # In an ablation, the candidates come with the features that were left out too.
        names = [feature.name for feature in self.features]
        train = [replace(one, columns={name: one.columns[name] for name in names}) for one in train]
        for scorer in self.scorers:
            scorer.fit(train, dev)
            if scorer is not self.scorers[-1]:
                train, dev = scorer.score_out_of_fold(train), list(map(scorer.score, dev))

    def adapt(self, train: Sequence[Annotated], seed: int) -> None:
        """Go on training each stage on a few documents that it has not seen."""
        self.finder.adapt(train, seed)
        candidates = [self.labelled((self.finder.find(tokens), one)) for tokens, one in train]
        for scorer in self.scorers:
            scorer.adapt(candidates, seed)
            candidates = list(map(scorer.score, candidates))

    def get_state(self) -> State:
        return {name: part.get_state() for name, part in self._parts().items()}

    def set_state(self, state: State) -> Self:
        for name, part in self._parts().items():
            part.set_state(state[name])
        return self

    def _parts(self) -> dict[str, Part]:
        scorers = {scorer.name: scorer for scorer in self.scorers}
        return {"mentions": self.finder, "shortlist": self.shortlist, **scorers}

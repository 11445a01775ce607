"""Systems that train in two steps: they make tables of pairs, and then learn from the tables.

The first step is the slow one, so an ablation takes it once for all its variants.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, ClassVar

from corefkit.document import Chains, Document
from corefkit.progress import log
from corefkit.scoring.scores import conll_f1
from corefkit.systems.base import Study, System, TrainedSystem, hold_out


class TabularSystem(TrainedSystem):
    """A table holds one document's pairs with their features, and its gold chains as `key`."""

    table_settings: ClassVar[frozenset[str]]
    """The settings that decide which pairs the tables hold."""
    thresholds: ClassVar[tuple[float, ...]]
    """The thresholds that are tried on dev."""

    @abstractmethod
    def training_tables(self, train: list[Document], dev: list[Document]) -> list[Any]:
        """Learn whatever making a table needs, and return the training documents' tables."""

    @abstractmethod
    def tables(self, documents: list[Document]) -> list[Any]:
        """The tables of other documents, with the pairs that prediction would score."""

    @abstractmethod
    def fit_tables(self, train: list[Any], dev: list[Any]) -> None:
        """Fit the models that score pairs."""

    @abstractmethod
    def score_table(self, table: Any) -> Callable[[float], Chains]:
        """Score a table's pairs, and return a function that links them at any threshold."""

    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        self.learn(self.training_tables(train, dev), self.tables(dev))

    def learn(self, train: list[Any], dev: list[Any]) -> None:
        """The second step: fit the models, and choose the threshold unless one was given."""
        self.fit_tables(train, dev)
        if self.threshold is not None:
            self.threshold_ = self.threshold
            return
        scored = [self.score_table(table) for table in dev]
        self.threshold_ = choose_threshold(
            self.thresholds,
            [table.key for table in dev],
            lambda threshold: [link_at(threshold) for link_at in scored],
        )

    def study(self, train: list[Document], dev: list[Document], test: list[Document]) -> Study:
        return SharedTables(self, train, dev, test)


class SharedTables(Study):
    """A variant that needs no other pairs or features only takes the second step again."""

    def __init__(
        self,
        system: TabularSystem,
        train: list[Document],
        dev: list[Document],
        test: list[Document],
    ) -> None:
        super().__init__(*((train, dev) if dev else hold_out(train, system.seed)), test)
        self.system = system = system.with_parts(list(system.parts()))
        system.check_settings()
        self.train_tables = system.training_tables(self.train, self.dev)
        self.dev_tables = system.tables(self.dev)
        self.test_tables = self.dev_tables if test == self.dev else system.tables(test)

    def chains(self, variant: System) -> list[Chains]:
        if not self._shares_tables(variant):
            return super().chains(variant)
        # The copy keeps what the first step learned, such as the corpus's conventions.
        system = copy(self.system).set_params(**variant.get_params(deep=False))
        system.check_settings()
        system.learn(self.train_tables, self.dev_tables)
        return [system.score_table(table)(system.link_threshold) for table in self.test_tables]

    def _shares_tables(self, variant: System) -> bool:
        system = self.system
        return (
            type(variant) is type(system)
            and all(getattr(variant, key) == getattr(system, key) for key in system.table_settings)
            and variant.parts().keys() <= system.parts().keys()
        )


ChainsAt = Callable[[float], list[Chains]]
"""Each dev document's chains at a threshold."""


def best_of(
    thresholds: Iterable[float], keys: Sequence[Chains], chains_at: ChainsAt
) -> tuple[float, float]:
    """The best CoNLL F1 without singletons, and the highest threshold that gives it."""
    return max((conll_f1(keys, chains_at(one), "drop"), one) for one in thresholds)


def choose_threshold(
    thresholds: Iterable[float], keys: Sequence[Chains], chains_at: ChainsAt
) -> float:
    f1, threshold = best_of(thresholds, keys, chains_at)
    log.info("Chose a threshold of %g: CoNLL F1 %.1f without singletons", threshold, f1)
    return threshold

"""Train the bundled `accurate` model: `hybrid`, on the data that allows commercial use.

A first model labels TNE's articles, and a second one's networks learn from those too. The trees are
then fitted again on annotated data alone, since the first model's mistakes make them overconfident.
"""

import argparse
import logging
from pathlib import Path

from commercial_data import more_texts, ontogum, training_documents
from more_text import model_labelled

from corefkit.document import Document
from corefkit.neural.hybrid.system import Hybrid
from corefkit.parallel import workers
from corefkit.rewriting.calibration import calibrate
from corefkit.systems.ranking.mentions.finder import MentionFinder
from corefkit.systems.ranking.parts import Scorer
from corefkit.systems.store import BUNDLED

ENCODER = "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"
EDIT_THRESHOLD = 0.65
"""It finds more than the default model does, so it can afford to leave more. Chosen on dev."""


def with_new_trees(trained: Hybrid, train: list[Document], dev: list[Document]) -> Hybrid:
    """`train` must start as the networks' data did, so that each document keeps its fold."""

    class KeptNetworks(Hybrid):
        def finder(self) -> MentionFinder:
            return MentionFinder(self.seed, trained.pipeline.finder.networks)

        def scorers(self) -> list[Scorer]:
            return [trained.pipeline.scorers[0], *super().scorers()[1:]]

    system = Hybrid(encoder=ENCODER)
    vars(system).update(vars(KeptNetworks(encoder=ENCODER).fit(train, dev=dev)))
    system.trained_on_ = trained.trained_on_
    return system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=Path("data"), help="where the corpora are")
    parser.add_argument("--out", type=Path, default=BUNDLED / "accurate")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    train = training_documents(options.corpora)
    articles = [one for one in more_texts(options.corpora) if one.chains]
    # A dozen documents are too few to choose a threshold by, so dev has every genre.
    dev = ontogum(options.corpora, "dev", every_genre=True)
    with workers(options.jobs):
        first = Hybrid(encoder=ENCODER).fit(train, dev=dev)
        labelled = list(model_labelled(articles, first))
        second = Hybrid(encoder=ENCODER).fit([*train, *labelled], dev=dev)
        system = with_new_trees(second, train, dev)
        system.calibration_ = (calibrate(system, dev) or {}) | {"threshold": EDIT_THRESHOLD}
    system.save(options.out)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("corefkit").setLevel(logging.INFO)
    main()

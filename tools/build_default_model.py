"""Train the bundled `default` model: `entity`, on the data that allows commercial use."""

import argparse
import logging
from pathlib import Path

from commercial_data import more_texts, ontogum, training_documents
from drills import drills
from more_text import model_labelled

from corefkit.document import Document
from corefkit.linking.candidates import Candidates
from corefkit.parallel import workers
from corefkit.rewriting.calibration import calibrate
from corefkit.systems import open_model
from corefkit.systems.ranking.system import EntityRanker
from corefkit.systems.store import BUNDLED

EDIT_THRESHOLD = 0.4
"""The highest tenth at which half of dev's pronouns still get their right name."""

_GAP_COPIES = 3
"""A snippet has one annotated pronoun, so GAP's hard cases are few among easy ones."""


class Default(EntityRanker):
    """Model-labelled text teaches it mentions and shortlists. The scorers get worse with it."""

    def training_tables(self, train: list[Document], dev: list[Document]) -> list[Candidates]:
        tables = zip(super().training_tables(train, dev), train, strict=True)
        return [
            table
            for table, document in tables
            if not document.name.startswith("labelled/")
            for _ in range(_GAP_COPIES if document.partial else 1)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=Path("data"), help="where the corpora are")
    parser.add_argument("--out", type=Path, default=BUNDLED / "default")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--every-genre", action="store_true", help="to measure what the licences cost; needs --out"
    )
    options = parser.parse_args()
    if options.every_genre and options.out == BUNDLED / "default":
        parser.error("a model of every genre may not be bundled. Give --out.")

    train = training_documents(options.corpora, options.every_genre)
    train += model_labelled(more_texts(options.corpora), open_model("accurate"))
    train += drills(copies=6)
    dev = ontogum(options.corpora, "dev", every_genre=True)
    with workers(options.jobs):
        system = Default().fit(train, dev=dev)
        system.calibration_ = (calibrate(system, dev) or {}) | {"threshold": EDIT_THRESHOLD}
    system.save(options.out)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("corefkit").setLevel(logging.INFO)
    main()

"""Train a bundled model, on the data that allows commercial use."""

import argparse
import logging
from pathlib import Path

import multilingual_data
import training_data as data
from drills import drills

from corefkit.document import Document
from corefkit.linking.candidates import Candidates
from corefkit.parallel import workers
from corefkit.rewriting import calibration
from corefkit.systems import System, make_system, open_model
from corefkit.systems.ranking.system import EntityRanker
from corefkit.systems.store import BUNDLED

ENCODER = "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"
PRECISION = {"default": 0.87, "accurate": 0.92}
"""What the default threshold of edits must give on the passages that are left out of training.

Those are harder than the dev passages, on which these were chosen.
"""
FEATURES = "entity,layout"

_GAP_COPIES = 4
"""A snippet has one annotated pronoun, so GAP's hard cases are few among easy ones."""
_SURE = 0.3
"""Fewer links are left to the model of merges, which learns nothing from partly annotated text."""


class Default(EntityRanker):
    def training_tables(self, train: list[Document], dev: list[Document]) -> list[Candidates]:
        tables = zip(super().training_tables(train, dev), train, strict=True)
        return [
            table
            for table, document in tables
            for _ in range(_GAP_COPIES if document.name.startswith("development-") else 1)
        ]


def trained(
    model: str,
    corpora: Path,
    passages: list[Document],
    left_out: list[Document],
    dev: list[Document],
) -> System:
    train = data.annotated_documents(corpora) + passages
    train += data.unseen(data.tne(corpora), data.held_out(corpora) + passages + left_out)
    if model == "default":
        system, train = Default(FEATURES, rounds=400), [*train, *drills(copies=12)]
    else:
        system = make_system("tuned", features=FEATURES, encoder=ENCODER, adapted=6, epochs=1)
    system.fit(train, dev=dev).pipeline_.scorers[-1].sure = _SURE
    # Less overlap than in training saves a tenth of the encoder's time, and costs nothing on dev.
    return system if model == "default" else system.set_params(window_overlap=0.03)


def calibrated(system: System, passages: list[Document], dev: list[Document], precision: float):
    """The passages set the threshold. OntoGUM adds only what they lack: "I", descriptions."""
    real, annotated = (
        [
            example
            for resolved in calibration.resolve_as_text(system, documents)
            for example in calibration.examples(*resolved)
        ]
        for documents in (passages, dev)
    )
    weights = calibration.fit(real + [one for one in annotated if one.kind != "pronouns"]) or {}
    threshold = calibration.threshold_for(precision, *calibration.outcomes(real, weights))
    return weights | {"threshold": threshold}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=[*PRECISION, "multilingual"])
    parser.add_argument("--corpora", type=Path, default=Path("data"), help="where the corpora are")
    parser.add_argument("--out", type=Path, help="in place of the bundled model's own folder")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--calibrate", action="store_true", help="only, and keep what it learned")
    options = parser.parse_args()

    if options.model == "multilingual":
        with workers(options.jobs):
            system = multilingual_data.trained(options.corpora)
        system.save(options.out or BUNDLED / options.model)
        return
    passages, left_out = data.passages(options.corpora)
    # A dozen documents are too few to choose a threshold by, so dev has every genre.
    dev = data.ontogum(options.corpora, "dev", every_genre=True)
    with workers(options.jobs):
        if options.calibrate:
            system = open_model(options.model)
        else:
            system = trained(options.model, options.corpora, passages, left_out, dev)
        system.calibration_ = calibrated(system, left_out, dev, PRECISION[options.model])
    system.save(options.out or BUNDLED / options.model)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("corefkit").setLevel(logging.INFO)
    main()

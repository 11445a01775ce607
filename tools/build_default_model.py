"""Train the bundled model, on only the data whose licences allow commercial use."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

from drills import drills

import corefkit
from corefkit.corpora.download import download
from corefkit.document import Document
from corefkit.evaluation.gap import gap_document
from corefkit.formats.gap import read_gap
from corefkit.parallel import workers
from corefkit.systems import make_system
from corefkit.systems.store import BUNDLED

COMMERCIAL_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")


def corpus(folder: Path, name: str) -> Path:
    if not (folder / name).is_dir():
        download(name, folder / name)
    return folder / name


def ontogum(folder: Path, split: str, every_genre: bool) -> list[Document]:
    documents = corefkit.read(corpus(folder, "ontogum"), split=split)
    return [one for one in documents if every_genre or one.genre in COMMERCIAL_GENRES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=Path("data"), help="where the three are")
    parser.add_argument("--out", type=Path, default=BUNDLED / "default")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--every-genre", action="store_true", help="to measure what the licences cost; needs --out"
    )
    options = parser.parse_args()
    if options.every_genre and options.out == BUNDLED / "default":
        parser.error("a model of every genre may not be bundled. Give --out.")

    train = ontogum(options.corpora, "train", options.every_genre)
    litbank = corefkit.read(corpus(options.corpora, "litbank"), split="train")
    train += [replace(document, corpus="litbank") for document in litbank]
    gap = read_gap(corpus(options.corpora, "gap") / "gap-development.tsv")
    train += [gap_document(snippet) for snippet in gap if any(snippet.corefer)]
    train += drills(copies=6)
    # The threshold that all of OntoGUM's dev split gives. A dozen of its documents are too few.
    system = make_system("entity", threshold=0.3)
    with workers(options.jobs):
        system.fit(train, dev=ontogum(options.corpora, "dev", options.every_genre))
    system.save(options.out)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("corefkit").setLevel(logging.INFO)
    main()

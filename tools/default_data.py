"""Print the corpus that `make` uses when it is given no DATA, downloading it if need be."""

import logging
import sys
from pathlib import Path

from corefkit.corpora import SAMPLE
from corefkit.corpora.download import download
from corefkit.errors import CorefkitError

OWN = Path("data/ontogum")
SHARED = Path("../shared/corpora/ontogum")


def default_data() -> Path:
    for corpus in (OWN, SHARED):
        if (corpus / "train").is_dir():
            return corpus
    try:
        download("ontogum", OWN)
    except CorefkitError as error:
        print(
            f"{error}\n\nOntoGUM could not be downloaded, so this run uses the SAMPLE corpus: 20 "
            "short model-labelled documents. Its scores show that corefkit runs, not how accurate "
            "it is.\n",
            file=sys.stderr,
        )
        return SAMPLE
    return OWN


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("corefkit").setLevel(logging.INFO)
    print(default_data())

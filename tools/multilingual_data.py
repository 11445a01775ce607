"""The data behind the multilingual model: corpora whose licences allow commercial use."""

import os
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, pairwise
from pathlib import Path

import pooch
import training_data as english

import corefkit
from corefkit.document import Document
from corefkit.resolver.request import words_in
from corefkit.syntax.heads import with_heads
from corefkit.syntax.scripts import word_offsets
from corefkit.systems import System, make_system

Corpora = dict[str, list[Document]]

_WORDS = {
    **{"narc": 201_000, "democrat": 57_000, "fr-litbank": 8_000, "openboek": 40_000},
    **{"gerdracor": 15_000, "ecmt": 10_000, "ontogum": 30_000, "litbank": 4_000},
}
"""About how many words of each an epoch has. The first two mark every mention of modern prose."""
_ONLY_SOME_KINDS = ("litbank", "fr-litbank")
"""These mark people and places, and say nothing of other things."""
SETTINGS = {"adapted": 6, "epochs": 2, "learning_rate": 0.001}


def trained(folder: Path) -> System:
    train, dev = splits(folder)
    tuning = [one for name in train for one in dev[name]]
    return make_system("word-ranker", **SETTINGS).fit(mixture(train), dev=tuning)


def splits(folder: Path) -> tuple[Corpora, Corpora]:
    """Each corpus's documents to train on, and those to score on. Spanish is only scored on."""
    files = _fetched(folder / "languages")

    def read(ending: str) -> list[Document]:
        return corefkit.read([path for path in files if path.match(ending)])

    train = {"narc": corefkit.read(english.corpus(folder, "narc"), split="train")}
    dev = {"narc": corefkit.read(folder / "narc", split="dev")}
    # Democrat's train file is not published beside these two.
    train["democrat"], dev["democrat"] = read("*_sg.test.conll"), read("*_sg.dev.conll")
    # A few novels are in both French corpora.
    novels = english.unseen(map(_cut_anew, read("*.ann")), train["democrat"] + dev["democrat"])
    without_splits = {
        "fr-litbank": novels,
        "openboek": read("coref/*.conll"),
        "gerdracor": read("part/*.conll"),
        "ecmt": read("ko_*.conllu"),
    }
    for name, documents in without_splits.items():
        train[name] = [one for at, one in enumerate(documents) if at % 5]
        dev[name] = documents[::5]
    for split, corpora in (("train", train), ("dev", dev)):
        corpora["ontogum"] = english.ontogum(folder, split, every_genre=split == "dev")
        corpora["litbank"] = corefkit.read(english.corpus(folder, "litbank"), split=split)
    return train, dev | {"ancora": read("es_*.conllu")[::3]}


def mixture(corpora: Corpora) -> list[Document]:
    """The English corpora have no trees, and take their heads from spaCy."""
    return [
        replace(
            with_heads(one) if name in ("ontogum", "litbank") else one,
            corpus=name,
            partial=name in _ONLY_SOME_KINDS,
        )
        for name, documents in corpora.items()
        for one in _sample(documents, _WORDS[name])
    ]


def _sample(documents: list[Document], words: int) -> Iterator[Document]:
    """Whole documents. A small corpus goes round more than once."""
    for document in cycle(random.Random(0).sample(documents, len(documents))):
        if words <= len(document.words) // 2:
            return
        words -= len(document.words)
        yield document


def _fetched(folder: Path) -> list[Path]:
    address = os.environ.get("COREFKIT_DATA_URL", "https://raw.githubusercontent.com")
    store = pooch.create(folder, f"{address.rstrip('/')}/")
    store.load_registry(Path(__file__).with_suffix(".txt"))
    return [Path(store.fetch(file)) for file in store.registry]


def _cut_anew(document: Document) -> Document:
    """In the words of raw text. The reader leaves "l'eau" whole unless a mention ends within it."""
    text, old = document.text or "", document.offsets or []
    chains = [[(old[start][0], old[end - 1][1]) for start, end in one] for one in document.chains]
    edges = {edge for chain in chains for span in chain for edge in span}
    offsets = [
        piece
        for start, end in word_offsets(text, lambda run: ())
        for piece in pairwise([start, *sorted(edges.intersection(range(start + 1, end))), end])
    ]
    new = replace(document, words=[text[start:end] for start, end in offsets], offsets=offsets)
    return new.with_chains(words_in(new, chain) for chain in chains)

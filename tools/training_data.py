"""The data behind the bundled models: only what its licences allow commercial use of."""

import gzip
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pooch

import corefkit
from corefkit.corpora.download import download
from corefkit.document import Document, Source, Span
from corefkit.evaluation.gap import gap_document
from corefkit.formats.gap import read_gap
from corefkit.resolver.request import make_request, words_in

COMMERCIAL_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")

_TNE = "yanaiela/TNE/cf4a605366c29c39270b972c90421e3aeecf425e/data"
_TNE_FILES = {
    "dev.jsonl.gz": "0ac2f0b277873659a2b8e36437dc6336c275d52ab2ab54664bce0a51a728f4f0",
    "test.jsonl.gz": "c674bc0743e0ad5fe7c2bc3cb217e16f27bb8b54ce81aecef1f4e203b78e3e85",
}
_WORDS_A_RUN = 10
_MOST_SHARED_RUNS = 10
"""A text that shares more runs of words than this with held-out data is taken for a copy."""

_CALIBRATION_SOURCES = (
    *("LAION-AI/Open-Assistant", "GSA/digitalgov.gov", "github/site-policy", "audreyt/transcript"),
    *("philschatz/anatomy-book", "pallets/flask", "riceissa/issarice.com"),
)
"""One publisher of each kind of passage is left out of training, to calibrate on."""


def corpus(folder: Path, name: str) -> Path:
    if not (folder / name).is_dir():
        download(name, folder / name)
    return folder / name


def ontogum(folder: Path, split: str, every_genre: bool = False) -> list[Document]:
    documents = corefkit.read(corpus(folder, "ontogum"), split=split)
    return [one for one in documents if every_genre or one.genre in COMMERCIAL_GENRES]


def annotated_documents(folder: Path, every_genre: bool = False) -> list[Document]:
    litbank = corefkit.read(corpus(folder, "litbank"), split="train")
    gap = read_gap(corpus(folder, "gap") / "gap-development.tsv")
    return [
        *ontogum(folder, "train", every_genre),
        *(replace(document, corpus="litbank") for document in litbank),
        *(gap_document(snippet) for snippet in gap if any(snippet.corefer)),
    ]


def passages(folder: Path) -> tuple[list[Document], list[Document]]:
    """The passages to train on, and those to calibrate on. Neither are from their dev part."""
    path = corpus(folder, "passages") / "train.json"
    parts: tuple[list[Document], list[Document]] = [], []
    for number, record in enumerate(json.loads(path.read_bytes())):
        chains = [entity["phrases"] + entity["pronouns"] for entity in record["entities"]]
        # A bound pronoun has no name to take, so it is learned as one with no antecedent.
        chains += [[span] for span in record["none"] + record["bound"]]
        document = _partial(record["text"], chains, f"passages/{number}", path)
        parts[record["source"]["repo"] in _CALIBRATION_SOURCES].append(document)
    scored_on = held_out(folder)
    return unseen(parts[0], scored_on), unseen(parts[1], scored_on)


def tne(folder: Path) -> Iterator[Document]:
    """Elazar et al. (2022) chained base noun phrases, but no "it" and no possessive."""
    address = os.environ.get("COREFKIT_DATA_URL", "https://raw.githubusercontent.com")
    store = pooch.create(folder / "tne", f"{address.rstrip('/')}/{_TNE}/", registry=_TNE_FILES)
    for path in map(Path, map(store.fetch, _TNE_FILES)):
        for record in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            spans = {key: (np["first_char"], np["last_char"]) for key, np in record["nps"].items()}
            chains = [[spans[key] for key in chain["members"]] for chain in record["coref"]]
            yield _partial(record["text"], chains, f"tne/{record['id']}", path)


def held_out(folder: Path) -> list[Document]:
    """The corpora's documents that the models are scored on."""
    documents = [
        document
        for name in ("ontogum", "litbank")
        for split in ("dev", "test")
        for document in corefkit.read(corpus(folder, name), split=split)
    ]
    for table in sorted(corpus(folder, "gap").glob("gap-[vt]*.tsv")):
        documents += map(gap_document, read_gap(table))
    return documents


def unseen(documents: Iterable[Document], others: Iterable[Document]) -> list[Document]:
    """The documents that copy none of the others."""
    known = {run for other in others for run in _runs(other)}
    return [one for one in documents if len(known & _runs(one)) <= _MOST_SHARED_RUNS]


def _partial(text: str, chains: list[list[Span]], name: str, path: Path) -> Document:
    """The text's prose as the resolver reads it, with the labelled spans that are part of that."""
    prose = make_request(text).prose
    taken: set[Span] = set()
    kept = []
    for chain in chains:
        spans = {span for span in words_in(prose.document, chain) if span[0] < span[1]} - taken
        taken |= spans
        # A pronoun whose phrases are all in code must not pass for one with no antecedent.
        if len(spans) > 1 or len(chain) == 1:
            kept.append(spans)
    source = Source(str(path), format="json")
    return replace(prose.for_spacy(), name=name, chains=kept, partial=True, source=source)


def _runs(document: Document) -> set[int]:
    words = re.findall(r"[a-z]+", " ".join(document.words).lower())
    runs = (words[at : at + _WORDS_A_RUN] for at in range(len(words) - _WORDS_A_RUN + 1))
    return {hash(tuple(run)) for run in runs}

"""Which documents of a corpus an experiment trains on, tunes on and scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corefkit.corpora import find_splits, iter_documents, published_folds, read, require_chains
from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.formats import recognise
from corefkit.progress import log
from corefkit.scoring.pairing import key_names

Splits = tuple[list[Document], list[Document]]
"""The documents to train on, and those to tune on, of which there may be none."""

_GAP_FILES = {"train": "gap-development", "dev": "gap-validation", "test": "gap-test"}


@dataclass(frozen=True)
class Corpus:
    """A file, a folder or a corpus with splits, with the options of `read`."""

    path: str | Path
    format: str | None = None
    ontonotes: str = "gold"

    def at(self, path: str | Path) -> "Corpus":
        """Other data that is read in the same way."""
        return replace(self, path=path)

    def read(self, split: str | None, response: bool = False) -> list[Document]:
        return read(
            self.path, split=split, format=self.format, ontonotes=self.ontonotes, response=response
        )

    @property
    def reporting_split(self) -> str:
        return "test" if "test" in find_splits(self.path) else "dev"

    def key(self, split: str | None = None) -> list[Document]:
        """Documents to score against."""
        key = self.read(split or self.reporting_split)
        if not any(document.chains for document in key):
            problem = "this has no chains to score against. Use `corefkit predict` to get some."
            raise InputError(self.path, None, problem)
        return key

    def key_for(self, responses: list[Document], split: str | None = None) -> list[Document]:
        """The splits that the responses come from. The rest are read only if need be."""
        if split or not responses or not (splits := find_splits(self.path)):
            return self.key(split)
        keys: list[Document] = []
        for name in reversed(splits):
            documents = self.read(name)
            names = key_names(documents, responses)
            if any(names):
                keys += documents
                responses = [one for one, name in zip(responses, names, strict=True) if not name]
            if not responses:
                break
        # With no match at all, any split lets the scorer show what the key's names look like.
        return keys or documents

    def folds(self, folds: str, split: str | None = None) -> tuple[list[Document], Any]:
        """The documents to divide, and how. The test split stays out of folds made here."""
        if folds != "genre" and not folds.isdecimal():
            raise CorefkitError(f"--folds takes a number or the word genre, not {folds!r}.")
        published = published_folds(self.path) if folds != "genre" and not split else None
        if published and len(published) == int(folds):
            log.info("Using the %s folds that the corpus's authors published", folds)
            return [], published
        splits = [split] if split else [name for name in find_splits(self.path) if name != "test"]
        documents = [one for name in splits or ["test"] for one in self.key(name)]
        return documents, folds if folds == "genre" else int(folds)

    def training(self, dev: str | None = None) -> Splits:
        """The train split, and the data that `dev` names or else the dev split."""
        splits = find_splits(self.path)
        if splits and "train" not in splits:
            problem = "this corpus has no train split. Name the folder to train on."
            raise InputError(self.path, None, problem)
        tuning = self.at(dev) if dev else self if "dev" in splits else None
        return self._annotated("train"), tuning._annotated("dev") if tuning else []

    def training_apart_from(self, split: str | None) -> Splits:
        """The same, for a model that is then scored on `split`."""
        needed = {"train", split or self.reporting_split}
        if split == "train" or not needed <= set(find_splits(self.path)):
            problem = "training needs a train split, and another to score on. Use --folds instead."
            raise InputError(self.path, None, problem)
        return self.training()

    def gap_table(self, split: str | None = None) -> Path | None:
        """The GAP table that this is or holds: the test set, or else the validation set."""
        path = Path(self.path)
        if not path.is_dir():
            return path if not self.format and path.is_file() and recognise(path) == "gap" else None
        tables = {
            name: file
            for name, stem in _GAP_FILES.items()
            for file in sorted(path.glob(f"{stem}.tsv*"))
        }
        if tables and split and split not in tables:
            problem = f"this holds no {_GAP_FILES.get(split, split)}.tsv. Choose another --split."
            raise InputError(path, None, problem)
        return next((tables[one] for one in (split, "test", "dev", "train") if one in tables), None)

    def _annotated(self, split: str) -> list[Document]:
        found = iter_documents(self.path, split=split, format=self.format, ontonotes=self.ontonotes)
        # The file's rows are most of a document's memory, and training writes none back.
        documents = [
            replace(one.without_chains(), chains=one.chains, node_chains=one.node_chains)
            for one in found
        ]
        require_chains(documents, self.path)
        return documents


def training_data(
    corpora: Sequence[Corpus], names: Sequence[str] | None = None, dev: str | None = None
) -> Splits:
    """Of several corpora, each training document knows its own. Dev is the first corpus's."""
    if names is None and len(corpora) == 1:
        return corpora[0].training(dev)
    names = _folder_names(corpora) if names is None else names
    if len(names) != len(corpora) or not all(names):
        raise CorefkitError(
            f"--corpus-names takes one name for each of the {len(corpora)} corpora, with commas "
            "between. Give two the same name if they follow the same conventions."
        )
    train: list[Document] = []
    tuning: list[Document] = []
    for at, (corpus, name) in enumerate(zip(corpora, names, strict=True)):
        own_train, own_dev = corpus.training(None if at else dev)
        train += [replace(one, corpus=name) for one in own_train]
        if name == names[0] and not (at and dev):
            tuning += [replace(one, corpus=name) for one in own_dev]
    if others := ", ".join(list(dict.fromkeys(names))[1:]):
        log.info("Following the conventions of %s, and learning from %s too", names[0], others)
    return train, tuning


def _folder_names(corpora: Sequence[Corpus]) -> list[str]:
    """A folder is a corpus. Loose files, as from `*.conll`, belong to the folder they are in."""
    paths = (Path(corpus.path) for corpus in corpora)
    folders = ((path.parent if path.is_file() else path).resolve() for path in paths)
    places = [one.parent if one.name in ("train", "training") else one for one in folders]
    names = [place.name for place in places]
    if len(set(names)) < len(set(places)):
        raise CorefkitError(
            "Two of these corpora are in folders of the same name. Name each with "
            "--corpus-names, and give two one name if they follow the same conventions."
        )
    if len(set(places)) == 1:
        log.info("Taking these for one corpus. If they are several, give --corpus-names.")
    return names

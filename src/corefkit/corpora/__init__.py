"""Data sets as users have them: a file, a folder, a corpus with splits, an OntoNotes tree."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import Any

from corefkit.corpora.splits import FOLDS_FILE, SAMPLE, SPLITS, find_splits, list_files, locate
from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.formats import UnknownFormatError, read_file, read_text
from corefkit.formats.names import without_gz
from corefkit.formats.reading import Findings
from corefkit.formats.table import format_named
from corefkit.progress import log

__all__ = ["SAMPLE", "find_splits", "list_files", "published_folds", "read"]


def read(
    data: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    split: str | None = None,
    format: str | None = None,
    ontonotes: str = "gold",
    response: bool = False,
) -> list[Document]:
    """Read the documents of a file or folder.

    Args:
        data: A file, a folder, `"sample"` for the sample corpus, or a list of those.
        split: `"train"`, `"dev"` or `"test"` where `data` is a corpus. None reads everything.
        format: A format's name, such as `"conll"` or `"brat"`. None goes by content.
        ontonotes: Whether to take an OntoNotes tree's `"gold"` or `"auto"` files.
        response: The files are a system's output. `predicted_clusters` is then read in place of
            `clusters`, and bracketed text in any common notation.
    """
    is_list = isinstance(data, Iterable) and not isinstance(data, str | bytes | IOBase)
    paths: list[Any] = list(data) if is_list else [data]  # type: ignore[arg-type]
    if not paths:
        raise CorefkitError("the list of paths to read is empty. Check the pattern that made it.")
    return list(
        iter_documents(*paths, split=split, format=format, ontonotes=ontonotes, response=response)
    )


def iter_documents(
    data: str | PathLike[str],
    *more_data: str | PathLike[str],
    split: str | None = None,
    format: str | None = None,
    ontonotes: str = "gold",
    response: bool = False,
) -> Iterator[Document]:
    """Like `read`, one document at a time. Warnings are summed up after the last one."""
    files = [file for item in (data, *more_data) for file in list_files(item, split, ontonotes)]
    place = f"{data} ({split})" if split and find_splits(data) else str(data)
    place += f" and {len(more_data):,} more" if more_data else ""
    log.info("Reading %s: %s", place, _describe(files))
    findings = Findings()
    yield from read_files(files, format, findings, response)
    findings.warn()


def read_files(
    files: list[Path], format: str | None, findings: Findings, response: bool = False
) -> Iterator[Document]:
    """Read several files as one data set. Prose among them is skipped, with a note."""
    names: set[str] = set()
    skipped: list[InputError] = []
    for file in files:
        with findings.carrying_on():
            try:
                for document in read_file(file, format, findings=findings, response=response):
                    if document.name in names:
                        place = f"{file}: {document.name}"
                        findings.note(place, "another document has the same name")
                    names.add(document.name)
                    yield document
            except UnknownFormatError as error:
                if format_named(file):
                    raise
                skipped.append(error)
    if skipped and len(skipped) == len(files):
        findings.refuse(skipped[0])
    else:
        for stray in skipped:
            findings.note(stray.path, "a file in no corpus format is skipped")


def require_chains(documents: Iterable[Document], data: str | PathLike[str]) -> None:
    """Refuse data that has nothing to learn from, with the cause."""
    if problem := untrainable(list(documents)):
        raise InputError(data, None, problem)


def untrainable(documents: list[Document]) -> str | None:
    chains = [chain for document in documents for chain in document.chains]
    if not chains:
        return (
            "the data has no coreference annotation, so there are no chains to train on. Use "
            "annotated files, such as those of `corefkit download ontogum`."
        )
    if all(len(chain) == 1 for chain in chains):
        return (
            f"all {len(chains):,} chains are singletons, so there are no links to train on. "
            "Mentions of the same thing must share a chain."
        )
    if all(word == "_" for document in documents for word in document.words):
        return "the data has chains but no words to train on. Use files that hold the text."
    return None


def _describe(files: list[Path]) -> str:
    kinds = Counter(without_gz(file).suffix for file in files)
    return ", ".join(
        f"{count:,} {f'*{suffix} ' if suffix else ''}file{'s' * (count > 1)}"
        for suffix, count in kinds.most_common()
    )


def published_folds(data: str | PathLike[str]) -> list[dict[str, list[Document]]] | None:
    """The "train", "dev" and "test" documents of each fold, or None if no folds are listed."""
    listing = locate(data) / FOLDS_FILE
    if not listing.is_file():
        return None
    findings = Findings()
    documents = {file.name: list(read_file(file, findings=findings)) for file in list_files(data)}
    findings.warn()

    def documents_of(names: list[str]) -> list[Document]:
        return [document for name in names for document in documents[name]]

    try:
        folds = json.loads(read_text(listing))
        return [{split: documents_of(fold[split]) for split in SPLITS} for fold in folds]
    except (ValueError, KeyError, TypeError) as error:
        problem = f"the folds do not fit the corpus ({error}). Download the corpus again."
        raise InputError(listing, None, problem) from error

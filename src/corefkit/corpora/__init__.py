"""Data sets as users have them: a file, a folder, a corpus with splits, an OntoNotes tree."""

from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from corefkit.corpora.splits import SAMPLE, find_splits, list_files
from corefkit.document import Document
from corefkit.errors import InputError
from corefkit.formats import read_file
from corefkit.formats.findings import Findings
from corefkit.formats.names import without_gz
from corefkit.progress import log

__all__ = ["SAMPLE", "find_splits", "iter_documents", "list_files", "read", "require_chains"]


def read(
    data: str | PathLike[str],
    *,
    split: str | None = None,
    format: str | None = None,
    ontonotes: str = "gold",
) -> list[Document]:
    """Read the documents of a file or folder.

    Args:
        data: A file, a folder, or `"sample"` for the sample corpus.
        split: `"train"`, `"dev"` or `"test"` where `data` is a corpus. None reads everything.
        format: `"conll"`, `"conllu"`, `"jsonl"`, `"brat"` or `"webanno"`. None goes by content.
        ontonotes: Whether to take an OntoNotes tree's `"gold"` or `"auto"` files.
    """
    return list(iter_documents(data, split=split, format=format, ontonotes=ontonotes))


def iter_documents(
    data: str | PathLike[str],
    *,
    split: str | None = None,
    format: str | None = None,
    ontonotes: str = "gold",
) -> Iterator[Document]:
    """Like `read`, one document at a time. Warnings are summed up after the last one."""
    files = list_files(data, split, ontonotes)
    place = f"{data} ({split})" if split and find_splits(data) else data
    log.info("Reading %s: %s", place, _describe(files))
    findings = Findings()
    for file in files:
        yield from read_file(file, format, findings=findings)
    findings.warn()


def require_chains(documents: Iterable[Document], data: str | PathLike[str]) -> None:
    """Refuse data that has nothing to learn from, with the cause."""
    problem = untrainable(list(documents))
    if problem:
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

"""Looking a data set over before it is used: every problem, its size, and leaks between splits."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike

from corefkit.corpora import find_splits, list_files, read_files, untrainable
from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.formats.reading import NOT_READ, Findings
from corefkit.progress import track

# Two documents this short may be equal by chance.
_FEWEST_WORDS_TO_COMPARE = 5


@dataclass
class Report:
    """`problems` stop a command or spoil a score. `warnings` do not."""

    statistics: dict[str, dict[str, int]] = field(default_factory=dict)
    """Counts by split, or under "all" where the data has no splits."""
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        from pandas import DataFrame

        columns = {}
        for split, counts in self.statistics.items():
            columns[split] = {name.replace("_", " "): f"{n:,}" for name, n in counts.items()}
            if (found := counts.get("mentions_found")) is not None:
                columns[split]["mention recall"] = f"{found / counts['mentions']:.1%}"
        table = DataFrame.from_dict(columns, orient="index").T.to_string(na_rep="-")
        findings = "\n".join([*self.problems, *(f"warning: {note}" for note in self.warnings)])
        count = len(self.problems)
        verdict = f"{count:,} problem{'s' * (count > 1)}." if count else "No problems."
        return "\n\n".join(filter(None, [findings, table if columns else "", verdict]))


def check(
    data: str | PathLike[str],
    *,
    split: str | None = None,
    format: str | None = None,
    ontonotes: str = "gold",
    detector: Callable[[list[Document]], tuple[int, int]] | None = None,
) -> Report:
    """Read all of `data` without stopping at a problem. `detector` counts the mentions it finds."""
    findings = Findings(keep_going=True)
    splits = list(find_splits(data))
    readable: dict[str, list[Document]] = {}
    for name in [split] if split and splits else splits or ["all"]:
        with findings.carrying_on():
            files = list_files(data, name, ontonotes)
            readable[name] = list(track(read_files(files, format, findings), f"Reading {name}"))

    problems = sorted(findings.problems, key=lambda error: (error.path, error.line or 0))
    # Other commands only warn of chains that were not understood, but they spoil a score.
    unread = [note for note in findings.notes if NOT_READ in note]
    report = Report(
        {name: _statistics(documents) for name, documents in readable.items()},
        [str(problem) for problem in [*problems, *_leaks(readable), *unread]],
        [note for note in findings.notes if note not in unread],
    )
    for name, documents in readable.items():
        if documents and (cause := untrainable(documents)):
            report.warnings.append(f"{data}{f' ({name})' if splits else ''}: {cause}")
        if detector and (annotated := [document for document in documents if document.chains]):
            try:
                report.statistics[name]["mentions_found"], _ = detector(annotated)
            except CorefkitError as error:
                report.warnings.append(f"the mention detector was not run on {name}: {error}")
    return report


def _statistics(documents: list[Document]) -> dict[str, int]:
    sizes = Counter(len(chain) for document in documents for chain in document.chains)
    return {
        "documents": len(documents),
        "sentences": sum(len(document.sentence_spans) for document in documents),
        "words": sum(len(document.words) for document in documents),
        "mentions": sum(size * count for size, count in sizes.items()),
        "chains": sizes.total(),
        "singletons": sizes[1],
        "longest_chain": max(sizes, default=0),
        "longest_document": max((len(document.words) for document in documents), default=0),
        "documents_with_speakers": sum(bool(document.speakers) for document in documents),
        "documents_with_trees": sum(
            bool(one.governors or (one.syntax and one.syntax.parse_bits)) for one in documents
        ),
    }


def _leaks(splits: dict[str, list[Document]]) -> list[InputError]:
    """Documents whose text stands in an earlier split, under whatever name and tokenisation."""
    leaks = []
    first_seen: dict[bytes, tuple[str, Document]] = {}
    for split, documents in splits.items():
        for document in documents:
            if len(document.words) < _FEWEST_WORDS_TO_COMPARE or set(document.words) == {"_"}:
                continue
            text = hashlib.sha256("".join(document.words).casefold().encode()).digest()
            other_split, other = first_seen.setdefault(text, (split, document))
            if other_split != split and document.source and other.source:
                problem = (
                    f"{document.name} stands in two splits: in {split}, and in {other_split} as "
                    f"{other.name} ({other.source.path}). Scores would be too high. Remove one."
                )
                leaks.append(InputError(document.source.path, document.source.line, problem))
    return leaks

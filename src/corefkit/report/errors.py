"""The error page. Its script draws the cases from data, a few at a time, so it stays quick."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from corefkit.document import Document
from corefkit.evaluation.error_analysis import (
    CAUSES,
    TYPES,
    Case,
    Review,
    accuracy_of,
    outcomes,
    review,
)
from corefkit.evaluation.responses import Entrant
from corefkit.files import atomic_file
from corefkit.report.evidence import Tables, descriptions
from corefkit.report.pages import render
from corefkit.scoring.scores import Scores
from corefkit.syntax.text import spaces_after
from corefkit.systems.base import System

__all__ = ["write_error_page"]


def write_error_page(
    system: Entrant,
    documents: Iterable[Document],
    out: str | PathLike[str],
    *,
    right_links: bool = True,
    singletons: str = "keep",
    match: str = "exact",
) -> None:
    """Write one HTML file that shows and explains each error, and with `right_links` each link.

    `system` may be a response instead: the documents with the chains that another tool found.
    """
    documents = list(documents)
    reviewed = review(system, documents, outcomes(right_links), singletons, match)
    page = error_page(
        system if isinstance(system, System) else "the response", documents, *reviewed
    )
    with atomic_file(Path(out)) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")


def error_page(
    system: System | str, documents: list[Document], scores: Scores, reviews: list[Review]
) -> str:
    """The page for a system, or for the response that has this name."""
    tables = Tables()
    cases = [
        _case(number, case, tables)
        for number, reviewed in enumerate(reviews)
        for case in reviewed.cases
    ]
    return render(
        "errors.html",
        system=system if isinstance(system, str) else system.name,
        description=None if isinstance(system, str) else system.describe(),
        scores=scores,
        columns=descriptions(),
        causes=CAUSES,
        types=TYPES,
        has_right=any(case["outcome"] == "right" for case in cases),
        genres=sorted({document.genre for document in documents if document.genre}),
        data={"documents": list(map(_document, documents, reviews)), "cases": cases}
        | tables.shared(),
    )


def _document(document: Document, reviewed: Review) -> dict[str, Any]:
    spaced = zip(document.words, spaces_after(document), strict=True)
    return {
        "name": document.name,
        "genre": document.genre,
        "words": [word + " " * space for word, space in spaced],
        "speakers": _turns(document),
        "chains": reviewed.key,
        "accuracy": accuracy_of([reviewed.verdicts]).to_dict("index"),
    }


def _turns(document: Document) -> dict[int, str]:
    """The word at which each speaker takes over."""
    speakers = document.speakers or []
    before = [None, *speakers]
    return {at: name for at, name in enumerate(speakers) if name and name != before[at]}


def _case(document: int, case: Case, tables: Tables) -> dict[str, Any]:
    verdict = case.verdict
    return {
        "document": document,
        "outcome": verdict.outcome,
        "cause": verdict.cause,
        "type": verdict.type,
        "anaphor": verdict.anaphor,
        "antecedent": verdict.antecedent,
        "gold": verdict.gold_antecedent,
        "chain": verdict.gold_chain,
        "note": verdict.note,
        "chosen": case.chosen and tables.encode(case.chosen),
        "rejected": case.rejected and tables.encode(case.rejected),
    }

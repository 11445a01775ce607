"""`corefkit score`: compare a response file with its key."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli.data_options import (
    FormatOption,
    OntonotesOption,
    SplitOption,
    one_of,
    open_output,
)
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn

if TYPE_CHECKING:
    import pandas as pd

    from corefkit.evaluation import Runs, Scores


SingletonsOption = Annotated[
    str,
    typer.Option(
        "--singletons",
        help="Count chains of one mention, or drop them from key and response.",
        **one_of("keep", "drop"),
    ),
]
MatchOption = Annotated[
    str,
    typer.Option(
        "--match",
        help="Match mentions by their whole spans, by their heads, or in part.",
        **one_of("exact", "head", "partial"),
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
ByOption = Annotated[
    list[str] | None,
    typer.Option(
        "--by", help="Also break the scores down. May be repeated.", **one_of("genre", "document")
    ),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns", metavar="NAMES", help="The table's columns, such as `muc,lea,conll`."
    ),
]


def breakdown_columns(columns: str | None, has_table: bool) -> list[str]:
    """The columns of the tables by genre, document or run."""
    from corefkit.report.tables import METRIC_COLUMNS, parse_columns

    if columns is not None and not has_table:
        raise CorefkitError("--columns is for a table of genres, documents or runs. Add --by.")
    return parse_columns(columns or "muc,bcub,ceafe,lea,conll", METRIC_COLUMNS)


def print_scores(
    scores: "Scores | Runs",
    accuracy: "pd.DataFrame | None" = None,
    model: dict[str, Any] | None = None,
    *,
    as_json: bool,
    by: list[str],
    columns: list[str],
) -> None:
    from corefkit.report.tables import scores_as_json, scores_as_text

    if as_json:
        _print(scores_as_json(scores, accuracy, model, by))
    else:
        _print(scores_as_text(scores, accuracy, model, by, columns))


def print_gap(scores: dict[str, Any], as_json: bool, by: list[str] | None, match: str) -> None:
    from corefkit.report.tables import gap_as_text

    if by or match != "exact":
        warn(
            "GAP has its own measures, by head word and by gender, so --by and --match do nothing."
        )
    _print(json.dumps(scores, indent=2) if as_json else gap_as_text(scores))


def _print(text: str) -> None:
    with open_output(None, []) as out:
        print(text, file=out)


def run(
    key: Annotated[Path, typer.Argument(help="The gold chains: a file, folder or corpus, or GAP.")],
    response: Annotated[Path, typer.Argument(help="The predicted chains: a file or folder.")],
    singletons: SingletonsOption = "keep",
    match: MatchOption = "exact",
    as_json: JsonOption = False,
    by: ByOption = None,
    columns: ColumnsOption = None,
    split: SplitOption = None,
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
) -> None:
    """Score a response against a key: MUC, B-cubed, CEAF, BLANC, LEA and the CoNLL mean."""
    from corefkit.corpora import find_splits
    from corefkit.corpora.selection import Corpus
    from corefkit.scoring.pairing import pair_documents
    from corefkit.scoring.scores import score_pairs

    corpus = Corpus(key, format, ontonotes)
    if table := corpus.gap_table(split):
        from corefkit.evaluation.gap import score_response

        print_gap(score_response(table, response), as_json, by, match)
        return
    shown = breakdown_columns(columns, bool(by)) if by or columns is not None else []
    responses = corpus.at(response).read(split, response=True)
    keys = corpus.key_for(responses, split) if find_splits(key) else corpus.read(split)
    scores = score_pairs(pair_documents(keys, responses), singletons, match, _parse_heads, {})
    if by:
        print_scores(scores, as_json=as_json, by=by, columns=shown)
    else:  # Only a breakdown needs pandas, which takes longer to import than scoring takes.
        _print(json.dumps(scores.to_json(), indent=2) if as_json else str(scores))


def _parse_heads(document: Document) -> Callable[[int, int], int]:
    """spaCy takes seconds to import, so it waits until a head is missing from the key's file."""
    from corefkit.evaluation.responses import parse_heads

    return parse_heads(document)

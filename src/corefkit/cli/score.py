"""`corefkit score`: compare a response file with its key."""

import json
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli import workbench_options as workbench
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


class Singletons(StrEnum):
    keep = "keep"
    drop = "drop"


SingletonsOption = Annotated[
    Singletons,
    typer.Option(
        "--singletons", help="Count chains of one mention, or drop them from key and response."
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
    *,
    as_json: bool,
    by: list[str],
    columns: list[str],
) -> None:
    groups = {unit: getattr(scores, f"by_{unit}")() for unit in by}
    if as_json:
        answer = scores.to_json()
        if accuracy is not None:
            answer["resolution"] = accuracy.to_dict("index")
        for unit, parts in groups.items():
            answer[f"by_{unit}"] = {name: part.to_json() for name, part in parts.items()}
        _print(json.dumps(answer, indent=2))
        return
    tables = []
    if accuracy is not None:
        shown = accuracy.query("anaphors > 0").reset_index().rename(columns=str.capitalize)
        tables.append(_as_text(shown))
    if by_fold := getattr(scores, "by_fold", None):
        rows = [
            {"Fold": fold, "Seed": run.settings.get("seed", ""), "Documents": len(run.names)}
            | _cells(run, columns)
            for fold, runs in by_fold.items()
            for run in runs
        ]
        tables.append(_as_text(rows))
    for unit, parts in groups.items():
        rows = [
            {unit.capitalize(): name}
            | ({"Documents": len(part.names)} if unit == "genre" else {})
            | _cells(part, columns)
            for name, part in parts.items()
        ]
        tables.append(_as_text(rows))
    metrics, _, signature = str(scores).rpartition("\n\n")
    _print("\n\n".join([metrics, *tables, signature]))


def print_gap(scores: dict[str, Any], as_json: bool, by: list[str] | None, match: str) -> None:
    if by or match != "exact":
        warn(
            "GAP has its own measures, by head word and by gender, so --by and --match do nothing."
        )
    rows = [
        {"GAP": group.capitalize()}
        | {title: scores[group][title.lower()] for title in ("Recall", "Precision", "F1")}
        for group in ("overall", "feminine", "masculine")
    ]
    bias = f"\nFeminine over masculine F1: {scores['bias']:.2f}" if scores["bias"] else ""
    text = f"{_as_text(rows)}{bias}\n\n{scores['signature']}"
    _print(json.dumps(scores, indent=2) if as_json else text)


def _cells(scores: "Scores | Runs", columns: list[str]) -> dict[str, float]:
    from corefkit.report.tables import METRIC_COLUMNS

    def value(metric: str, part: str = "f1") -> float:
        return scores.conll if metric == "conll" else scores[metric][part]

    return {METRIC_COLUMNS[name]: value(*name.split("_")) for name in columns}


def _as_text(rows: "list[dict[str, Any]] | pd.DataFrame") -> str:
    import pandas as pd

    from corefkit.report.tables import as_text

    return as_text(pd.DataFrame(rows))


def _print(text: str) -> None:
    with open_output(None, []) as out:
        print(text, file=out)


def run(
    key: Annotated[Path, typer.Argument(help="The gold chains: a file, folder or corpus, or GAP.")],
    response: Annotated[Path, typer.Argument(help="The predicted chains: a file or folder.")],
    singletons: SingletonsOption = Singletons.keep,
    match: MatchOption = "exact",
    as_json: JsonOption = False,
    by: ByOption = None,
    columns: ColumnsOption = None,
    split: SplitOption = None,
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
) -> None:
    """Score a response against a key: MUC, B-cubed, CEAF, BLANC, LEA and the CoNLL mean."""
    from corefkit.corpora import find_splits, read
    from corefkit.scoring.pairing import pair_documents
    from corefkit.scoring.scores import score_pairs

    if table := workbench.gap_table(key, split, format):
        print_gap(workbench.score_gap_response(table, response), as_json, by, match)
        return
    shown = breakdown_columns(columns, bool(by))
    read_data = partial(read, format=format, ontonotes=ontonotes)
    responses = read_data(response, split=split, response=True)
    if split is None and (splits := find_splits(key)):
        each_split = (read_data(key, split=name) for name in reversed(splits))
        keys = workbench.splits_answered(each_split, responses)
    else:
        keys = read_data(key, split=split)
    scores = score_pairs(pair_documents(keys, responses), singletons, match, _parse_heads, {})
    print_scores(scores, as_json=as_json, by=by or [], columns=shown)


def _parse_heads(document: Document) -> Callable[[int, int], int]:
    """spaCy takes seconds to import, so it waits until a head is missing from the key's file."""
    from corefkit.evaluation.responses import parse_heads

    return parse_heads(document)

"""What `eval`, `ablate`, `compare`, `errors` and `extract` have in common."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli.data_options import open_output
from corefkit.corpora.splits import refuse_to_overwrite
from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.progress import log

if TYPE_CHECKING:
    import pandas as pd

    from corefkit.evaluation.folds import Folds
    from corefkit.systems import System

_GAP_FILES = {"train": "gap-development", "dev": "gap-validation", "test": "gap-test"}

DataArgument = Annotated[str, typer.Argument(metavar="DATA", help="A corpus, a folder or a file.")]
TablesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--out",
        metavar="PATH",
        help="Also write the table as .csv, .json, .parquet, .md or .tex. May be repeated.",
    ),
]
ResponseOption = Annotated[
    Path | None,
    typer.Option("--response", metavar="PATH", help="Take another tool's output, not a model."),
]
FoldsOption = Annotated[
    str | None,
    typer.Option("--folds", metavar="K|genre", help="Train and score on K folds, or by genre."),
]
SeedsOption = Annotated[
    int | None, typer.Option("--seeds", metavar="N", min=1, help="Train with each of N seeds.")
]


def read_key(data: str, split: str, format: str | None, ontonotes: str) -> list[Document]:
    """Documents to score against."""
    from corefkit.corpora import read

    key = read(data, split=split, format=format, ontonotes=ontonotes)
    if not any(document.chains for document in key):
        problem = "this has no chains to score against. Use `corefkit predict` to get some."
        raise InputError(data, None, problem)
    return key


def read_response(
    path: str | Path, split: str | None, format: str | None, ontonotes: str
) -> list[Document]:
    from corefkit.corpora import read

    return read(path, split=split, format=format, ontonotes=ontonotes, response=True)


def key_for(
    responses: list[Document], data: str, split: str | None, format: str | None, ontonotes: str
) -> list[Document]:
    """Of a corpus, the split that the responses come from. With none, the one to report on."""
    from corefkit.corpora import find_splits

    splits = find_splits(data)
    if split is None and splits and responses:
        keys = (read_key(data, name, format, ontonotes) for name in reversed(splits))
        return splits_answered(keys, responses)
    return read_key(data, split or reporting_split(data), format, ontonotes)


def splits_answered(splits: Iterable[list[Document]], responses: list[Document]) -> list[Document]:
    """The splits that the responses come from. The rest, often large, are read only if need be."""
    from corefkit.scoring.pairing import key_names

    keys: list[Document] = []
    documents: list[Document] = []
    for documents in splits:
        names = key_names(documents, responses)
        if any(names):
            keys += documents
            responses = [one for one, name in zip(responses, names, strict=True) if not name]
        if not responses:
            break
    # With no match at all, any split lets the scorer show what the key's names look like.
    return keys or documents


def read_folds(
    folds: str, data: str, split: str | None, format: str | None, ontonotes: str
) -> "tuple[list[Document], Folds]":
    """The documents to divide, and how. A corpus's test split stays out of folds made here."""
    from corefkit.corpora import find_splits, published_folds

    if folds != "genre" and not folds.isdecimal():
        raise CorefkitError(f"--folds takes a number or the word genre, not {folds!r}.")
    published = published_folds(data) if folds != "genre" and not split else None
    if published and len(published) == int(folds):
        log.info("Using the %s folds that the corpus's authors published", folds)
        return [], published
    splits = [split] if split else [name for name in find_splits(data) if name != "test"]
    documents = [
        one for name in splits or ["test"] for one in read_key(data, name, format, ontonotes)
    ]
    return documents, folds if folds == "genre" else int(folds)


def read_training(
    data: str, split: str | None, format: str | None, ontonotes: str
) -> tuple[list[Document], list[Document]]:
    """A corpus's train and dev splits, for models that are then scored on `split`."""
    from corefkit.cli.training_data import training_data
    from corefkit.corpora import find_splits

    if not {"train", split or reporting_split(data)} <= set(find_splits(data)) or split == "train":
        problem = "training needs a train split, and another to score on. Use --folds instead."
        raise InputError(data, None, problem)
    return training_data(data, None, format, ontonotes)


def gap_table(data: str | Path, split: str | None, format: str | None) -> Path | None:
    """The GAP table that `data` is or holds: the test set, or else the validation set."""
    from corefkit.formats import recognise

    path = Path(data)
    if not path.is_dir():
        return path if not format and path.is_file() and recognise(path) == "gap" else None
    tables = {
        name: file
        for name, stem in _GAP_FILES.items()
        for file in sorted(path.glob(f"{stem}.tsv*"))
    }
    if tables and split and split not in tables:
        problem = f"this holds no {_GAP_FILES.get(split, split)}.tsv. Choose another --split."
        raise InputError(data, None, problem)
    return next((tables[name] for name in (split, "test", "dev", "train") if name in tables), None)


def score_gap_response(table: Path, response: Path) -> dict[str, Any]:
    """The response has GAP's own TRUE and FALSE, or documents with chains."""
    from corefkit.evaluation.gap import response_answers, score_gap
    from corefkit.formats.gap import read_gap, read_gap_answers

    snippets = read_gap(table)
    if response.is_file() and gap_table(response, None, None):
        return score_gap({row.name: row.corefer for row in read_gap(response)}, snippets)
    if response.is_file() and (answers := read_gap_answers(response)) is not None:
        return score_gap(answers, snippets)
    return score_gap(
        response_answers(read_response(response, None, None, "gold"), snippets), snippets
    )


def without_parts(system: "System", names: str | None) -> "System":
    """An untrained copy that lacks these features, passes, sets or groups."""
    from corefkit.evaluation.comparison import named_parts

    left_out = named_parts(system, names or "")
    return system.with_parts([part for part in system.parts() if part not in left_out])


def check_no_model(model: str, *options: object) -> None:
    if model != "default" or any(option not in (None, False, "spacy", []) for option in options):
        raise CorefkitError("A response is scored as it is. Leave out the model and its settings.")


def reporting_split(data: str) -> str:
    from corefkit.corpora import find_splits

    return "test" if "test" in find_splits(data) else "dev"


def check_outputs(
    outputs: Iterable[Path], suffixes: tuple[str, ...], inputs: Sequence[str]
) -> None:
    """Refuse before the long work what would be refused after it."""
    from corefkit.report.tables import check_suffix

    for out in outputs:
        check_suffix(out, suffixes)
        refuse_to_overwrite(out, inputs)
        if out.is_dir():
            raise InputError(out, None, "this is a folder. Name a file to write.")


def check_columns(columns: str | None, *, conll_sd: bool, against: bool) -> None:
    """Refuse a column that the table will lack. Only some tables have the two that are named."""
    from corefkit.report.tables import COLUMNS, parse_columns

    if columns is not None:
        optional = {"conll_sd": conll_sd, "against": against}
        parse_columns(columns, [name for name in COLUMNS if optional.get(name, True)])


def report_scores(
    table: "pd.DataFrame", as_json: bool, outputs: Iterable[Path], columns: str | None
) -> None:
    """Print an ablation or a comparison, first, so that a file that fails does not lose it."""
    from corefkit.report import tables

    with open_output(None, []) as stream:
        if as_json:
            print(
                tables.as_json(tables.select_columns(table, columns) if columns else table),
                file=stream,
            )
        else:
            shown = tables.as_text(tables.format_scores(table, columns))
            print(shown, "", *table["signature"].unique(), sep="\n", file=stream)
    for out in outputs:
        tables.write_table(table, out, columns)
        log.info("Wrote %s", out)

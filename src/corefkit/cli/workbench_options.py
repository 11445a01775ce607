"""What `eval`, `ablate`, `compare`, `errors` and `extract` have in common."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corefkit.cli.data_options import open_output, refuse_to_overwrite
from corefkit.document import Document
from corefkit.errors import InputError
from corefkit.progress import log

if TYPE_CHECKING:
    import pandas as pd

DataArgument = Annotated[str, typer.Argument(metavar="DATA", help="A corpus, a folder or a file.")]
TablesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--out",
        metavar="PATH",
        help="Also write the table as .csv, .json, .parquet, .md or .tex. May be repeated.",
    ),
]


def read_key(data: str, split: str, format: str | None, ontonotes: str) -> list[Document]:
    """Documents to score against."""
    from corefkit.corpora import read

    key = read(data, split=split, format=format, ontonotes=ontonotes)
    if not any(document.chains for document in key):
        problem = "this has no chains to score against. Use `corefkit predict` to get some."
        raise InputError(data, None, problem)
    return key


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


def report_scores(table: "pd.DataFrame", as_json: bool, outputs: Iterable[Path]) -> None:
    """Print an ablation or a comparison, first, so that a file that fails does not lose it."""
    from corefkit.report import tables

    with open_output(None, []) as stream:
        if as_json:
            print(tables.as_json(table), file=stream)
        else:
            shown = tables.as_text(tables.format_scores(table))
            print(shown, "", *table["signature"].unique(), sep="\n", file=stream)
    for out in outputs:
        tables.write_table(table, out)
        log.info("Wrote %s", out)

"""`corefkit check`: every problem of a data set at once, with its statistics."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from corefkit.cli.data_options import FormatOption, OntonotesOption, SplitOption, open_output


def run(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A file, folder or corpus.", readable=False)
    ],
    split: SplitOption = None,
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    detector: Annotated[
        bool, typer.Option(help="Parse the data, to count the mentions that the detector finds.")
    ] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """List a data set's problems and statistics. Exits with 2 if there is a problem."""
    from corefkit.corpora.check import check
    from corefkit.english.schemes import mention_recall

    recall = mention_recall if detector else None
    report = check(data, split=split, format=format, ontonotes=ontonotes, detector=recall)
    with open_output(None, []) as stream:
        if as_json:
            print(json.dumps(asdict(report), indent=2), file=stream)
        else:
            findings = [*report.problems, *(f"warning: {note}" for note in report.warnings)]
            count = len(report.problems)
            verdict = f"{count:,} problem{'s' * (count > 1)}." if count else "No problems."
            sections = ["\n".join(findings), _table(report.statistics), verdict]
            print("\n\n".join(filter(None, sections)), file=stream)
    if report.problems:
        raise typer.Exit(2)


def _table(statistics: dict[str, dict[str, int]]) -> str:
    from pandas import DataFrame

    columns = {}
    for split, counts in statistics.items():
        cells = {name.replace("_", " "): f"{count:,}" for name, count in counts.items()}
        if "mentions_found" in counts:
            cells["mention recall"] = f"{counts['mentions_found'] / counts['mentions']:.1%}"
        columns[split] = cells
    return DataFrame.from_dict(columns, orient="index").T.to_string(na_rep="-") if columns else ""

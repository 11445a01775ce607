"""`corefkit compare` and `ablate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli import score as scoring
from corefkit.cli import system_options as options
from corefkit.cli.data_options import SplitOption, one_of, open_output
from corefkit.errors import CorefkitError
from corefkit.progress import log

if TYPE_CHECKING:
    import pandas as pd

TablesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--out",
        metavar="PATH",
        help="Also write the table as .csv, .json, .parquet, .md or .tex. May be repeated.",
    ),
]


@options.experiment(*options.INPUTS)
def compare(
    given: dict[str, Any],
    corpus_at: options.CorpusAt,
    data: options.DataArgument,
    entrants: Annotated[
        list[str],
        typer.Argument(
            metavar="M...",
            help="Models, systems or response files. The first is the baseline.",
        ),
    ],
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Test each against every one before it.")
    ] = False,
    as_json: scoring.JsonOption = False,
    columns: scoring.ColumnsOption = None,
    out: TablesOption = None,
    singletons: scoring.SingletonsOption = "keep",
    match: scoring.MatchOption = "exact",
    folds: options.FoldsOption = None,
    seeds: options.SeedsOption = None,
    split: SplitOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Score models or response files side by side, with intervals and paired p-values."""
    from corefkit import evaluation
    from corefkit.evaluation.responses import open_entrants
    from corefkit.systems import TrainedSystem

    if len(entrants) < 2:
        raise CorefkitError("Give the annotated data, and then two or more models or responses.")
    repeats, corpus = bool(folds or seeds), corpus_at(data)
    _check_tables(out, [data, *entrants], columns, conll_sd=repeats, against=True)
    plan: dict[str, Any] = {"seeds": seeds, "singletons": singletons, "match": match}
    opened = open_entrants(entrants, corpus, split, given, repeats, trust_pickle)
    if folds:
        key, plan["folds"] = corpus.folds(folds, split)
    else:
        if seeds and any(isinstance(one, TrainedSystem) for one in opened.values()):
            plan["train"], plan["dev"] = corpus.training_apart_from(split)
        responses = [one for some in opened.values() if isinstance(some, list) for one in some]
        key = corpus.key_for(responses, split)
    table = evaluation.compare(key, opened, all_pairs=all_pairs, **plan)
    _report(table, as_json, out, columns)


@options.experiment(*options.TRAINING, *options.PREDICTION)
def ablate(
    given: dict[str, Any],
    corpus_at: options.CorpusAt,
    data: options.DataArgument,
    mode: Annotated[
        str | None,
        typer.Option(
            help="Leave out one part at a time (the default), take each alone, or add them up.",
            **one_of("leave-one-out", "single", "cumulative") | {"metavar": "MODE"},
        ),
    ] = None,
    by_group: Annotated[
        bool, typer.Option("--by-group", help="Take a group of features at a time.")
    ] = False,
    only: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Make rows for just these parts or groups.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A row for each value of a setting, such as `threshold=0.3,0.5`.",
        ),
    ] = None,
    curve: Annotated[
        str | None,
        typer.Option(
            metavar="SIZES", help="A learning curve: a row for each number of training documents."
        ),
    ] = None,
    sort: Annotated[bool, typer.Option("--sort", help="Order the rows by score.")] = False,
    as_json: scoring.JsonOption = False,
    columns: scoring.ColumnsOption = None,
    out: TablesOption = None,
    plot: options.PlotOption = None,
    split: SplitOption = None,
    dev: Annotated[
        str | None, typer.Option(metavar="DATA", help="The data to tune and score each row on.")
    ] = None,
    singletons: scoring.SingletonsOption = "keep",
    match: scoring.MatchOption = "exact",
    folds: options.FoldsOption = None,
    seeds: options.SeedsOption = None,
    system: options.SystemOption = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="Take the system and its settings from a model.")
    ] = None,
    without: options.WithoutOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Measure what each feature, pass or setting is worth. Of a corpus it scores on dev."""
    from corefkit import evaluation
    from corefkit.evaluation.responses import ablation_data, system_to_score
    from corefkit.report.ablation import PLOT_SUFFIXES, plot_ablation, plot_learning_curve

    inputs, corpus = [data, dev] if dev else [data], corpus_at(data)
    _check_tables(out, inputs, columns, conll_sd=bool(folds or seeds), against=False)
    options.check_outputs([plot], PLOT_SUFFIXES, inputs)
    varied = _varied(vary or [])
    if curve and not all(size.strip().isdecimal() for size in curve.split(",")):
        raise CorefkitError(f"--curve takes numbers of documents, such as 5,10,20, not {curve!r}.")
    if curve and (mode or by_group or only or vary):
        raise CorefkitError("--curve cannot go with --mode, --by-group, --only or --vary.")
    if folds and dev:
        raise CorefkitError("Each fold has its own dev documents. Give --folds or --dev, not both.")
    plan: dict[str, Any] = {"seeds": seeds, "singletons": singletons, "match": match}
    full = system_to_score(system, model, without, given, True, trust_pickle)
    if folds:
        plan["train"], plan["folds"] = corpus.folds(folds, split)
    else:
        plan["train"], plan["dev"], plan["test"] = ablation_data(full, corpus, dev, split)
    if curve:
        table = evaluation.learning_curve(full, sizes=map(int, curve.split(",")), **plan)
    else:
        plan |= {"mode": mode, "by_group": by_group, "only": only, "vary": varied}
        table = evaluation.ablate(full, **plan)
    if sort:
        # The part that matters most comes first: the best alone, or the most missed.
        rest = table["conll"][1:].sort_values(ascending=mode != "single", kind="stable")
        table = table.loc[[0, *rest.index]]
    _report(table, as_json, out, columns)
    if plot:
        (plot_learning_curve if curve else plot_ablation)(table, plot)
        log.info("Wrote %s", plot)


def _varied(assignments: list[str]) -> dict[str, list[Any]]:
    varied: dict[str, list[Any]] = {}
    for assignment in assignments:
        name, _, listed = assignment.partition("=")
        values = [value.strip() for value in listed.split(",")]
        if not all(values):
            raise CorefkitError(
                f"--vary takes NAME=VALUES, such as threshold=0.3,0.5, not {assignment!r}."
            )
        varied.setdefault(name.replace("-", "_"), []).extend(map(options.parse_value, values))
    return varied


def _check_tables(
    out: list[Path] | None, inputs: list[str], columns: str | None, **has: bool
) -> None:
    """Refuse a file or a column before the long work. `has` is for those that some tables lack."""
    from corefkit.report.tables import COLUMNS, TABLE_SUFFIXES, parse_columns

    options.check_outputs(out or [], TABLE_SUFFIXES, inputs)
    if columns is not None:
        parse_columns(columns, [name for name in COLUMNS if has.get(name, True)])


def _report(
    table: "pd.DataFrame", as_json: bool, out: list[Path] | None, columns: str | None
) -> None:
    """The table is printed first, so that a file that fails does not lose it."""
    from corefkit.report import tables

    with open_output(None, []) as stream:
        if as_json:
            chosen = tables.select_columns(table, columns) if columns else table
            print(tables.as_json(chosen), file=stream)
        else:
            shown = tables.as_text(tables.format_scores(table, columns))
            print(shown, "", *tables.signatures(table), sep="\n", file=stream)
    for file in out or []:
        tables.write_table(table, file, columns)
        log.info("Wrote %s", file)

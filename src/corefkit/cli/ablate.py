"""`corefkit ablate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli import score as scoring
from corefkit.cli import system_options as options
from corefkit.cli import workbench_options as workbench
from corefkit.cli.data_options import FormatOption, OntonotesOption, SplitOption, one_of
from corefkit.errors import CorefkitError
from corefkit.progress import log

if TYPE_CHECKING:
    from corefkit.document import Document
    from corefkit.systems import System


def run(
    data: workbench.DataArgument,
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
    out: workbench.TablesOption = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Draw the table into a PNG, SVG or PDF file."),
    ] = None,
    split: SplitOption = None,
    dev: Annotated[
        str | None, typer.Option(metavar="DATA", help="The data to tune and score each row on.")
    ] = None,
    singletons: scoring.SingletonsOption = scoring.Singletons.keep,
    match: scoring.MatchOption = "exact",
    folds: workbench.FoldsOption = None,
    seeds: workbench.SeedsOption = None,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which system. The default is soon.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="Take the system and its settings from a model.")
    ] = None,
    classifier: options.ClassifierOption = None,
    features: options.FeaturesOption = None,
    without: options.WithoutOption = None,
    sampling: options.SamplingOption = None,
    linking: options.LinkingOption = None,
    threshold: options.ThresholdOption = None,
    scheme: options.SchemeOption = None,
    seed: options.SeedOption = None,
    settings: options.SetOption = None,
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = "spacy",
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    plugin: options.PluginOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Measure what each feature, pass or setting is worth. Of a corpus it scores on dev."""
    from corefkit.evaluation import ablate, learning_curve
    from corefkit.report.ablation import PLOT_SUFFIXES, plot_ablation, plot_learning_curve
    from corefkit.report.tables import TABLE_SUFFIXES

    if system and model:
        raise CorefkitError("Give --system or --model, not both.")
    inputs = [data, dev] if dev else [data]
    workbench.check_outputs(out or [], TABLE_SUFFIXES, inputs)
    workbench.check_outputs([plot] if plot else [], PLOT_SUFFIXES, inputs)
    workbench.check_columns(columns, conll_sd=bool(folds or seeds), against=False)
    varied, sizes = _varied(vary or []), _sizes(curve) if curve else None
    if curve and (mode or by_group or only or vary):
        raise CorefkitError("--curve cannot go with --mode, --by-group, --only or --vary.")
    if folds and dev:
        raise CorefkitError("Each fold has its own dev documents. Give --folds or --dev, not both.")
    chosen: dict[str, Any] = {"classifier": classifier, "features": features, "seed": seed}
    chosen |= {"sampling": sampling, "linking": linking, "threshold": threshold}
    chosen |= {"scheme": scheme, "gold_mentions": gold_mentions, "syntax": syntax}
    with options.running(jobs, scheduler, plugin):
        if model:
            full = options.stored_system(model, trust_pickle, settings, unfitted=True, **chosen)
        else:
            full = options.new_system(system or "soon", None, settings, **chosen)
        full = workbench.without_parts(full, without)
        plan: dict[str, Any] = {"seeds": seeds, "singletons": singletons, "match": match}
        if folds:
            train, plan["folds"] = workbench.read_folds(folds, data, split, format, ontonotes)
        else:
            train, plan["dev"], plan["test"] = _documents(full, data, dev, split, format, ontonotes)
        if sizes:
            table = learning_curve(full, train, sizes=sizes, **plan)
        else:
            table = ablate(
                full, train, mode=mode, by_group=by_group, only=only, vary=varied, **plan
            )
    if sort:
        # The part that matters most comes first: the best alone, or the most missed.
        rest = table["conll"][1:].sort_values(ascending=mode != "single", kind="stable")
        table = table.loc[[0, *rest.index]]
    workbench.report_scores(table, as_json, out or [], columns)
    if plot:
        (plot_learning_curve if sizes else plot_ablation)(table, plot)
        log.info("Wrote %s", plot)


def _sizes(curve: str) -> list[int]:
    if not all(size.strip().isdecimal() for size in curve.split(",")):
        raise CorefkitError(f"--curve takes numbers of documents, such as 5,10,20, not {curve!r}.")
    return [int(size) for size in curve.split(",")]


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


def _documents(
    system: "System",
    data: str,
    dev: str | None,
    split: str | None,
    format: str | None,
    ontonotes: str,
) -> "tuple[list[Document], list[Document], list[Document] | None]":
    """What to train on, what to tune on, and what to score on if that is something else."""
    from corefkit.cli.training_data import training_data
    from corefkit.corpora import find_splits
    from corefkit.errors import InputError
    from corefkit.systems.base import TrainedSystem

    on_dev = split is None or split == "dev"
    if not isinstance(system, TrainedSystem):
        source = dev if dev and on_dev else data
        return [], workbench.read_key(source, split or "dev", format, ontonotes), None
    if not on_dev and not find_splits(data):
        problem = f"this is no corpus, so it has no {split} split. Score on other data with --dev."
        raise InputError(data, None, problem)
    test = workbench.read_key(data, split, format, ontonotes) if split and not on_dev else None
    return *training_data(data, dev, format, ontonotes), test

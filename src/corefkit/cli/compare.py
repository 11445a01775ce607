"""`corefkit compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli import score as scoring
from corefkit.cli import system_options as options
from corefkit.cli import workbench_options as workbench
from corefkit.cli.data_options import FormatOption, OntonotesOption, SplitOption
from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.progress import log

if TYPE_CHECKING:
    from corefkit.systems import System


def run(
    data: workbench.DataArgument,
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
    out: workbench.TablesOption = None,
    singletons: scoring.SingletonsOption = scoring.Singletons.keep,
    match: scoring.MatchOption = "exact",
    folds: workbench.FoldsOption = None,
    seeds: workbench.SeedsOption = None,
    split: SplitOption = None,
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = "spacy",
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    plugin: options.PluginOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Score models or response files side by side, with intervals and paired p-values."""
    from corefkit.evaluation import compare
    from corefkit.report.tables import TABLE_SUFFIXES
    from corefkit.systems.base import TrainedSystem
    from corefkit.systems.catalogue import TRAINED

    if len(entrants) < 2:
        raise CorefkitError("Give the annotated data, and then two or more models or responses.")
    workbench.check_outputs(out or [], TABLE_SUFFIXES, [data, *entrants])
    repeats = bool(folds or seeds)
    workbench.check_columns(columns, conll_sd=repeats, against=True)
    chosen: dict[str, Any] = {"gold_mentions": gold_mentions, "syntax": syntax}
    source = data, split, format, ontonotes
    with options.running(jobs, scheduler, plugin):
        opened: dict[str, System | list[Document]] = {}
        for place, name in enumerate(entrants, 1):
            label = f"{name} ({place})" if name in opened else name
            if name in TRAINED and not Path(name).exists():
                if not repeats:
                    raise CorefkitError(
                        f"{name} has to be trained. Add --seeds or --folds, or give a model."
                    )
                opened[label] = options.new_system(name, None, None, **chosen)
            elif _is_model(name):
                opened[label] = options.stored_system(name, trust_pickle, None, **chosen)
                if repeats and isinstance(opened[label], TrainedSystem):
                    log.info("Only the settings of %s are used: each run trains it anew", name)
            else:
                opened[label] = workbench.read_response(name, split, format, ontonotes)
        plan: dict[str, Any] = {"seeds": seeds, "singletons": singletons, "match": match}
        if folds:
            key, plan["folds"] = workbench.read_folds(folds, *source)
        else:
            if seeds and any(isinstance(one, TrainedSystem) for one in opened.values()):
                plan["train"], plan["dev"] = workbench.read_training(*source)
            responses = [one for some in opened.values() if isinstance(some, list) for one in some]
            key = workbench.key_for(responses, *source)
        table = compare(key, opened, all_pairs=all_pairs, **plan)
    workbench.report_scores(table, as_json, out or [], columns)


def _is_model(name: str) -> bool:
    """What is nowhere on disk counts as a model, whose error lists the names that there are."""
    from corefkit.systems.catalogue import UNTRAINED
    from corefkit.systems.store import MANIFEST

    path = Path(name)
    if name in UNTRAINED or (path / MANIFEST).exists():
        return not path.is_file()
    return not (path.exists() or path.suffix)

"""`corefkit compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corefkit.cli import system_options as options
from corefkit.cli import workbench_options as workbench
from corefkit.cli.data_options import FormatOption, OntonotesOption, SplitOption
from corefkit.cli.score_output import JsonOption, Singletons, SingletonsOption
from corefkit.document import Document
from corefkit.errors import CorefkitError

if TYPE_CHECKING:
    from corefkit.systems import System


def run(
    data: workbench.DataArgument,
    entrants: Annotated[
        list[str],
        typer.Argument(
            metavar="M...", help="Two or more models or response files. The first is the baseline."
        ),
    ],
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Test each against every one before it.")
    ] = False,
    as_json: JsonOption = False,
    out: workbench.TablesOption = None,
    singletons: SingletonsOption = Singletons.keep,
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
    from corefkit.corpora import read
    from corefkit.evaluation import compare
    from corefkit.report.tables import TABLE_SUFFIXES

    if len(entrants) < 2:
        raise CorefkitError("Give the annotated data, and then two or more models or responses.")
    workbench.check_outputs(out or [], TABLE_SUFFIXES, [data, *entrants])
    with options.running(jobs, scheduler, plugin):
        opened: dict[str, System | list[Document]] = {}
        for place, name in enumerate(entrants, 1):
            label = f"{name} ({place})" if name in opened else name
            if _is_model(name):
                opened[label] = options.stored_system(
                    name, trust_pickle, None, gold_mentions=gold_mentions, syntax=syntax
                )
            else:
                opened[label] = read(name, split=split, format=format, ontonotes=ontonotes)
        responses = [one for found in opened.values() if isinstance(found, list) for one in found]
        key = _key(data, split, responses, format, ontonotes)
        table = compare(key, opened, singletons=singletons, all_pairs=all_pairs)
    workbench.report_scores(table, as_json, out or [])


def _is_model(name: str) -> bool:
    """What is nowhere on disk counts as a model, whose error lists the names that there are."""
    from corefkit.systems.catalogue import UNTRAINED
    from corefkit.systems.store import MANIFEST

    path = Path(name)
    if name in UNTRAINED or (path / MANIFEST).exists():
        return not path.is_file()
    return not (path.exists() or path.suffix)


def _key(
    data: str, split: str | None, responses: list[Document], format: str | None, ontonotes: str
) -> list[Document]:
    """Of a corpus, the split that the responses come from, or else the one that `eval` takes."""
    from corefkit.cli.score import splits_answered
    from corefkit.corpora import find_splits

    splits = find_splits(data)
    if split is None and splits and responses:
        keys = (workbench.read_key(data, name, format, ontonotes) for name in reversed(splits))
        return splits_answered(keys, responses)
    return workbench.read_key(data, split or workbench.reporting_split(data), format, ontonotes)

"""`corefkit extract`."""

from pathlib import Path
from typing import Annotated

import typer

from corefkit.cli import system_options as options
from corefkit.cli import workbench_options as workbench
from corefkit.cli.data_options import FormatOption, OntonotesOption, SplitOption
from corefkit.progress import log


def run(
    data: workbench.DataArgument,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A .csv, .parquet or .json file.")],
    features: options.FeaturesOption = "soon",
    without: options.WithoutOption = None,
    sampling: options.SamplingOption = None,
    split: SplitOption = "train",
    scheme: options.SchemeOption = None,
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = "spacy",
    plugin: options.PluginOption = None,
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Write the pair table: one row a pair of mentions, one column a feature, and the label."""
    from corefkit.corpora import read
    from corefkit.features import extract
    from corefkit.report.tables import DATA_SUFFIXES, write_table

    workbench.check_outputs([out], DATA_SUFFIXES, [data])
    with options.running(jobs, scheduler, plugin):
        table = extract(
            read(data, split=split, format=format, ontonotes=ontonotes),
            features or "",
            without=without or (),
            sampling=sampling,
            gold_mentions=gold_mentions,
            syntax=syntax,
            scheme=scheme,
        )
    write_table(table, out)
    log.info("Wrote %d pairs, of which %d corefer, to %s", len(table), table["label"].sum(), out)

"""`corefkit errors`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from corefkit.cli import system_options as options
from corefkit.cli import workbench_options as workbench
from corefkit.cli.data_options import (
    FormatOption,
    OntonotesOption,
    SplitOption,
    open_output,
    refuse_to_overwrite,
)
from corefkit.cli.score_output import Singletons, SingletonsOption
from corefkit.errors import CorefkitError
from corefkit.progress import log


def run(
    data: workbench.DataArgument,
    model: options.ModelOption = "default",
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The HTML file, instead of standard output.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Also write the errors as .csv, .json or .parquet."),
    ] = None,
    errors_only: Annotated[
        bool, typer.Option("--errors-only", help="Leave the right links off the page.")
    ] = False,
    split: SplitOption = None,
    singletons: SingletonsOption = Singletons.keep,
    threshold: options.ThresholdOption = None,
    scheme: options.SchemeOption = None,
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
    """Write a page that shows and explains a model's errors. Of a corpus it takes dev."""
    from corefkit.evaluation.error_analysis import error_table, review
    from corefkit.report.errors import error_page
    from corefkit.report.tables import DATA_SUFFIXES, write_table

    if out is None and sys.stdout.isatty():
        raise CorefkitError("The page is for a browser. Name a file: --out errors.html")
    if out:
        refuse_to_overwrite(out, [data])
    workbench.check_outputs([table] if table else [], DATA_SUFFIXES, [data])
    chosen: dict[str, Any] = {
        "threshold": threshold,
        "scheme": scheme,
        "gold_mentions": gold_mentions,
    }
    with options.running(jobs, scheduler, plugin):
        system = options.stored_system(model, trust_pickle, settings, syntax=syntax, **chosen)
        key = workbench.read_key(data, split or "dev", format, ontonotes)
        reviews = review(system, key, right_links=not errors_only)
    with open_output(out, [data]) as stream:
        stream.write(error_page(system, key, reviews, singletons))
    errors = error_table(key, reviews).query("outcome != 'right'")
    if table:
        write_table(errors, table)
    missed = int((errors["outcome"] == "missed").sum())
    place = f": {out}" if out else ""
    log.info("%d missed and %d wrong links%s", missed, len(errors) - missed, place)

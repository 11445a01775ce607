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
)
from corefkit.cli.score import MatchOption, Singletons, SingletonsOption
from corefkit.corpora.splits import refuse_to_overwrite
from corefkit.errors import CorefkitError
from corefkit.progress import log


def run(
    data: workbench.DataArgument,
    model: options.ModelOption = "default",
    response: workbench.ResponseOption = None,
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
    match: MatchOption = "exact",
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
    """Write a page that shows and explains the errors of a model, on dev, or of a response."""
    from corefkit.evaluation.error_analysis import error_table, outcomes, review
    from corefkit.report.errors import error_page
    from corefkit.report.tables import DATA_SUFFIXES, write_table

    if out is None and sys.stdout.isatty():
        raise CorefkitError("The page is for a browser. Name a file: --out errors.html")
    inputs = [data, str(response)] if response else [data]
    if out:
        refuse_to_overwrite(out, inputs)
    workbench.check_outputs([table] if table else [], DATA_SUFFIXES, inputs)
    chosen: dict[str, Any] = {"threshold": threshold, "scheme": scheme}
    chosen |= {"gold_mentions": gold_mentions, "syntax": syntax}
    shown = outcomes(right_links=not errors_only)
    with options.running(jobs, scheduler, plugin):
        if response:
            workbench.check_no_model(model, settings, *chosen.values())
            answers = workbench.read_response(response, split, format, ontonotes)
            key = workbench.key_for(answers, data, split, format, ontonotes)
            scores, reviews = review(answers, key, shown, singletons, match)
            page = error_page(response.name, key, scores, reviews)
        else:
            system = options.stored_system(model, trust_pickle, settings, **chosen)
            key = workbench.read_key(data, split or "dev", format, ontonotes)
            scores, reviews = review(system, key, shown, singletons, match)
            page = error_page(system, key, scores, reviews)
    with open_output(out, inputs) as stream:
        stream.write(page)
    errors = error_table(key, reviews).query("outcome != 'right'")
    if table:
        write_table(errors, table)
    missed = int((errors["outcome"] == "missed").sum())
    place = f": {out}" if out else ""
    log.info("%d missed and %d wrong links%s", missed, len(errors) - missed, place)

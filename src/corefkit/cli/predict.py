"""`corefkit predict`: chains for raw text or for annotated files."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corefkit.cli import system_options as options
from corefkit.cli import text_options as text
from corefkit.cli.data_options import (
    OntonotesOption,
    SplitOption,
    one_of,
    open_output,
)
from corefkit.corpora.splits import refuse_to_overwrite
from corefkit.errors import CorefkitError, InputError
from corefkit.progress import log

if TYPE_CHECKING:
    from corefkit.resolver.streaming.run import Tally

SKIPPED_STATUS = 3
_INPUT_FORMATS = (
    "text",
    "csv",
    "tsv",
    "json",
    "jsonl",
    "conll",
    "conllu",
    "conllua",
    "brat",
    "webanno",
)
_OUTPUT_FORMATS = ("jsonl", "conll", "conllu", "html", "resolved", "entities", "brackets")


def run(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT...", help="Files or folders. - or none is standard input."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            help="Read it as text, csv, tsv, json or a corpus format, whatever it looks like.",
            **one_of(*_INPUT_FORMATS) | {"metavar": "FORMAT"},
        ),
    ] = None,
    text_field: text.TextFieldOption = None,
    markup: text.MarkupOption = "auto",
    entities: text.EntitiesOption = None,
    split: SplitOption = None,
    ontonotes: OntonotesOption = "gold",
    to: Annotated[
        str | None,
        typer.Option(
            "--to",
            help=f"One of {', '.join(_OUTPUT_FORMATS)}.",
            **one_of(*_OUTPUT_FORMATS) | {"metavar": "FORMAT"},
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The file to write. A stopped run resumes."),
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", help="Add links, names, resolved text and edits to jsonl.")
    ] = False,
    edit_threshold: text.EditThresholdOption = None,
    replace: text.ReplaceOption = None,
    names: text.NamesOption = "full",
    quotations: text.QuotationsOption = True,
    span: text.SpanOption = None,
    model: options.ModelOption = "default",
    threshold: options.ThresholdOption = None,
    scheme: options.SchemeOption = None,
    settings: options.SetOption = None,
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = "spacy",
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Report a bad document, go on, and exit with 3.")
    ] = False,
    device: options.DeviceOption = None,
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    plugin: options.PluginOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Find the chains of text files, of records in CSV or JSON, or of corpus files."""
    from corefkit.resolver.streaming.inputs import Inputs
    from corefkit.resolver.streaming.outputs import Job, default_format, warn_of_suffix
    from corefkit.resolver.streaming.run import to_file, to_stream
    from corefkit.rewriting.edits import Options

    inputs, out = inputs or ["-"], None if out == Path("-") else out
    edits = text.edit_options(edit_threshold, replace, names, quotations, span)
    known = text.known_entities(entities)
    if details and to not in (None, "jsonl"):
        raise CorefkitError(f"--details adds fields to JSON Lines, which --to {to} is not.")
    if edits != Options() and to != "resolved" and not details:
        raise CorefkitError("The options for rewriting need --to resolved, or --details.")
    if "-" in inputs and sys.stdin and sys.stdin.isatty():
        log.info("Type or paste a text, and end it with Ctrl-D")
    with options.running(jobs, scheduler, plugin):
        documents = Inputs(inputs, split, format, ontonotes, skip_bad, text_field)
        if out is not None:
            refuse_to_overwrite(out, [*inputs, entities] if entities else inputs)
            _refuse_model_file(out, model)
        system = options.stored_system(
            model,
            trust_pickle,
            settings,
            threshold=threshold,
            scheme=scheme,
            gold_mentions=gold_mentions,
            syntax=syntax,
            device=device,
        )
        first, items = documents.with_first()
        on_terminal = out is None and sys.stdout.isatty()
        chosen = to or ("jsonl" if details else "brackets" if on_terminal else None)
        chosen = chosen or default_format(first, out)
        warn_of_suffix(out, chosen, was_asked_for=to is not None)
        colour = bool(on_terminal or os.environ.get("FORCE_COLOR")) and out is None
        colour = colour and not os.environ.get("NO_COLOR")
        job = Job(
            system,
            chosen,
            colour,
            details,
            one_file=len(documents.files) == 1,
            skip_bad=skip_bad,
            on_terminal=on_terminal,
            markup=markup,
            entities=known,
            edits=edits,
        )
        if out is None or (out.exists() and not out.is_file() and not out.is_dir()):
            with open_output(out, []) as stream:
                # Brackets bring their own colours, around text that is printable already.
                is_coloured = colour and chosen == "brackets"
                tally = to_stream(job, items, sys.stdout if is_coloured else stream)
        else:
            tally = to_file(job, items, out)
    documents.findings.warn()
    _report(tally, out)


def _refuse_model_file(out: Path, model: str) -> None:
    if out.is_file() and (Path(model) / "manifest.json").exists() and out.parent.samefile(model):
        raise InputError(out, None, "this is part of the model. Give --out another name.")


def _report(tally: "Tally", out: Path | None) -> None:
    tally.findings.warn()
    if out is not None:
        log.info("Wrote %d document%s to %s", tally.documents, "s" * (tally.documents != 1), out)
    if tally.skipped:
        log.warning("Resolved %d and skipped %d.", tally.documents, tally.skipped)
        raise typer.Exit(SKIPPED_STATUS)

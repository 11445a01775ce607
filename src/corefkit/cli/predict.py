"""`corefkit predict` and `entities`: chains for raw text or annotated files, and who is in them."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from corefkit.cli import system_options as options
from corefkit.cli.data_options import OntonotesOption, SplitOption, one_of, open_output
from corefkit.errors import CorefkitError, InputError
from corefkit.formats.table import FORMATS
from corefkit.progress import log, track

SKIPPED_STATUS = 3
_OUTPUTS = ("jsonl", "conll", "conllu", "html", "resolved", "entities", "brackets")


def _option(flag: str, text: str, metavar: str | None = None, *choices: str) -> Any:
    parser = one_of(*choices)["parser"] if choices else None
    return typer.Option(flag, help=text, metavar=metavar, parser=parser)


InputsArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="INPUT...", help="Files or folders. - or none is standard input."),
]
TextFieldOption = Annotated[
    str | None, _option("--text-field", "The column or field that holds a record's text.", "NAME")
]
EntitiesOption = Annotated[
    Path | None,
    _option("--entities", "Known entities: JSON, or a name and its aliases a line.", "FILE"),
]
SingletonsOption = Annotated[
    str,
    typer.Option(
        help="Make an entity of a name that occurs once, or leave it out.",
        rich_help_panel="Output",
        **one_of("keep", "drop"),
    ),
]


def run(
    inputs: InputsArgument = None,
    format: Annotated[
        str | None,
        _option(
            "--format",
            "Read it as text, csv, tsv, json or a corpus format, whatever it looks like.",
            "FORMAT",
            *FORMATS,
        ),
    ] = None,
    text_field: TextFieldOption = None,
    markup: Annotated[
        str, _option("--markup", "auto, plain, markdown, html, rst, subtitles or mail.", "KIND")
    ] = "auto",
    entities: EntitiesOption = None,
    split: SplitOption = None,
    ontonotes: OntonotesOption = "gold",
    to: Annotated[
        str | None, _option("--to", f"One of {', '.join(_OUTPUTS)}.", "FORMAT", *_OUTPUTS)
    ] = None,
    out: Annotated[
        str | None, _option("--out", "The file or folder to write. A stopped run resumes.", "PATH")
    ] = None,
    details: Annotated[
        bool, _option("--details", "Add links, names, edits and quotations to jsonl.")
    ] = False,
    singletons: SingletonsOption = "drop",
    edit_threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="The least probability of an edit. 0 makes every one."),
    ] = None,
    replace: Annotated[
        list[str] | None,
        _option(
            "--replace",
            "With commas: pronouns (the default), demonstratives, descriptions or speakers.",
            "KINDS",
        ),
    ] = None,
    names: Annotated[
        str, _option("--names", "Which form of a name to put in.", "full|short", "full", "short")
    ] = "full",
    quotations: Annotated[
        bool, typer.Option(help="Rewrite quoted speech too, or leave it.")
    ] = True,
    span: Annotated[
        str | None,
        _option("--span", "Give only these characters, made to stand alone.", "START:END"),
    ] = None,
    model: options.ModelOption = "default",
    threshold: options.ThresholdOption = None,
    scheme: options.SchemeOption = None,
    settings: options.SetOption = None,
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = None,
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
    from corefkit import Resolver, predict_files
    from corefkit.systems.catalogue import configure

    inputs = inputs or ["-"]
    edits: dict[str, Any] = {"threshold": edit_threshold, "names": names, "quotations": quotations}
    edits |= {
        "replace": ",".join(replace or ["pronouns"]),
        "span": None if span is None else _span(span),
    }
    if "-" in inputs and sys.stdin and sys.stdin.isatty():
        log.info("Type or paste a text, and end it with Ctrl-D")
    if out and model:
        _refuse_model_file(Path(out), Path(model))
    with options.running(jobs, scheduler, plugin):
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
        if system.language == "en":  # Another language's model reads a file's trees if it can.
            configure(system, syntax=syntax or "spacy")
        tally = predict_files(
            Resolver(system),
            inputs,
            out,
            to=to,
            details=details,
            markup=markup.lower(),
            entities=entities,
            edits=edits,
            singletons=singletons == "keep",
            skip_bad=skip_bad,
            format=format,
            text_field=text_field,
            split=split,
            ontonotes=ontonotes,
        )
    if out not in (None, "-"):
        log.info("Wrote %d document%s to %s", tally.documents, "s" * (tally.documents != 1), out)
    if tally.skipped:
        log.warning("Resolved %d and skipped %d.", tally.documents, tally.skipped)
        raise typer.Exit(SKIPPED_STATUS)


def entities(
    inputs: InputsArgument = None,
    text_field: TextFieldOption = None,
    entities: EntitiesOption = None,
    out: Annotated[
        Path | None, _option("--out", "A .csv, .parquet, .json, .md or .tex file.", "PATH")
    ] = None,
    singletons: SingletonsOption = "keep",
    model: options.ModelOption = "default",
    jobs: options.JobsOption = 1,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """List the entities of many documents, with one id for each person or organisation."""
    from corefkit import entity_table, load
    from corefkit.report.tables import TABLE_SUFFIXES, as_csv, write_table
    from corefkit.resolver.request import known_entities
    from corefkit.resolver.streaming.inputs import Inputs

    inputs, out = inputs or ["-"], None if out == Path("-") else out
    options.check_outputs([out], TABLE_SUFFIXES, [*inputs, *([str(entities)] if entities else [])])
    files, names = Inputs(inputs, text_field=text_field), list[str]()

    def texts() -> Iterator[dict[str, Any]]:
        for text in files.texts():
            names.append(text["text"].name)
            yield text

    results = load(model, trust_pickle=trust_pickle).pipe(
        texts(), entities=known_entities(entities), singletons=singletons == "keep", jobs=jobs
    )
    table = entity_table(track(results, "Resolving"))
    table["doc_key"] = [names[number] for number in table["document"]]
    files.findings.warn()
    if out:
        write_table(table, out)
        log.info("Wrote %d entities, with %d ids, to %s", len(table), table["id"].nunique(), out)
    else:
        with open_output(None, inputs) as stream:
            stream.write(as_csv(table))


def _refuse_model_file(out: Path, model: Path) -> None:
    if out.is_file() and (model / "manifest.json").exists() and out.parent.samefile(model):
        raise InputError(out, None, "this is part of the model. Give --out another name.")


def _span(span: str) -> tuple[int, int]:
    start, _, end = span.replace(",", ":").partition(":")
    if not (start.isdecimal() and end.isdecimal() and int(start) <= int(end)):
        raise CorefkitError(f"--span takes START:END in characters, as in 0:500, not {span!r}.")
    return int(start), int(end)

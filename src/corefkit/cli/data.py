"""The commands that fetch, check, convert and segment data."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from corefkit.cli.data_options import (
    FormatOption,
    OntonotesOption,
    SplitOption,
    one_of,
    open_output,
)
from corefkit.cli.score import JsonOption
from corefkit.cli.system_options import LanguageOption, SyntaxOption
from corefkit.corpora.splits import refuse_to_overwrite
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.formats import write
from corefkit.formats.conllu import lacks_heads
from corefkit.formats.table import WRITTEN


def convert(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Files or folders.", readable=False)
    ],
    to: Annotated[str, typer.Option("--to", help="The format to write.", **one_of(*WRITTEN))],
    out: Annotated[
        Path | None,
        typer.Option(help="The file to write, or a folder for brat, webanno and brackets."),
    ] = None,
    split: SplitOption = None,
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
) -> None:
    """Convert annotated files to another format."""
    from corefkit.corpora import iter_documents

    documents = iter_documents(*inputs, split=split, format=format, ontonotes=ontonotes)
    if to == "conllu":
        documents = _with_heads(documents)
    if out is None or out == Path("-"):
        with open_output(None, inputs) as stream:
            write(documents, stream, to)
    else:
        refuse_to_overwrite(out, inputs)
        write(documents, out, to)


def _with_heads(documents: Iterator[Document]) -> Iterator[Document]:
    """Parse the documents whose files give no heads. Without a parser, the writer guesses them."""
    for document in documents:
        if lacks_heads(document):
            from corefkit.syntax.heads import with_heads

            try:
                document = with_heads(document)
            except CorefkitError as error:
                warn(f"the mentions' heads cannot be parsed: {error}")
                yield from chain([document], documents)
                return
        yield document


def check(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A file, folder or corpus.", readable=False)
    ],
    split: SplitOption = None,
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    detector: Annotated[
        bool, typer.Option(help="Parse the data, to count the mentions that the detector finds.")
    ] = True,
    language: LanguageOption = None,
    syntax: SyntaxOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """List a data set's problems and statistics. Exits with 2 if there is a problem."""
    from corefkit.corpora.check import check as look_over
    from corefkit.features.extraction import check_language
    from corefkit.mentions.gold import mention_recall

    def recall(documents: list[Document]) -> tuple[int, int]:
        check_language(documents, language or "en")
        return mention_recall(documents, language or "en", syntax or "spacy")

    count = recall if detector else None
    report = look_over(data, split=split, format=format, ontonotes=ontonotes, detector=count)
    with open_output(None, []) as stream:
        print(json.dumps(asdict(report), indent=2) if as_json else report, file=stream)
    if report.problems:
        raise typer.Exit(2)


def download(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="ontogum, litbank, gap, narc or passages.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The folder to write.", show_default="data/NAME")
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(envvar="COREFKIT_DATA_URL", help="A mirror of GitHub's raw files."),
    ] = None,
    fold: Annotated[
        int, typer.Option(metavar="N", help="Which of LitBank's folds, 0 to 9, gives the splits.")
    ] = 0,
) -> None:
    """Fetch a public corpus, and show its licence and credit."""
    from corefkit.corpora import download as publishers

    name = name.lower()
    publishers.download(name, out or Path("data", name), base_url, fold=fold)


def segment(
    file: Annotated[Path, typer.Argument(help="A plain text file, or - for standard input.")],
    plot: Annotated[
        Path | None, typer.Option(help="Draw cohesion and depth into this PNG, SVG or PDF file.")
    ] = None,
    as_json: JsonOption = False,
    width: Annotated[int, typer.Option(min=1, help="Content words in a pseudo-sentence.")] = 20,
    block: Annotated[
        int, typer.Option(min=1, help="Pseudo-sentences compared on each side of a gap.")
    ] = 10,
    cutoff: Annotated[
        float,
        typer.Option(help="The least depth, in standard deviations above the mean valley's."),
    ] = -0.5,
) -> None:
    """Find where a text changes its topic, with TextTiling. Offsets are in characters."""
    from corefkit import topics
    from corefkit.formats.text import STANDARD_INPUT, read_text

    source = STANDARD_INPUT if file == Path("-") else file
    result = topics.segment(read_text(source), width=width, block=block, cutoff=cutoff)
    if len(result.gaps) < block:
        warn(
            f"{file}: the text is too short to compare blocks of {width * block} content words, "
            "so the result says little. Try a smaller --width and --block."
        )
    if plot is not None:
        from corefkit.report.cohesion import plot_cohesion

        refuse_to_overwrite(plot, [file])
        plot_cohesion(result, plot)
    with open_output(None, []) as out:
        answer = json.dumps(result.to_json(), indent=2, ensure_ascii=False) + "\n"
        out.write(answer if as_json else result.outline())

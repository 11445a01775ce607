"""The options of `predict` that say how text is read and how it is rewritten."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corefkit.cli.data_options import one_of
from corefkit.errors import CorefkitError, InputError

if TYPE_CHECKING:
    from corefkit.rewriting.edits import Options

TextFieldOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The column or field of a record that holds its text."),
]
MarkupOption = Annotated[
    str,
    typer.Option(
        "--markup",
        help="auto, plain, markdown or html. Only the prose is read and rewritten.",
        **one_of("auto", "plain", "markdown", "html") | {"metavar": "KIND"},
    ),
]
EntitiesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Known entities: JSON, or a name and its aliases a line."),
]
EditThresholdOption = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="The least probability of an edit. 0 makes every one."),
]
ReplaceOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KINDS",
        help="Any of pronouns (the default), descriptions and speakers, with commas.",
    ),
]
NamesOption = Annotated[
    str, typer.Option("--names", help="Which form of a name to put in.", **one_of("full", "short"))
]
QuotationsOption = Annotated[bool, typer.Option(help="Rewrite quoted speech too, or leave it.")]
SpanOption = Annotated[
    str | None,
    typer.Option(metavar="START:END", help="Give only these characters, made to stand alone."),
]


def known_entities(path: Path | None) -> dict[str, list[str]] | None:
    from corefkit.formats.raw import read_entity_list
    from corefkit.resolver.known import checked_entities

    if path is None:
        return None
    given = read_entity_list(path)
    try:
        return checked_entities(given)
    except CorefkitError as error:
        raise InputError(path, None, str(error).replace("`entities`", "the list")) from error


def edit_options(
    threshold: float | None,
    replace: list[str] | None,
    names: str,
    quotations: bool,
    span: str | None,
) -> "Options":
    from corefkit.rewriting.edits import Options

    edges = None
    if span is not None:
        start, _, end = span.replace(",", ":").partition(":")
        if not (start.isdecimal() and end.isdecimal() and int(start) <= int(end)):
            raise CorefkitError(f"--span takes START:END in characters, as in 0:500, not {span!r}.")
        edges = int(start), int(end)
    return Options(threshold, ",".join(replace or ["pronouns"]), names, quotations, edges)

"""Options and output that the commands which read data share."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from corefkit.corpora.splits import refuse_to_overwrite
from corefkit.files import atomic_file
from corefkit.formats.table import ANNOTATED
from corefkit.progress import for_terminal


def one_of(*choices: str) -> dict[str, Any]:
    """Typer settings for an option that takes one of a few words, and gives a plain string."""

    def choose(value: str) -> str:
        if value.lower() not in choices:
            raise typer.BadParameter(f"{value!r} is not one of {', '.join(choices)}.")
        return value.lower()

    return {"parser": choose, "metavar": "|".join(choices)}


FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        help="Read the input as this format, whatever it looks like.",
        **one_of(*ANNOTATED) | {"metavar": "FORMAT"},
    ),
]
OntonotesOption = Annotated[
    str,
    typer.Option(
        "--ontonotes", help="Which files of an OntoNotes tree to take.", **one_of("gold", "auto")
    ),
]
SplitOption = Annotated[
    str | None,
    typer.Option("--split", help="Which split of a corpus to take.", metavar="train|dev|test"),
]


@contextmanager
def open_output(out: Path | None, inputs: Iterable[str | PathLike[str]]) -> Iterator[TextIO]:
    """Standard output, or a file that appears only once it is whole. Either is UTF-8."""
    if out is None or out == Path("-"):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        yield for_terminal(sys.stdout)
        return
    refuse_to_overwrite(out, inputs)
    with atomic_file(out) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream

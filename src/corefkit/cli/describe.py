"""`corefkit describe`."""

from typing import Annotated

import typer

from corefkit.cli import system_options as options
from corefkit.cli.data_options import open_output


def run(
    model: Annotated[
        str,
        typer.Argument(metavar="M", help="A model folder, a bundled model or an untrained system."),
    ] = "default",
    plugin: options.PluginOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Print a model's weights, its tree or its rules."""
    with options.running(1, None, plugin), open_output(None, []) as out:
        print(options.stored_system(model, trust_pickle, None).describe(), file=out)

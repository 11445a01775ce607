"""`corefkit describe`, `features` and `hobbs`, which show how a system works."""

import json
from pathlib import Path
from typing import Annotated

import typer

from corefkit.cli import score as scoring
from corefkit.cli import system_options as options
from corefkit.cli.data_options import open_output
from corefkit.errors import InputError, warn
from corefkit.progress import log


def describe(
    model: Annotated[
        str,
        typer.Argument(metavar="M", help="A model folder, a bundled model or an untrained system."),
    ] = "default",
    plot: options.PlotOption = None,
    plugin: options.PluginOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Print a model's weights, its tree or its rules. A tree can also be plotted."""
    with options.running(1, None, plugin), open_output(None, []) as out:
        system = options.stored_system(model, trust_pickle, None)
        if plot:
            from corefkit.report.tree import plot_tree

            plot_tree(system, plot)
            log.info("Wrote %s", plot)
        print(system.describe(), file=out)


def features(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAMES]", help="List only these features, sets or groups."),
    ] = None,
    as_json: scoring.JsonOption = False,
    plugin: options.PluginOption = None,
) -> None:
    """List the features, each with its group and description, and the named sets."""
    from corefkit.features.registry import FEATURES, SETS, choose
    from corefkit.plugins import load_plugins

    load_plugins(plugin or [])
    listed = choose(names) if names else sorted(FEATURES.values(), key=lambda found: found.group)
    with open_output(None, []) as out:
        if as_json:
            rows = [
                {"name": one.name, "group": one.group, "description": one.description}
                | {"sets": [name for name, members in SETS.items() if one.name in members]}
                for one in listed
            ]
            print(json.dumps(rows, indent=2), file=out)
            return
        name_width = max(len(one.name) for one in listed)
        group_width = max(len(one.group) for one in listed)
        for one in listed:
            line = f"{one.name:<{name_width}}  {one.group:<{group_width}}  {one.description}"
            print(line.rstrip(), file=out)
        if not names:
            sizes = ", ".join(f"{name} ({len(members)})" for name, members in SETS.items())
            print(f"\nSets: {sizes}", file=out)


def hobbs(
    file: Annotated[Path, typer.Argument(help="Penn Treebank brackets, or - for standard input.")],
    text: Annotated[bool, typer.Option("--text", help="The file is plain text: parse it.")] = False,
) -> None:
    """Show Hobbs's search for each pronoun: every proposal, and why it was refused."""
    from corefkit.formats.text import STANDARD_INPUT, read_text
    from corefkit.systems.classical.hobbs import walk_text, walk_trees

    content = read_text(STANDARD_INPUT if file == Path("-") else file)
    if not text and not content.lstrip().startswith("("):
        problem = "expected trees such as (S (NP (PRP It)) (VP (VBZ works))). For text, add --text."
        raise InputError(file, 1, problem)
    walks = walk_text(content) if text else walk_trees(content, str(file))
    if not walks:
        warn(f"{file}: found no form of he, she, it or they that refers to anything.")
    with open_output(None, []) as out:
        for walk in walks:
            # Control characters in the input are not for the terminal to obey.
            shown = (char if char.isprintable() or char == "\n" else " " for char in str(walk))
            print("".join(shown), file=out)

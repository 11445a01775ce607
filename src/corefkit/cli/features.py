"""`corefkit features`."""

import json
from typing import Annotated

import typer

from corefkit.cli import system_options as options
from corefkit.cli.data_options import open_output
from corefkit.cli.score import JsonOption


def run(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAMES]", help="List only these features, sets or groups."),
    ] = None,
    as_json: JsonOption = False,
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

"""Importing the user's own features. Nothing is imported unless the user names it."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from corefkit.errors import CorefkitError


def load_plugins(plugins: Iterable[str]) -> None:
    """Import each module, given by name or as the path of a file or package."""
    for plugin in plugins:
        path = Path(plugin)
        is_path = path.suffix == ".py" or len(path.parts) > 1
        if is_path and not path.exists():
            raise CorefkitError(f"{plugin}: there is no such plugin file. Check the path.")
        folder = str(path.resolve().parent if is_path else Path.cwd())
        # Last, so that the user's folder cannot shadow a library. Worker processes inherit it.
        if folder not in sys.path:
            sys.path.append(folder)
        try:
            module = import_module(path.stem if is_path else plugin)
        except Exception as error:
            raise CorefkitError(
                f"{plugin}: the plugin cannot be imported ({type(error).__name__}: {error}). "
                "Give a module's name or a .py file that imports cleanly."
            ) from error
        if is_path and not Path(module.__file__ or "").resolve().is_relative_to(path.resolve()):
            raise CorefkitError(f"{plugin}: another module is called {path.stem}. Rename the file.")

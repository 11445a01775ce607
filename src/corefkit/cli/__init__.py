"""The `corefkit` command. Each of its commands is arguments in, a library call, and output out.

Commands import the library inside their functions, so that `--help` starts at once.
"""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from corefkit.cli import comparison, data, evaluate, inspection, predict, score, train
from corefkit.errors import CorefkitError, CorefkitWarning
from corefkit.progress import log, printable
from corefkit.startup import take_process
from corefkit.version import __version__

__all__ = ["main"]

# In the order of `--help`.
_COMMANDS: dict[str, Callable[..., None]] = {
    "train": train.train,
    "predict": predict.run,
    "entities": predict.entities,
    "eval": evaluate.evaluate,
    "score": score.run,
    "compare": comparison.compare,
    "ablate": comparison.ablate,
    "errors": evaluate.errors,
    "describe": inspection.describe,
    "features": inspection.features,
    "extract": train.extract,
    "convert": data.convert,
    "check": data.check,
    "download": data.download,
    "segment": data.segment,
    "hobbs": inspection.hobbs,
}

# An option that is not listed here, and names no `rich_help_panel`, stands under "Options".
_GROUPS = {
    "Input": "format ontonotes split response text-field markup entities dev corpus-names",
    "Output": "to out details json plot table errors-only sort columns",
    "Rewriting": "edit-threshold replace names quotations span",
    "Model": "system model from features without classifier sampling linking threshold scheme set "
    "seed epochs gold-mentions syntax",
    "Scoring": "singletons match by folds seeds all-pairs",
    "Running": "jobs scheduler device skip-bad if-changed if-missing plugin trust-pickle",
}
_GROUP_OF = {f"--{flag}": group for group, flags in _GROUPS.items() for flag in flags.split()}
_FEW_OPTIONS = 7


class _PlainHelp:
    """`--help`, with every command's options in the same few groups."""

    def format_help(self: Any, ctx: Any, formatter: Any) -> None:
        options = [one for one in self.get_params(ctx) if one.param_type_name == "option"]
        for option in options:
            if len(options) > _FEW_OPTIONS and not getattr(option, "rich_help_panel", None):
                option.rich_help_panel = _GROUP_OF.get(option.opts[0])
            if option.is_flag:
                option.metavar = " "  # Typer would show <bool>, as if the flag took a value.
            elif option.metavar is None and getattr(option, "min", None) is not None:
                option.metavar = "N"
        super().format_help(ctx, formatter)  # type: ignore[misc]


class Command(_PlainHelp, TyperCommand):
    pass


class Group(_PlainHelp, TyperGroup):
    pass


app = typer.Typer(
    cls=Group,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _run in _COMMANDS.items():
    app.command(_name, cls=Command)(_run)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"corefkit {__version__}")
        raise typer.Exit


@app.callback()
def _corefkit(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find which phrases of an English text name the same thing."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command and exit: with 0 on success, 2 on bad input and 141 on a closed pipe."""
    if arguments is None:  # A program that calls this gives arguments.
        take_process()
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_PrintableFormatter())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    # Unwind on `kill` as on Ctrl-C, so that half-written files are removed.
    earlier_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", CorefkitWarning)
            warnings.showwarning = _show_warning
            try:
                app(arguments, prog_name="corefkit")
            except SystemExit as stop:
                # Typer and Rich each turn a closed pipe into status 1, which reads as a crash.
                if isinstance(stop.__context__, BrokenPipeError):
                    raise stop.__context__ from None
                raise
            finally:
                sys.stdout.flush()
    except CorefkitError as error:
        _fail(str(error))
    except BrokenPipeError:
        _discard_output()
        sys.exit(141)
    except OSError as error:
        _discard_output()
        _fail(f"{error.filename or 'corefkit'}: {error.strerror or error}")
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
    sys.exit(0)


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(printable(f"warning: {message}"), file=sys.stderr)


def _fail(message: str) -> NoReturn:
    print(printable(message), file=sys.stderr)
    sys.exit(2)


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail a second time."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())

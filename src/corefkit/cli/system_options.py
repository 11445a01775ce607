"""The options of the commands that train or run a system."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, update_wrapper
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli.data_options import FormatOption, OntonotesOption, refuse_to_overwrite
from corefkit.corpora.selection import Corpus
from corefkit.errors import CorefkitError, InputError

if TYPE_CHECKING:
    from corefkit.systems import System


def _option(flag: str, text: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, **more)


DataArgument = Annotated[str, typer.Argument(metavar="DATA", help="A corpus, a folder or a file.")]
ModelOption = Annotated[
    str | None, _option("--model", "A model folder, a bundled model or an untrained system.", "M")
]
ResponseOption = Annotated[
    Path | None, _option("--response", "Take another tool's output, not a model.", "PATH")
]
PlotOption = Annotated[Path | None, _option("--plot", "Draw it into a PNG, SVG or PDF.", "PATH")]
FoldsOption = Annotated[
    str | None, _option("--folds", "Train and score on K folds, or by genre.", "K|genre")
]
SeedsOption = Annotated[int | None, _option("--seeds", "Train with each of N seeds.", "N", min=1)]
TrustPickleOption = Annotated[
    bool, _option("--trust-pickle", "Load a model that holds its author's own estimator.")
]
SystemOption = Annotated[
    str | None, _option("--system", "Which system to train, such as soon or entity.", "NAME")
]
ClassifierOption = Annotated[
    str | None, _option("--classifier", "A pair system's learner.", "logistic|tree|boosted")
]
FeaturesOption = Annotated[
    str | None, _option("--features", "Features, sets or groups, with commas between.", "NAMES")
]
WithoutOption = Annotated[
    str | None, _option("--without", "Features, sets or groups to leave out.", "NAMES")
]
SamplingOption = Annotated[
    str | None, _option("--sampling", "soon, ng-cardie, walked, walked-ng-cardie or all.", "PAIRS")
]
LinkingOption = Annotated[
    str | None,
    _option("--linking", "Which accepted pairs to link.", "closest-first|best-first|merge-all"),
]
ThresholdOption = Annotated[
    float | None,
    _option("--threshold", "The least score that links, instead of the tuned one.", min=0, max=1),
]
SchemeOption = Annotated[
    str | None, _option("--scheme", "Conventions: such as ontonotes, or a training corpus.", "NAME")
]
SetOption = Annotated[
    list[str] | None, _option("--set", "Any other setting of the system.", "NAME=VALUE")
]
SeedOption = Annotated[int | None, _option("--seed", "The same seed gives the same model.", min=0)]
GoldMentionsOption = Annotated[
    bool | None,
    _option("--gold-mentions/--predicted-mentions", "Take the file's mentions, or find them."),
]
SyntaxOption = Annotated[
    str | None,
    _option("--syntax", "Take trees, tags and entities from spaCy or the file.", "spacy|file"),
]
LanguageOption = Annotated[
    str | None, _option("--language", "The data's language, such as nb or es, if not en.", "CODE")
]
DeviceOption = Annotated[
    str | None, _option("--device", "Where a neural system runs.", "auto|cpu|cuda")
]
JobsOption = Annotated[int, _option("--jobs", "How many processes to use.", min=1)]
SchedulerOption = Annotated[
    str | None, _option("--scheduler", "Run on the Dask cluster at this address.", "ADDRESS")
]
PluginOption = Annotated[
    list[str] | None, _option("--plugin", "A module or .py file with your own features.", "MODULE")
]

_SETTINGS = {
    "classifier": ClassifierOption,
    "features": FeaturesOption,
    "sampling": SamplingOption,
    "linking": LinkingOption,
    "seed": SeedOption,
    "threshold": ThresholdOption,
    "scheme": SchemeOption,
    "set": SetOption,
    "gold_mentions": GoldMentionsOption,
    "syntax": SyntaxOption,
    "language": LanguageOption,
    "device": DeviceOption,
}
"""The options that change a system's settings."""
TRAINING = ("classifier", "features", "sampling", "linking", "seed")
INPUTS = ("gold_mentions", "syntax", "language")
PREDICTION = ("threshold", "scheme", "set", *INPUTS)

Run = Callable[..., None]
CorpusAt = Callable[[str], Corpus]
"""The corpus at a path, to be read as `--format` and `--ontonotes` say."""


@contextmanager
def running(jobs: int, scheduler: str | None, plugins: list[str] | None) -> Iterator[None]:
    """Load the plugins, and run the block on the workers that were asked for."""
    from corefkit.parallel import workers
    from corefkit.plugins import load_plugins
    from corefkit.syntax.pipeline import load_if_at_hand

    load_plugins(plugins or [])
    with workers(jobs, scheduler, may_fork=True, preload=load_if_at_hand):
        yield


def experiment(*settings: str) -> Callable[[Run], Run]:
    """Give a command the options that all experiments share, and these of `_SETTINGS`.

    It runs with its plugins and workers. Its first two arguments are no options: they get the
    settings that were given, and a `CorpusAt`.
    """

    def decorate(command: Run) -> Run:
        def run(
            *,
            format: FormatOption = None,
            ontonotes: OntonotesOption = "gold",
            jobs: JobsOption = 1,
            scheduler: SchedulerOption = None,
            plugin: PluginOption = None,
            **arguments: Any,
        ) -> None:
            given = {name: one for name in settings if (one := arguments.pop(name)) is not None}
            given |= parse_settings(given.pop("set", None))
            with running(jobs, scheduler, plugin):
                command(given, partial(Corpus, format=format, ontonotes=ontonotes), **arguments)

        # Typer reads a command's options from its signature.
        _, _, *own = signature(command).parameters.values()
        *shared, _ = signature(run).parameters.values()
        added = (
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=_SETTINGS[name])
            for name in settings
        )
        run.__signature__ = Signature([*own, *added, *shared])  # type: ignore[attr-defined]
        return update_wrapper(run, command)

    return decorate


def stored_system(
    model: str | None, trust_pickle: bool, assignments: list[str] | None, /, **settings: Any
) -> "System":
    """The system that `--model` names, with the command line's options."""
    from corefkit.systems import open_model
    from corefkit.systems.catalogue import configure

    system = open_model(model or "default", trust_pickle=trust_pickle)
    return configure(system, **settings | parse_settings(assignments))


def check_outputs(
    outputs: Iterable[Path | None], suffixes: tuple[str, ...], inputs: Sequence[str]
) -> None:
    """Refuse before the long work what would be refused after it."""
    from corefkit.report.tables import check_suffix

    for out in filter(None, outputs):
        check_suffix(out, suffixes)
        refuse_to_overwrite(out, inputs)
        if out.is_dir():
            raise InputError(out, None, "this is a folder. Name a file to write.")


def parse_settings(assignments: list[str] | None) -> dict[str, Any]:
    settings = {}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise CorefkitError(f"--set takes NAME=VALUE, not {assignment!r}.")
        settings[name.replace("-", "_")] = parse_value(value)
    return {name: value for name, value in settings.items() if value is not None}


def parse_value(text: str) -> Any:
    """A number or a boolean if the text is one, or else the text."""
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text

"""`corefkit train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from corefkit.cli import system_options as options
from corefkit.cli.data_options import FormatOption, OntonotesOption
from corefkit.cli.training_data import several_corpora
from corefkit.errors import CorefkitError
from corefkit.progress import log


def run(
    data: Annotated[
        list[str],
        typer.Argument(
            metavar="DATA...",
            help="A corpus, a folder or a file. Of several, the first sets the conventions.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to store the model in.")],
    dev: Annotated[
        str | None, typer.Option(metavar="DATA", help="The data to choose settings on.")
    ] = None,
    corpus_names: Annotated[
        str | None, typer.Option(metavar="A,B", help="The corpora's names, if not their folders'.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="A ranking model to adapt, such as default."),
    ] = None,
    system: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Which system, such as soon-plus or entity.", show_default="soon"
        ),
    ] = None,
    classifier: options.ClassifierOption = None,
    features: options.FeaturesOption = None,
    without: options.WithoutOption = None,
    sampling: options.SamplingOption = None,
    linking: options.LinkingOption = None,
    threshold: options.ThresholdOption = None,
    scheme: options.SchemeOption = None,
    seed: options.SeedOption = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="A neural system's passes over the data.")
    ] = None,
    settings: options.SetOption = None,
    if_changed: Annotated[
        bool, typer.Option("--if-changed", help="Keep a model made from this data and settings.")
    ] = False,
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = "spacy",
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    device: options.DeviceOption = None,
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    plugin: options.PluginOption = None,
) -> None:
    """Train a system on annotated documents and store the model."""
    from corefkit.systems import adapt
    from corefkit.systems.store import check_destination, is_current

    chosen: dict[str, Any] = {"classifier": classifier, "features": features, "sampling": sampling}
    chosen |= {"linking": linking, "threshold": threshold, "scheme": scheme, "seed": seed}
    chosen |= {"epochs": epochs, "gold_mentions": gold_mentions, "syntax": syntax, "device": device}
    if base and (system or features or without):
        raise CorefkitError(
            "--from keeps its model's system and features. Drop --system, --features and --without."
        )
    with options.running(jobs, scheduler, plugin):
        if base:
            del chosen["seed"]
            learner = options.stored_system(base, False, settings, **chosen)
        else:
            learner = options.new_system(system or "soon", without, settings, **chosen)
        learner.parts()  # Refuse an unknown feature before reading the corpus.
        check_destination(out)
        train, dev_documents = several_corpora(data, corpus_names, dev, format, ontonotes)
        if base:
            learner = adapt(learner, train, dev_documents, seed=seed or 0)
        elif if_changed and is_current(out, learner, train, dev_documents):
            log.info("%s is up to date", out)
            return
        else:
            learner.fit(train, dev=dev_documents or None)
        learner.save(out)
    log.info("Stored the model in %s", out)

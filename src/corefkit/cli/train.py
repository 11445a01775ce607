"""`corefkit train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corefkit.cli import system_options as options
from corefkit.cli.data_options import FormatOption, OntonotesOption
from corefkit.errors import InputError
from corefkit.progress import log

if TYPE_CHECKING:
    from corefkit.document import Document


def run(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A corpus, a folder or a file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to store the model in.")],
    dev: Annotated[
        str | None, typer.Option(metavar="DATA", help="The data to choose settings on.")
    ] = None,
    system: options.SystemOption = "soon",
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
    from corefkit.systems.store import check_destination, is_current

    with options.running(jobs, scheduler, plugin):
        learner = options.new_system(
            system,
            without,
            settings,
            classifier=classifier,
            features=features,
            sampling=sampling,
            linking=linking,
            threshold=threshold,
            scheme=scheme,
            seed=seed,
            epochs=epochs,
            gold_mentions=gold_mentions,
            syntax=syntax,
            device=device,
        )
        learner.parts()  # Refuse an unknown feature before reading the corpus.
        check_destination(out)
        train_documents, dev_documents = training_data(data, dev, format, ontonotes)
        if if_changed and is_current(out, learner, train_documents, dev_documents):
            log.info("%s is up to date", out)
            return
        learner.fit(train_documents, dev=dev_documents or None).save(out)
    log.info("Stored the model in %s", out)


def training_data(
    data: str, dev: str | None, format: str | None, ontonotes: str
) -> "tuple[list[Document], list[Document]]":
    """The training documents, and the dev documents if there are any."""
    from corefkit.corpora import find_splits, iter_documents, require_chains

    splits = find_splits(data)
    if splits and "train" not in splits:
        raise InputError(data, None, "this corpus has no train split. Name the folder to train on.")
    sources = {"train": data, "dev": dev or (data if "dev" in splits else None)}
    found: dict[str, list[Document]] = {"train": [], "dev": []}
    for split, source in sources.items():
        if source is not None:
            read = iter_documents(source, split=split, format=format, ontonotes=ontonotes)
            # The file's rows are most of a document's memory, and training writes none back.
            found[split] = [one.without_chains().with_chains(one.chains) for one in read]
            require_chains(found[split], source)
    return found["train"], found["dev"]
